"""The strategy for UUIDs."""

from __future__ import annotations

from uuid import UUID

from . import _strategies as st
from ._leaves import mark_duplicate, name_strategy
from ._state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._bounds import Formatter
    from ._sources import Source

_MAX_NUMBER = 2**128 - 1
_NUMBERS = st.Integers(1, _MAX_NUMBER)


class _DistinctUUIDs(st.Dynamic):
    """Gives no UUID twice in one run."""

    is_opaque = False

    def __init__(self, version: int | None) -> None:
        self._version = version

    def draw_from(self, source: Source) -> UUID:
        earlier: list[UUID] = state.shared_values.setdefault(_DistinctUUIDs, [])  # type: ignore[assignment]
        number = source.draw_value(_NUMBERS)
        while (value := UUID(int=number, version=self._version)) in earlier:
            mark_duplicate()
            number = number % _MAX_NUMBER + 1
        earlier.append(value)
        return value

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format_call("uuids", version=self._version)


def uuids(*, version: int | None = None, allow_nil: bool = False) -> st.Strategy[UUID]:
    """UUIDs, which all differ within one run, except for the nil UUID."""
    if version not in (None, 1, 2, 3, 4, 5):
        raise ValueError(f"version={version!r} is not from 1 to 5")
    if allow_nil and version is not None:
        raise ValueError("allow_nil=True cannot go with a version, as the nil UUID has none")
    values = _DistinctUUIDs(version)
    return name_strategy(st.just(UUID(int=0)) | values, "uuids", allow_nil=True) if allow_nil else values

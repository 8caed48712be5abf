"""The strategy for slices."""

from __future__ import annotations

from . import _strategies as st

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._bounds import Formatter
    from ._sources import Source


class _Slices(st.Dynamic):
    is_opaque = False

    def __init__(self, size: int) -> None:
        self._size = size

    def draw_from(self, source: Source) -> slice:
        start = source.draw_value(st.none() | st.Integers(0, self._size - 1))
        stop = source.draw_value(st.none() | st.Integers(0, self._size))
        distance = self._size if start is None and stop is None else abs((stop or 0) - (start or 0))
        step = source.draw_value(st.Integers(1, max(distance, 1)))
        is_backwards = source.draw_value(st.Booleans()) if start == stop else (stop or 0) < (start or 0)
        spellings = [(None,) if index is None else (index, index - self._size) for index in (start, stop)]
        spellings.append((-step,) if is_backwards else (None, step) if step == 1 else (step,))
        return slice(*(source.draw_value(st.Sampled(alternatives)) for alternatives in spellings))

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format_call("slices", self._size)


def slices(size: int) -> st.Strategy[slice]:
    """Slices of a sequence of this length, whose step goes from their start towards their stop."""
    if not isinstance(size, int) or size < 0:
        raise ValueError(f"size={size!r} is not an integer of at least 0")
    if size == 0:
        return st.Builds(slice, (st.none(), st.none(), st.none() | st.integers(1) | st.integers(None, -1)), ())
    return _Slices(size)

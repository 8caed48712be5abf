"""What the strategies for the standard library's types share."""

from __future__ import annotations

from . import _strategies as st
from ._state import IS_STOCK, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._bounds import Formatter


def name_strategy(base: st.Strategy[Any], name: str, /, *args: object, **kwargs: object) -> st.Strategy[Any]:
    """Return `base`, which a verdict shows as a call. Its arguments must state each bound that Chef has chosen."""

    def format_bounds(formatter: Formatter, _: object) -> str:
        def format_argument(value: object) -> str:
            return formatter.format(value) if isinstance(value, st.Strategy) or type(value) is int else repr(value)

        named = [f"{keyword}={format_argument(value)}" for keyword, value in kwargs.items()]
        return f"{name}({', '.join([*map(format_argument, args), *named])})"

    return st.Named(base, format_bounds)


def mark_duplicate() -> None:
    """Leave this input out of the symbolic search, since other draws give the same value."""
    if not IS_STOCK:
        import _chef

        _chef.assume_canonical(False)


def check_order(min_value: Any, max_value: Any) -> None:
    if min_value is not None and max_value is not None and min_value > max_value:
        raise ValueError(f"min_value={min_value!r} is above max_value={max_value!r}")


def note_call(name: str, args: tuple[object, ...], kwargs: dict[str, object], result: object) -> None:
    """List a call of a generated object among the steps of a finding."""
    if state.add_note:
        named = [f"{keyword}={state.format_value(value)}" for keyword, value in kwargs.items()]
        state.add_note(f"{name}({', '.join([*map(state.format_value, args), *named])}) -> {state.format_value(result)}")

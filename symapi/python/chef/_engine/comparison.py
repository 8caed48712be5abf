"""Tells apart the differences that `chef diff` finds, by where and how each function ends."""

from __future__ import annotations

import sys

from .._difference import Difference, create_comparison
from .._signatures import unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType

# sys.monitoring reserves no meaning for this ID.
_TOOL_ID = 4


def create_located_comparison(
    old: Callable[..., object], new: Callable[..., object], allowed: tuple[type[BaseException], ...]
) -> Callable[..., None]:
    """Like create_comparison, but the class of a Difference has its `variant`, and the `return_line` of new."""
    compare = create_comparison(old, new, allowed)
    codes: list[CodeType | None] = [getattr(unwrap(function), "__code__", None) for function in (old, new)]
    return_offsets = [-1, -1]
    subclasses: dict[str, type[Difference]] = {}

    def record_return(code: CodeType, offset: int, _value: object) -> None:
        for index, watched in enumerate(codes):
            if watched is code:
                return_offsets[index] = offset

    sys.monitoring.use_tool_id(_TOOL_ID, "chef")
    sys.monitoring.register_callback(_TOOL_ID, sys.monitoring.events.PY_RETURN, record_return)
    for code in filter(None, codes):
        sys.monitoring.set_local_events(_TOOL_ID, code, sys.monitoring.events.PY_RETURN)

    def compare_and_locate(*args: object, **kwargs: object) -> None:
        return_offsets[:] = -1, -1
        try:
            compare(*args, **kwargs)
        except Difference as difference:
            lines = list(map(_find_line, codes, return_offsets))
            variant = ", ".join(map(_describe_ending, ("old", "new"), difference.args, lines))
            if variant not in subclasses:
                # The key of a failure hashes the __name__ of its class, and reports show the __qualname__.
                fields = {"__module__": "chef", "__qualname__": "Difference", "variant": variant}
                subclasses[variant] = type(variant, (Difference,), fields | {"return_line": lines[1]})
            difference.__class__ = subclasses[variant]
            raise

    vars(compare_and_locate)["__wrapped__"] = new  # Different results are shown in its code.
    return compare_and_locate


def _find_line(code: CodeType | None, offset: int) -> int:
    """Return the line of the instruction at offset, or 0."""
    return next((line or 0 for start, end, line in code.co_lines() if start <= offset < end), 0) if code else 0


def _describe_ending(name: str, ending: tuple[object, BaseException | None], line: int) -> str:
    value, error = ending
    if error is not None:
        return f"{name} raises {type(error).__name__}"
    return f"{name} returns {type(value).__name__} at {line}"

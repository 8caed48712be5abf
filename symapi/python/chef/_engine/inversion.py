"""Finds the draws from which a composite builds a value, by running it on that value's own parts."""

from __future__ import annotations

from .. import _strategies as st
from .._encoding import Encoder, OutOfBoundsError
from .._sources import Source
from .._state import Rejected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_ATTEMPTS = 200
_MAX_PARTS = 256
_COLLECTIONS = list, tuple, set, frozenset

# The ids of each function and value that are being searched. A recursive composite must go on to a smaller part.
_active_searches: set[tuple[int, int]] = set()


class InvertingEncoder(Encoder):
    """It calls the user's functions, so the state that it leaves is not clean."""

    def add_opaque(self, strategy: st.Dynamic, value: object) -> None:
        key = id(getattr(strategy, "function", None)), id(value)
        if not hasattr(strategy, "function") or key in _active_searches:
            return super().add_opaque(strategy, value)
        _active_searches.add(key)
        try:
            self._search_draws(strategy, value)
        finally:
            _active_searches.remove(key)

    def _search_draws(self, strategy: st.Dynamic, value: object) -> None:
        """Each draw takes the earliest part that no draw has taken. Attempts that deviate less come first.

        The search ends with the budget of a run's draws, which bounds it where composites are nested.
        """
        parts, attempts = _list_parts(value), [list[int]()]
        for starts in attempts:
            source = _PartSource(self, parts, starts)
            try:
                if _are_equal(strategy.draw_from(source), value):
                    self.draws += source.draws
                    return
            except (Exception, Rejected):
                pass
            positions = range(max(len(starts) - 1, 0), len(source.indices))[: _MAX_ATTEMPTS - len(attempts)]
            attempts += [[*source.indices[:position], source.indices[position] + 1] for position in positions]
        super().add_opaque(strategy, value)


class _PartSource(Source):
    """Answers each draw with the first part that its strategy has, from that draw's index in `starts` onwards."""

    def __init__(self, encoder: Encoder, parts: list[object], starts: list[int]) -> None:
        self.draws = encoder.draws[:0]
        self.indices: list[int] = []
        self._encoder, self._parts, self._starts = encoder, list(parts), starts

    def draw_value(self, strategy: st.Strategy[object]) -> Any:
        position = len(self.indices)
        for index in range(self._starts[position] if position < len(self._starts) else 0, len(self._parts)):
            try:
                self.draws += self._encoder.encode_inner(strategy, self._parts[index]).draws
            except OutOfBoundsError:
                continue
            self.indices.append(index)
            self._parts.append(self._parts.pop(index))
            return self._parts[-1]
        raise Rejected


def _list_parts(value: object) -> list[object]:
    """Return a value and what it holds, depth-first; then the lengths of those, and the constants of a decision."""
    parts, pending = list[object](), [value]
    while pending and len(parts) < _MAX_PARTS:
        parts.append(pending.pop())
        pending += reversed(_list_children(parts[-1]))
    lengths = [len(part) for part in parts if isinstance(part, (str, bytes, dict, *_COLLECTIONS))]
    return [*parts, *dict.fromkeys(lengths), False, True]


def _list_children(value: Any) -> list[object]:
    if isinstance(value, dict):
        return [part for item in value.items() for part in item]
    if isinstance(value, _COLLECTIONS):
        return list(value)
    if callable(value):
        return []
    slots = [name for base in reversed(type(value).__mro__) for name in vars(base).get("__slots__", ())]
    return [
        *getattr(value, "__dict__", {}).values(),
        *(getattr(value, name, None) for name in slots if name[:2] != "__"),
    ]


def _are_equal(first: object, second: object) -> bool:
    """Compare by their attributes two objects whose class defines no equality."""
    if type(first) is not type(second):
        return False
    return (
        first == second or type(first).__eq__ is object.__eq__ and _list_children(first) == _list_children(second) != []
    )

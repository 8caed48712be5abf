"""Compares two functions, for `chef diff`. `chef export` copies what follows the imports."""

import copy
import itertools
import types
from collections.abc import Callable, Iterator
from typing import Any

_SCALARS = (type(None), bool, int, float, str, bytes)
_MAX_ITEM_COUNT = 10_000


class Difference(BaseException):
    """Holds how each function ended. It is formatted only when shown, as that would fork on symbolic values."""

    __module__ = "chef"

    def __str__(self) -> str:
        old, new = (f"returns {value!r:.300}" if e is None else f"raises {e!r:.300}" for value, e in self.args)
        return f"old {old}, new {new}"


def create_comparison(
    old: Callable[..., object], new: Callable[..., object], allowed: tuple[type[BaseException], ...]
) -> Callable[..., None]:
    """Return a function that calls both, and raises a Difference, or an allowed exception if both raised one."""

    def compare(*args: object, **kwargs: object) -> None:
        __tracebackhide__ = True
        copies = (
            [_copy_argument(value) for value in args],
            {name: _copy_argument(value) for name, value in kwargs.items()},
        )
        before, old_error = _capture_result(lambda: old(*copies[0], **copies[1]))
        after, new_error = _capture_result(lambda: new(*args, **kwargs))
        if isinstance(old_error, allowed) and isinstance(new_error, allowed):
            raise old_error
        # Each version's module may define its own class of a name.
        if type(old_error).__qualname__ == type(new_error).__qualname__ and _are_equivalent(before, after, {}):
            return
        difference = Difference((before, old_error), (after, new_error))
        if new_error is not None and new_error is not old_error and new_error.__context__ is None:
            new_error.__context__ = old_error
        difference.__context__ = cause = old_error if new_error is None else new_error
        raise difference.with_traceback(None if cause is None else cause.__traceback__)

    return compare


def _copy_argument(value: object) -> object:
    return value if type(value) in _SCALARS else copy.deepcopy(value)


def _capture_result(call: Callable[[], object]) -> tuple[object, BaseException | None]:
    try:
        return _drain_iterator(call()), None
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        return None, error


def _drain_iterator(value: Any) -> object:
    return list(itertools.islice(value, _MAX_ITEM_COUNT)) if hasattr(type(value), "__next__") else value


def _are_equivalent(a: Any, b: Any, seen: dict[tuple[int, int], object]) -> bool:
    """Like ==, but NaN equals NaN, and objects of one class name are the same if their state is."""
    if type(a) in _SCALARS or type(b) in _SCALARS:
        return bool(a == b or (a != a and b != b))
    if a is b or (id(a), id(b)) in seen:
        return True
    seen[id(a), id(b)] = a, b  # This keeps the ids from being reused.
    if isinstance(a, Iterator) or isinstance(b, Iterator):
        return _are_equivalent(_drain_iterator(a), _drain_iterator(b), seen)
    if any(isinstance(a, kind) and isinstance(b, kind) for kind in (list, tuple)):
        return len(a) == len(b) and all(_are_equivalent(x, y, seen) for x, y in zip(a, b, strict=True))
    if isinstance(a, dict) and isinstance(b, dict):
        unmatched = [[item for item in one.items() if item[0] not in other] for one, other in ((a, b), (b, a))]
        return _have_equivalent_members(unmatched[0], unmatched[1], seen) and all(
            _are_equivalent(a[k], b[k], seen) for k in a if k in b
        )
    if isinstance(a, (set, frozenset)) and isinstance(b, (set, frozenset)):
        return _have_equivalent_members(list(a - b), list(b - a), seen)
    try:
        if a == b:
            return True
    except Exception:  # An __eq__ may not expect the other version's class.
        pass
    return type(a).__qualname__ == type(b).__qualname__ and _are_equivalent(_get_state(a), _get_state(b), seen)


def _have_equivalent_members(a: list[Any], b: list[Any], seen: dict[tuple[int, int], object]) -> bool:
    """Match the members that hashing could not."""
    for member in a:
        match_index = next((i for i, other in enumerate(b) if _are_equivalent(member, other, dict(seen))), None)
        if match_index is None:
            return False
        del b[match_index]
    return not b


def _get_state(value: Any) -> object:
    if isinstance(value, type):
        return value.__qualname__
    if isinstance(value, (types.FunctionType, types.MethodType)):
        return None
    try:
        return value.__reduce_ex__(4)[1:]
    except Exception:
        return None if " at 0x" in repr(value) else repr(value)

"""The strategy for each type of the standard library that takes no type arguments."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import chef

from . import _strategies as st
from ._leaves import name_strategy
from ._state import CHEF_SIZES, state

# A path cannot hold NUL.
_PATH_ALPHABET = ((1, 0xD7FF), (0xE000, 0x10FFFF))
_ANY_STRING_SIZE, _ANY_COLLECTION_SIZE, _ANY_DEPTH = 16, 8, 2


def choose_by_api(in_chef: st.Strategy[Any], in_hypothesis: st.Strategy[Any]) -> st.Strategy[Any]:
    """Return the strategy for a type of which Hypothesis gives other values than Chef's own tests should get."""
    return st.Lazy(lambda: in_chef if state.sizes is CHEF_SIZES else in_hypothesis)


def create_scalars(size: int | None) -> st.Strategy[object]:
    """The values of `Any` that are hashable."""
    numbers: list[st.Strategy[object]] = [st.none(), st.booleans(), st.integers(), chef.floats()]
    return st.one_of(*numbers, chef.text(max_size=size), st.binary(max_size=size))


def create_any(size: int | None) -> st.Strategy[object]:
    """Scalars, and lists and dicts of them with string keys."""
    string_size = _ANY_STRING_SIZE if size is None else size
    collection_size = min(string_size, _ANY_COLLECTION_SIZE)
    values = scalars = create_scalars(string_size)
    for _ in range(_ANY_DEPTH):
        mappings = st.dictionaries(chef.text(max_size=string_size), values, max_size=collection_size)
        values = scalars | st.lists(values, max_size=collection_size) | mappings
    return name_strategy(values, "json_like", scalars, max_size=collection_size, max_depth=_ANY_DEPTH)


def find_standard_strategy(kind: Any, size: int | None) -> st.Strategy[Any] | None:
    """Look a type up by its name, so that only the modules that the user's code has imported are needed."""
    module = kind.__module__.partition(".")[0]
    is_exported = kind in (getattr(sys.modules.get(module), kind.__name__, None), type(None))
    if not is_exported:
        return None

    def convert(base: st.Strategy[Any], inverse: Callable[[Any], object] | None = None) -> st.Strategy[Any]:
        return st.Mapped(base, kind, inverse)

    match module, kind.__name__:
        case "builtins", "NoneType":
            return st.none()
        case "builtins", "bool":
            return st.booleans()
        case ("builtins", "int") | ("numbers", "Integral") | ("typing", "SupportsInt" | "SupportsIndex"):
            return st.integers()
        case ("builtins", "float") | ("numbers", "Real") | ("typing", "SupportsFloat"):
            return chef.floats()
        case ("builtins", "complex") | ("numbers", "Number" | "Complex"):
            return chef.complex_numbers()
        case "builtins", "str":
            return chef.text(max_size=size)
        case "builtins", "bytes":
            return st.binary(max_size=size)
        case "builtins", "bytearray":
            return st.Builds(bytearray, (st.binary(max_size=size),), ())
        case "builtins", "memoryview":
            return convert(st.binary(max_size=size), bytes)
        case "builtins", "slice":
            return st.Builds(slice, (st.none() | st.integers(),) * 3, ())
        case "builtins", "range":
            return st.Builds(range, (st.integers(), st.integers(), st.integers(1) | st.integers(None, -1)), ())
        case "builtins", "type":
            return st.sampled_from([type(None), bool, int, float, str, bytes, list, tuple, dict, set, frozenset])
        case ("builtins", "object") | ("typing", "Any"):
            return create_any(size)
        case "decimal", "Decimal":
            return chef.decimals()
        case ("fractions", "Fraction") | ("numbers", "Rational"):
            return chef.fractions()
        case "datetime", "date" | "time" | "datetime" | "timedelta":
            return getattr(chef, kind.__name__ + "s")()  # type: ignore[no-any-return]
        case "datetime", "timezone" | "tzinfo":
            return _create_fixed_zones()
        case "zoneinfo", "ZoneInfo":
            return chef.timezones()
        case "uuid", "UUID":
            return chef.uuids()
        case "random", "Random":
            return chef.randoms()
        case "ipaddress", "IPv4Address" | "IPv6Address":
            return chef.ip_addresses(v=int(kind.__name__[3]))
        case "ipaddress", "IPv4Network" | "IPv6Network" | "IPv4Interface" | "IPv6Interface":
            bit_count = 32 if kind.__name__[3] == "4" else 128
            pairs = st.tuples(st.Integers(0, 2**bit_count - 1), st.Integers(0, bit_count))
            return st.Builds(kind, (pairs, st.just(False)) if kind.__name__.endswith("Network") else (pairs,), ())
        case "pathlib", "Path" | "PosixPath" | "PurePath" | "PurePosixPath" | "PureWindowsPath":
            return choose_by_api(convert(st.Text(st.Sizes(0, size), _PATH_ALPHABET), str), st.Builds(kind, (), ()))
        case "os", "PathLike":
            from pathlib import PurePath

            return st.Mapped(st.Text(st.Sizes(0, size), _PATH_ALPHABET), PurePath, str)
        case ("typing", "TextIO") | ("_io", "StringIO"):
            return st.Builds(sys.modules["io"].StringIO, (chef.text(max_size=size),), ())
        case ("typing", "BinaryIO") | ("_io", "BytesIO"):
            return st.Builds(sys.modules["io"].BytesIO, (st.binary(max_size=size),), ())
    return None


def _create_fixed_zones() -> st.Strategy[Any]:
    from datetime import timedelta, timezone

    offsets = st.Builds(timedelta, (st.Integers(-23, 23), st.Integers(0, 59)), ("hours", "minutes"))
    return st.Builds(timezone, (offsets,), ())

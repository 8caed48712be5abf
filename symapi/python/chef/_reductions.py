"""Reduces values of the standard library to calls of their public constructors, for their literals.

A repr is not enough: it may name other modules, as that of an aware datetime does, or be unequal to its value.
"""

from __future__ import annotations

import sys

from ._literals import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def reduce_value(value: Any) -> Call | None:
    """Return the call that gives a value, or None if its type is not listed here."""
    kind = type(value)
    match kind.__module__.partition(".")[0], kind.__name__:
        case "builtins", "complex":
            return Call(kind, (), value.real, value.imag)
        case "builtins", "slice" | "range":
            return Call(kind, (), value.start, value.stop, value.step)
        case "builtins", "bytearray" | "memoryview" if kind is bytearray or value.readonly and value.format == "B":
            return Call(kind, (), bytes(value))
        case ("decimal", "Decimal") | ("uuid", "UUID") | ("ipaddress", _):
            return Call(kind, (), str(value))
        case "fractions", "Fraction":
            return Call(kind, (), value.numerator, value.denominator)
        case "pathlib", "PosixPath" | "PurePosixPath" | "PureWindowsPath":
            return Call(sys.modules["pathlib"].Path if kind.__name__ == "PosixPath" else kind, (), str(value))
        case "zoneinfo", "ZoneInfo" if value.key:
            return Call(kind if kind(value.key) is value else kind.no_cache, (), value.key)
        case "datetime", "date":
            return Call(kind, (), value.year, value.month, value.day)
        case "datetime", "timedelta":
            return _create_call(kind, (), days=value.days, seconds=value.seconds, microseconds=value.microseconds)
        case "datetime", "timezone":
            return Call(kind, (), *value.__getinitargs__())
        case "datetime", "time" | "datetime":
            fields = [value.year, value.month, value.day] if kind.__name__ == "datetime" else []
            seconds = [value.second, value.microsecond][: 2 if value.microsecond else 1 if value.second else 0]
            arguments = (*fields, value.hour, value.minute, *seconds)
            return _create_call(kind, arguments, tzinfo=value.tzinfo, fold=value.fold)
    return None


def _create_call(target: object, args: tuple[object, ...], **kwargs: object) -> Call:
    """Leave out each keyword argument that is None or 0."""
    named = {keyword: value for keyword, value in kwargs.items() if value is not None and value != 0}
    return Call(target, tuple(named), *args, *named.values())

"""Lets `ctypes` be imported, types be declared and numbers be converted. Memory and foreign functions are a limit."""

from __future__ import annotations

import operator
import struct

import _chef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

__version__ = "1.1.0"
_LIMIT = "the C part of ctypes, which Chef's CPython lacks"
_INTEGER_CODES = "bBhHiIlLqQ"
# The codes of simple types that struct does not have.
_SIZES = {"g": 16, "u": 4, "O": 8, "z": 8, "Z": 8}

RTLD_LOCAL, RTLD_GLOBAL = 0, 256
FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16
SIZEOF_TIME_T = 8
_memmove_addr = _memset_addr = _string_at_addr = _wstring_at_addr = _cast_addr = 1
_pointer_type_cache: dict[object, Any] = {}
_array_types: dict[tuple[type, int], type] = {}


class ArgumentError(Exception):
    __module__ = "ctypes"


def _raise_limit(*args: object, **kwargs: object) -> NoReturn:
    _chef.raise_unsimulated(_LIMIT)
    raise OSError(f"this needs {_LIMIT}")


def _simulate_result(*args: object, **kwargs: object) -> Any:
    """Raise the limit, or in a simulation return an object that may do anything."""
    if not _chef.should_simulate(_LIMIT):
        _raise_limit()
    from chef._engine.stand_ins import ChefStandIn

    _chef.note_stand_in()
    return ChefStandIn(_LIMIT)


class _DataType(type):
    def __mul__(cls, length: int) -> type:
        if operator.index(length) < 0:
            raise ValueError(f"Array length must be >= 0, not {length}")
        if (cls, length) not in _array_types:
            members = {"_type_": cls, "_length_": length}
            _array_types[cls, length] = _DataType(f"{cls.__name__}_Array_{length}", (Array,), members)
        return _array_types[cls, length]

    __rmul__ = __mul__
    from_address = from_buffer = from_buffer_copy = from_param = in_dll = _raise_limit


class _RecordType(_DataType):
    def __getattr__(cls, name: str) -> NoReturn:
        if name != "_fields_" and any(field[0] == name for field in getattr(cls, "_fields_", ())):
            _raise_limit()
        raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")


class _CData(metaclass=_DataType):
    __init__ = __buffer__ = _raise_limit


class _SimpleCData(_CData):
    _type_: str

    def __init_subclass__(cls) -> None:
        if _SimpleCData in cls.__bases__ and cls._type_ in "hHiIlLqQfd" and "_is_swapped" not in vars(cls):
            members = {"_type_": cls._type_, "_is_swapped": True, "__buffer__": _raise_limit}
            swapped = _DataType(f"{cls.__name__}_be", (_SimpleCData,), members)
            for kind in cls, swapped:
                kind.__ctype_le__, kind.__ctype_be__ = cls, swapped  # type: ignore[attr-defined]

    def __init__(self, value: Any = 0, /) -> None:
        self.value = value

    @property
    def value(self) -> Any:
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        if self._type_ in _INTEGER_CODES:
            modulus = 1 << 8 * sizeof(self)
            minimum = -modulus // 2 if self._type_.islower() else 0
            self._value = (operator.index(value) - minimum) % modulus + minimum
        elif self._type_ == "?" or (self._type_ in "fd" and isinstance(value, (int, float))):
            (self._value,) = struct.unpack(self._type_, struct.pack(self._type_, value))
        else:
            _raise_limit()

    def __bool__(self) -> bool:
        return any(struct.pack(self._type_, self._value))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._value!r})" if _SimpleCData in type(self).__bases__ else super().__repr__()


class Array(_CData):
    __class_getitem__ = classmethod(type(list[int]))  # type: ignore[var-annotated]


class Structure(_CData, metaclass=_RecordType):
    pass


class Union(_CData, metaclass=_RecordType):
    pass


class _Pointer(_CData):
    pass


class CFuncPtr(_CData):
    def __init__(self, target: object = None, flags: object = None, /) -> None:
        # Whether a library has a function of this name is unknown.
        if isinstance(target, tuple) and _chef.should_simulate(_LIMIT) and _chef.draw(_chef.compile(("boolean", ()))):
            raise AttributeError(f"undefined symbol: {target[0]}")

    __call__ = _simulate_result


def POINTER(target: Any, /) -> Any:  # noqa: N802
    if target not in _pointer_type_cache:
        name = target if isinstance(target, str) else target.__name__
        _pointer_type_cache[target] = _DataType(f"LP_{name}", (_Pointer,), {"_type_": target})
    return _pointer_type_cache[target]


def sizeof(value: Any, /) -> int:
    kind: Any = value if isinstance(value, type) else type(value)
    if issubclass(kind, _SimpleCData):
        return _SIZES.get(kind._type_) or struct.calcsize(kind._type_)
    if issubclass(kind, Array):
        return int(kind._length_ * sizeof(kind._type_))
    if issubclass(kind, (_Pointer, CFuncPtr)):
        return struct.calcsize("P")
    if not issubclass(kind, _CData):
        raise TypeError("this type has no size")
    return _raise_limit()


def dlopen(name: str | None, flags: int = 0, /) -> int:
    """Open the interpreter itself, and in a simulation any library."""
    return 1 if name is None or _chef.should_simulate(_LIMIT) else _raise_limit()


get_errno = _simulate_result
addressof = alignment = byref = pointer = resize = set_errno = _raise_limit

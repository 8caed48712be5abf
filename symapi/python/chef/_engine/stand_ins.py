"""Replaces a missing module or name in a simulation, by an object that may do anything.

An operation that returns an object returns another stand-in, and a decision draws its result. The simplest draw is the
result of a recent library in which everything works, as a file is loaded with those.
"""

from __future__ import annotations

import sys

import _chef

from .operators import DERIVING_METHODS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import ModuleType
    from typing import Any

_EXCEPTION_SUFFIXES = ("Error", "Exception", "Warning", "error")
_MAX_TEXT_LENGTH = 32
_MAX_ITEM_COUNT = 3
_ASCII_RANGES = (1).to_bytes(4, "little") + (0x7F).to_bytes(4, "little")
# The simplest result of each decision.
_DECISIONS = {"lt": False, "le": False, "gt": True, "ge": True, "contains": True}
_DECISIONS |= {"instancecheck": False, "subclasscheck": False}


def draw_integer(low: int, high: int) -> int:
    value: int = _chef.draw(_chef.compile(("integer", (), low, high)))
    return value


def _draw_decision(simplest: bool) -> bool:
    return simplest if draw_integer(0, 1) == 0 else not simplest


def _draw_text() -> str:
    text: str = _chef.draw(_chef.compile(("text", (), 0, _MAX_TEXT_LENGTH, _ASCII_RANGES, 0, 0x7F)))
    return text


def create(name: str, limit: str) -> object:
    """Return a stand-in. A name like that of an exception gets a real class, as `except` takes nothing else."""
    _chef.note_stand_in()
    return type(name, (Exception,), {}) if name.endswith(_EXCEPTION_SUFFIXES) else ChefStandIn(limit)


def _get_member(owner: object, name: str, limit: str) -> object:
    # Code probes any object for special names.
    if name.startswith("__") and name != "__version__":
        raise AttributeError(name)
    member = vars(owner)[name] = create(name, limit)
    return member


def fill_module(module: ModuleType, limit: str) -> None:
    def get_attribute(name: str) -> object:
        if name == "__all__":  # Which names `import *` would bind is unknown.
            _chef.report_limit(limit)
        return _get_member(module, name, limit)

    vars(module).update(__getattr__=get_attribute, __path__=[], __chef_limit__=limit)


class ChefStandIn:
    """The driver knows this name, by which it recognizes the errors of C code that rejects a stand-in."""

    def __init__(self, limit: str) -> None:
        self.__limit = limit
        self.__values: dict[str, Any] = {}

    def __remember(self, kind: str, draw: Callable[[], Any]) -> Any:
        if kind not in self.__values:
            self.__values[kind] = draw()
        return self.__values[kind]

    def derive_stand_in(self, /, *args: object, **kwargs: object) -> ChefStandIn:
        # The real operation may change a mutable argument. An import mostly passes those to configure the library.
        if any(type(argument) in (list, dict, set, bytearray) for argument in args) and not is_importing():
            _chef.report_limit(self.__limit)
        return ChefStandIn(self.__limit)

    def __getattr__(self, name: str) -> object:
        return _get_member(self, name, self.__limit)

    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[type]:
        limit = self.__limit
        members = {
            "__init__": lambda self, *args, **kwargs: None,
            "__init_subclass__": lambda cls, **kwargs: None,
            "__getattr__": lambda self, name: _get_member(self, name, limit),
        }
        return (type(f"{ChefStandIn.__name__}Base", (), members),)

    def __bool__(self) -> bool:
        return bool(self.__remember("bool", lambda: _draw_decision(True)))

    def __eq__(self, other: object) -> bool:
        return self is other or _draw_decision(False)

    def __hash__(self) -> int:
        return 0

    def __index__(self) -> int:
        return int(self.__remember("int", lambda: draw_integer(-(2**63), 2**63 - 1)))

    def __float__(self) -> float:
        plan = ("float", (), float("-inf"), float("inf"), False)
        return float(self.__remember("float", lambda: _chef.draw(_chef.compile(plan))))

    def __str__(self) -> str:
        return str(self.__remember("str", _draw_text))

    __fspath__ = __str__

    def __format__(self, specification: str) -> str:
        return str(self)

    def __bytes__(self) -> bytes:
        return str(self).encode()

    def __buffer__(self, flags: int) -> memoryview:
        return memoryview(bytes(self))

    def __len__(self) -> int:
        return int(self.__remember("len", lambda: draw_integer(0, 2**31 - 2)))

    def __iter__(self) -> Iterator[ChefStandIn]:
        count = self.__remember("count", lambda: draw_integer(0, _MAX_ITEM_COUNT))
        return iter([ChefStandIn(self.__limit) for _ in range(count)])

    def __enter__(self) -> ChefStandIn:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


def is_importing() -> bool:
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame is not None


def _create_decision(simplest: bool) -> Callable[[object, object], bool]:
    return lambda self, other: _draw_decision(simplest)


for _name in DERIVING_METHODS:
    setattr(ChefStandIn, f"__{_name}__", ChefStandIn.derive_stand_in)
for _name, _simplest in _DECISIONS.items():
    setattr(ChefStandIn, f"__{_name}__", _create_decision(_simplest))

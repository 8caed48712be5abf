"""Stands in for the modules of `--stub`, and ends a test that uses one."""

from __future__ import annotations

import sys
from _frozen_importlib import ModuleSpec

import _chef

from . import errors
from .operators import DERIVING_METHODS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any, NoReturn

# These decide something, so any result would be a guess.
_DECIDING_METHODS = """bool len iter next reversed contains index int float complex round trunc bytes buffer fspath
    str format lt le gt ge instancecheck subclasscheck enter exit aenter aexit aiter anext await""".split()
# Enough for `typing`, which hashes, compares and prints the parts of an annotation.
_IDENTIFYING_METHODS = ["hash", "eq", "ne", "repr"]

_is_loading = True
# The first use while loading, which the user's code may have caught.
_early_use: errors.Unsupported | None = None


def install(names: list[str]) -> None:
    sys.meta_path.insert(0, _Finder(names))


def finish_loading() -> None:
    global _is_loading
    _is_loading = False
    if _early_use:
        raise _early_use


def is_stub_error(error: BaseException) -> bool:
    """Report whether C code refused a stub by its type alone, which the stub cannot notice."""
    return isinstance(error, TypeError) and ChefStub.__name__ in errors.get_message(error)


class _Finder:
    def __init__(self, names: list[str]) -> None:
        self._prefixes = tuple(name + "." for name in names)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not (name + ".").startswith(self._prefixes):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ChefStub:
        return ChefStub(spec.name, (), {"__file__": None, "__loader__": self, "__package__": spec.name, "__path__": []})

    def exec_module(self, module: ChefStub) -> None:
        pass


class ChefStub(type):
    """A stub is a class of exceptions, so that it can be a base class, or stand after `except`."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **keywords: object) -> ChefStub:
        if bases:  # A subclass is a stub too, and keeps none of its members.
            if not _is_importing():
                _report_use(next(base for base in bases if isinstance(base, ChefStub)))
            namespace = {key: value for key, value in namespace.items() if key == "__classcell__"}
        return super().__new__(cls, name, (BaseException,), namespace)

    def __getattr__(cls, name: str) -> ChefStub:
        # `import *` asks for __all__, and there is no telling which names it would bring.
        if name == "__all__":
            _report_use(cls)
        # Code probes any object for special names.
        if name.startswith("__") and name != "__version__" and _is_importing():
            raise AttributeError(name)
        return _derive(cls, f"{cls.__name__}.{name}")


def _list_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def _is_importing() -> bool:
    from opcode import opmap  # Few runs have stubs, so this is kept out of the start.

    return _is_loading or any(
        frame.f_code.co_filename.startswith("<frozen importlib")
        or frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_FROM"]
        for frame in _list_frames()
    )


def _report_use(stub: ChefStub, name: str | None = None) -> NoReturn:
    global _early_use
    frame = next((frame for frame in _list_frames() if _chef.is_shown(frame.f_code)), None)
    location = errors.format_location(frame.f_code.co_filename, frame.f_lineno) + ": " if frame else ""
    error = errors.Unsupported(f"{location}{name or stub.__name__} was used, but --stub has replaced it")
    if _is_loading:
        _early_use = _early_use or error
    _chef.abandon(error)
    raise error


def _derive(stub: ChefStub, name: str) -> ChefStub:
    if not _is_importing():
        _report_use(stub, name)
    return ChefStub(name, (), {})


def _create_identifying_method(method: str) -> Callable[..., object]:
    def identify(stub: ChefStub, *others: object) -> object:
        if not _is_importing() or any(isinstance(other, (str, bytes, int, float, tuple)) for other in others):
            _report_use(stub)
        return getattr(type, method)(stub, *others)

    return identify


for _name in DERIVING_METHODS:
    setattr(ChefStub, f"__{_name}__", lambda stub, /, *args, **kwargs: _derive(stub, stub.__name__))
for _name in _DECIDING_METHODS:
    setattr(ChefStub, f"__{_name}__", lambda stub, /, *args: _report_use(stub))
for _name in _IDENTIFYING_METHODS:
    setattr(ChefStub, f"__{_name}__", _create_identifying_method(f"__{_name}__"))

"""Finds the public functions and classes of a package."""

from __future__ import annotations

import enum
import inspect
import io
import keyword
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .._engine import imports
from .._engine.errors import RequestError

# Each pair has a part of the name of an encoder, and what replaces it in the name of the decoder.
_INVERSE_NAMES = [
    *[("dump", "load"), ("encode", "decode"), ("serialize", "deserialize"), ("compress", "decompress")],
    *[("pack", "unpack"), ("quote", "unquote"), ("escape", "unescape"), ("to", "from")],
]
_SPECIAL_METHODS = [f"__{name}__" for name in "call contains delitem getitem iter len repr setitem str".split()]
_OPERATORS = [f"__{name}__" for name in "add sub mul truediv mod and or xor neg eq lt le radd rsub rmul".split()]
_BUILT_IN_CLASSES = list, dict, set, io.BytesIO
_PARSER_NAME = re.compile("parse|load|decode|read|from|open", re.IGNORECASE)
_STREAM_NAMES = {"stream", "file", "fileobj", "fp", "filename"}

# By the id of a function or a class.
_code_sizes: dict[int, int] = {}


class Package:
    name = ""

    def __init__(self) -> None:
        self.roots: list[str] = []
        self.modules: dict[str, ModuleType] = {}
        # The shortest dotted name of each public function and class, and its module, by id.
        self.paths: dict[int, tuple[str, str]] = {}
        # The globals and attributes that the package's own functions use.
        self.used_names: set[str] = set()

    def get_top_name(self) -> str:
        return self.name.partition(".")[0]

    def has_module(self, name: object) -> bool:
        return f"{name}.".startswith(self.name + ".")

    def defines(self, value: object) -> bool:
        return self.has_module(getattr(value, "__module__", None))


package = Package()


class EntryPoint(NamedTuple):
    """`kind` is "function", "class", "factory", "round_trip" or "hash".

    A factory is a class method that parses an instance. `inverse` is the path of a round trip's decoder. If the encoder
    is an instance method, `value` is its class.
    """

    kind: str
    path: str
    module: str
    value: Any
    is_exported: bool
    inverse: str = ""


def import_module(name: str) -> None:
    if not all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split(".")):
        raise RequestError("an import statement cannot name this module")
    package.modules[name] = imports.import_module(name)


def is_public(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name)


def is_parser_name(path: str) -> bool:
    return bool(_PARSER_NAME.search(path.rpartition(".")[2]))


def get_code(function: Any) -> CodeType | None:
    """Return the code of a function or a method beneath its decorators, or that of a class's constructor."""
    if isinstance(function, type):
        return get_code(function.__init__) or get_code(function.__new__)  # type: ignore[misc]
    function = inspect.unwrap(getattr(function, "__func__", function))
    return function.__code__ if isinstance(function, FunctionType) else None


def is_async(function: object) -> bool:
    code = get_code(function)
    return code is not None and bool(code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR))


def _list_members(cls: type) -> dict[str, object]:
    return {name: member for base in cls.__mro__[::-1] if package.defines(base) for name, member in vars(base).items()}


def _list_globals() -> list[Any]:
    modules = [module for name, module in list(sys.modules.items()) if package.has_module(name) and module]
    return [value for module in modules for value in vars(module).values()]


def list_classes() -> list[type]:
    """Return the package's classes that are globals of its imported modules."""
    return [value for value in _list_globals() if issubclass(type(value), type) and package.defines(value)]


def _collect_used_names() -> None:
    for value in _list_globals() + [member for cls in list_classes() for member in vars(cls).values()]:
        if (
            type(value) in (FunctionType, classmethod, staticmethod)
            and package.defines(value)
            and (code := get_code(value))
        ):
            package.used_names.update(name for name in code.co_names if name != code.co_name)


def is_internal(entry: EntryPoint) -> bool:
    """Report whether the package uses an entry point and does not export it. It may then have preconditions."""
    is_used = entry.path.rpartition(".")[2] in package.used_names
    return is_used and not entry.is_exported and entry.kind in ("function", "class", "factory")


def _is_public_method(name: str, member: object) -> bool:
    """A method that the package calls is internal, unless it has a docstring, annotations or a built-in's name."""
    if type(member) is not FunctionType:
        return False
    is_declared = member.__doc__ or member.__annotations__ or any(hasattr(cls, name) for cls in _BUILT_IN_CLASSES)
    return name in _SPECIAL_METHODS or (is_public(name) and bool(is_declared or name not in package.used_names))


def list_methods(cls: type) -> list[str]:
    """A subclass of a string inherits the errors of the methods that it overrides, so those are left out."""
    inherited = {name for base in (str, bytes) if issubclass(cls, base) for name in vars(base)}
    members = _list_members(cls).items()
    return [name for name, member in members if name not in inherited and _is_public_method(name, member)]


def list_operators(cls: type) -> list[str]:
    return [name for name, member in _list_members(cls).items() if name in _OPERATORS and type(member) is FunctionType]


def list_properties(cls: type) -> list[str]:
    return [name for name, member in _list_members(cls).items() if is_public(name) and isinstance(member, property)]


def _is_defined_in(value: object, module_name: str) -> bool:
    return issubclass(type(value), (FunctionType, type)) and getattr(value, "__module__", None) == module_name


def _list_module_entries(module_name: str, module: ModuleType) -> Iterator[EntryPoint]:
    namespace = vars(module)
    is_exported = module_name == package.name or "__all__" in namespace
    names = [*namespace.get("__all__", namespace)]
    listed_names = set(names) if any(_is_defined_in(namespace.get(name), module_name) for name in names) else None
    if module_name == package.name:  # Its `__all__` often lists only the submodules, or what it imports from them.
        names += [name for name, value in namespace.items() if _is_defined_in(value, module_name)]
    for name in filter(is_public, dict.fromkeys(names)):
        try:
            value = getattr(module, name)
            is_class = isinstance(value, type) and not issubclass(value, (BaseException, enum.Enum))
            is_function = not isinstance(value, type) and callable(value) and get_code(value) is not None
        except Exception:  # A lazy attribute or a proxy may raise anything.
            continue
        if (is_class or is_function) and (package.defines(value) or name in namespace.get("__all__", ())):
            kind, is_listed = "class" if is_class else "function", listed_names is None or name in listed_names
            yield EntryPoint(kind, f"{module_name}.{name}", module_name, value, is_exported and is_listed)


def _list_inverse_names(name: str) -> list[str]:
    return [name.replace(*pair) for pair in _INVERSE_NAMES if pair[0] in name]


def _has_method_with_arguments(cls: type) -> bool:
    members = _list_members(cls)
    return any((code := get_code(members[name])) and code.co_argcount > 1 for name in list_methods(cls))


def _list_class_entries(entry: EntryPoint) -> Iterator[EntryPoint]:
    members = _list_members(entry.value)
    for name, member in members.items():
        if is_public(name) and isinstance(member, (classmethod, staticmethod)) and get_code(member):
            function = entry._replace(kind="function", path=f"{entry.path}.{name}", value=getattr(entry.value, name))
            yield function
            if isinstance(member, classmethod) and is_parser_name(name) and _has_method_with_arguments(entry.value):
                yield function._replace(kind="factory")
    if not members.get("__eq__"):
        return
    if entry.value.__hash__ not in (None, object.__hash__):
        yield entry._replace(kind="hash")
    for name in filter(is_public, members):
        for inverse in _list_inverse_names(name) if type(members[name]) is FunctionType else ():
            if isinstance(members.get(inverse), (classmethod, staticmethod)):
                yield entry._replace(kind="round_trip", path=f"{entry.path}.{name}", inverse=f"{entry.path}.{inverse}")


def _list_round_trips(functions: dict[str, EntryPoint]) -> Iterator[EntryPoint]:
    for path, entry in functions.items():
        owner, _, name = path.rpartition(".")
        inverses = (f"{owner}.{inverse}" for inverse in _list_inverse_names(name))
        if inverse := next((inverse for inverse in inverses if inverse in functions), None):
            yield entry._replace(kind="round_trip", inverse=inverse)


def _list_functions(value: Any) -> list[Any]:
    members = _list_members(value).values() if isinstance(value, type) else []
    return [member for member in members if type(member) is FunctionType] or [getattr(value, "__func__", value)]


def _measure_code(value: Any) -> int:
    if id(value) not in _code_sizes:
        _code_sizes[id(value)] = sum(len(code.co_code) for code in map(get_code, _list_functions(value)) if code)
    return _code_sizes[id(value)]


def estimate_reach(value: Any) -> int:
    """Return the size of the code of a function or a class, and of those that it names as globals."""
    functions = [function for function in _list_functions(value) if type(function) is FunctionType]
    named = [function.__globals__.get(name) for function in functions for name in function.__code__.co_names]
    callees = {id(item): item for item in named if issubclass(type(item), (FunctionType, type)) and item is not value}
    return _measure_code(value) + sum(_measure_code(item) for item in callees.values() if package.defines(item))


def reads_stream(entry: EntryPoint) -> bool:
    """Report whether the first parameter is named like a stream or a file."""
    code = get_code(entry.value)
    names = [name for name in code.co_varnames[: code.co_argcount] if name not in ("self", "cls")] if code else []
    return not _STREAM_NAMES.isdisjoint(names[:1])


def _get_probe_order(entry: EntryPoint) -> tuple[object, ...]:
    """A main function is often a short wrapper in the top module. Other entry points go by the code that they reach."""
    size = estimate_reach(entry.value)
    is_main = (
        entry.module == package.name
        and entry.kind != "class"
        and "." not in entry.path.removeprefix(entry.module + ".")
    )
    is_parser = is_parser_name(entry.path) or reads_stream(entry)
    return (
        not entry.is_exported,
        not is_main,
        not (is_main and is_parser),
        -size * (16 if is_parser else 1 if entry.kind == "class" else 4) * (entry.kind != "factory"),
    )


def find_entry_points() -> dict[str, EntryPoint]:
    """Return the entry points by the names of their tests, the most promising first."""
    _collect_used_names()
    entries = [entry for name, module in package.modules.items() for entry in _list_module_entries(name, module)]
    if not any(entry.module == package.name for entry in entries):
        entries = [entry._replace(is_exported=True) for entry in entries]
    entries.sort(key=lambda entry: (not entry.is_exported, entry.module.count(".")))
    for entry in entries:
        package.paths.setdefault(id(entry.value), (entry.path, entry.module))
    entries += [member for entry in entries if entry.kind == "class" for member in _list_class_entries(entry)]
    entries += _list_round_trips({entry.path: entry for entry in entries if entry.kind == "function"})
    unique_entries: dict[object, EntryPoint] = {}
    for entry in entries:
        key = entry.kind, id(getattr(entry.value, "__func__", entry.value)), entry.inverse.rpartition(".")[2]
        unique_entries.setdefault(key, entry)
    named_entries: dict[str, EntryPoint] = {}
    for entry in sorted(unique_entries.values(), key=_get_probe_order):
        name = "test_" + entry.path.removeprefix(package.name + ".").replace(".", "_")
        name += "" if entry.kind in ("function", "class") else "_" + entry.kind
        while name in named_entries:
            name += "_"
        named_entries[name] = entry
    return named_entries


def find_path(value: Any) -> tuple[str, str] | None:
    """Return a dotted name of a function or a class of the package, and the module to import for it."""
    if id(value) in package.paths:
        return package.paths[id(value)]
    name = getattr(value, "__qualname__", "")
    if package.defines(value) and getattr(sys.modules.get(value.__module__), name, None) is value:
        return f"{value.__module__}.{name}", value.__module__
    return None

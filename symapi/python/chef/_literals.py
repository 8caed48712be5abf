"""Source text that evaluates back to a value, in a module's namespace."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

# No setting of sys.set_int_max_str_digits refuses a decimal of this size.
_DECIMAL_BITS = 2000
_ATOMS = (type(None), bool, int, float, str, bytes)
_CONTAINERS = (list, tuple, set, frozenset, dict)
_Module = type(sys)


class Call:
    """Stands for the result of a call that has not been made. The last arguments go by `keywords`."""

    def __init__(self, target: object, keywords: tuple[str, ...], *arguments: object) -> None:
        self.target, self.keywords, self.arguments = target, keywords, arguments


class Writer:
    """Writes literals for a namespace.

    `constants` is the source of a list of objects, the last resort for one with no name and no faithful repr.
    """

    def __init__(self, namespace: dict[str, Any], constants: str | None = None) -> None:
        self.namespace = namespace
        self._constants = constants
        self._indexes: dict[int, int] | None = None
        self._names: dict[int, str] | None = None
        self._pinned: dict[int, tuple[object, str]] = {}
        self._builtins = {kind: self._write_builtin(kind) for kind in (float, set, frozenset)}

    def pin(self, value: object) -> str:
        """Fix the text of an object that the test declares. A name comes first, as it keeps identity."""
        if type(value) in _ATOMS:
            return self.write(value)
        if id(value) not in self._pinned:
            self._pinned[id(value)] = value, self._find_source(value)
        return self._pinned[id(value)][1]

    def write(self, value: Any) -> str:
        """Return the literal for a value."""
        kind = type(value)
        if id(value) in self._pinned:
            return self._pinned[id(value)][1]
        if kind is int and value.bit_length() > _DECIMAL_BITS:
            return hex(value)
        if kind is float and value - value != 0:
            return f"{self._builtins[float]}({_format_non_finite(value)!r})"
        if kind in _ATOMS:
            return repr(value)
        if kind is Call:
            labels = [""] * (len(value.arguments) - len(value.keywords)) + list(value.keywords)
            arguments = map(self.label_argument, labels, map(self.write, value.arguments))
            return f"{self.pin(value.target)}({', '.join(arguments)})"
        if kind is dict:
            return "{" + ", ".join(f"{self.write(key)}: {self.write(item)}" for key, item in value.items()) + "}"
        if kind is list:
            return "[" + ", ".join(map(self.write, value)) + "]"
        if kind is tuple:
            return "(" + ", ".join(map(self.write, value)) + (",)" if len(value) == 1 else ")")
        if kind in (set, frozenset):
            display = "{" + ", ".join(sorted(map(self.write, value))) + "}" if value else ""
            return display if kind is set and value else f"{self._builtins[kind]}({display})"
        return self._write_reduction(value) or self.pin(value)

    def _write_reduction(self, value: object) -> str | None:
        """Return the literal of a value of the standard library, such as a date."""
        from ._reductions import reduce_value

        call = reduce_value(value)
        return self.write(call) if call else None

    def label_argument(self, keyword: str, literal: str) -> str:
        """Return an argument of a call. It is positional if the keyword is empty."""
        if not keyword:
            return literal
        # An identifier that is a reserved word cannot be written as a keyword argument.
        if keyword.isidentifier() and self._evaluates_to(f"(lambda {keyword}=0: None)()", None):
            return f"{keyword}={literal}"
        return f"**{{{keyword!r}: {literal}}}"

    def _write_builtin(self, kind: type) -> str:
        return f"__import__('builtins').{kind.__name__}" if kind.__name__ in self.namespace else kind.__name__

    def _find_source(self, value: object) -> str:
        for text in self._list_sources(value):
            if self._evaluates_to(text, value):
                return text
        if self._constants:
            if self._indexes is None:
                self._indexes = {id(held): i for i, held in enumerate(eval(self._constants, self.namespace))}
            if id(value) in self._indexes:
                return f"{self._constants}[{self._indexes[id(value)]}]"
        raise TypeError(f"a {type(value).__name__} cannot be written as source: give it a name in the module")

    def _list_sources(self, value: Any) -> Iterator[str]:
        """Yield texts that may evaluate to the value, the most readable first."""
        kind = type(value)
        if "enum" in sys.modules and sys.modules["enum"].Enum in kind.__mro__:
            for owner in self._list_paths(kind):
                yield f"{owner}.{value.name}"
                yield f"{owner}[{value.name!r}]"
                yield f"{owner}({value.value!r})"
        yield from self._list_paths(value)
        if kind in _CONTAINERS:
            yield from _try_writing(self.write, value)
        else:
            for text in _try_writing(repr, value):
                name, bracket, arguments = text.partition("(")
                if bracket and name.rpartition(".")[2] == kind.__name__:
                    yield from (f"{owner}({arguments}" for owner in self._list_paths(kind))
            yield from _try_writing(lambda other: self._write_reduction(other) or "", value)
        if id(value) in self._get_global_names():
            yield self._get_global_names()[id(value)]

    def _list_paths(self, value: object) -> Iterator[str]:
        """Yield the names and dotted paths that may lead to an object."""
        path, module_name = getattr(value, "__qualname__", None), getattr(value, "__module__", None)
        if isinstance(path, str):
            yield path
        name = self._get_global_names().get(id(value), "")
        if name.isidentifier():
            yield name
        owner = getattr(value, "__self__", None)
        if isinstance(owner, type) and isinstance(path, str):
            yield from (f"{prefix}.{path.rpartition('.')[2]}" for prefix in self._list_paths(owner))
        if isinstance(path, str) and isinstance(module_name, str):
            yield from (f"{alias}.{path}" for alias, held in list(self.namespace.items()) if type(held) is _Module)
            if "._" in module_name:  # A private module may differ between versions.
                yield f"__import__({module_name.partition('.')[0]!r}).{path}"
            yield f"__import__({module_name!r}){module_name[len(module_name.partition('.')[0]) :]}.{path}"

    def _get_global_names(self) -> dict[int, str]:
        """Map the identity of each global, and of what it holds directly, to its source."""
        if self._names is None:
            visible = {name: held for name, held in self.namespace.items() if not name.startswith("__")}
            self._names = {id(held): name for name, held in visible.items()}
            for name, held in visible.items():
                if type(held) in (list, tuple):
                    for i, item in enumerate(held):
                        self._names.setdefault(id(item), f"{name}[{i}]")
                elif issubclass(type(held), (_Module, type)):
                    for attribute, item in vars(held).items():
                        self._names.setdefault(id(item), f"{name}.{attribute}")
        return self._names

    def _evaluates_to(self, text: str, value: object) -> bool:
        try:
            result = eval(text, self.namespace)
            if result is value or (type(result) is type(value) and bool(result == value)):
                return True
            # A NaN makes a container unequal to its copy.
            return type(value) in _CONTAINERS and self.write(result) == text
        except Exception:
            return False


class ResultWriter(Writer):
    """Writes the results of the user's code. A literal may then miss a part of its value, such as an alias."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        super().__init__(namespace)
        # The call that has returned each object, by its id.
        self._calls: dict[int, tuple[object, Call]] = {}
        self._enclosing: set[int] = set()

    def record_call(self, result: object, call: Call) -> None:
        self._calls.setdefault(id(result), (result, call))

    def pin(self, value: object) -> str:
        """Keep no text, as the object may change."""
        return self.write(value) if type(value) in _ATOMS else self._find_source(value)

    def write(self, value: Any) -> str:
        if id(value) in self._enclosing:
            raise TypeError("a value that contains itself has no literal")
        self._enclosing.add(id(value))
        try:
            return super().write(value)
        finally:
            self._enclosing.remove(id(value))

    def format_value(self, value: object) -> str:
        """Return a literal if there is one, and else a text to read."""
        texts = (text for write in (self.write, repr) for text in _try_writing(write, value))
        return next(texts, f"<{type(value).__name__}>")

    def _list_sources(self, value: Any) -> Iterator[str]:
        yield from super()._list_sources(value)
        if id(value) in self._calls:
            yield from _try_writing(self.write, self._calls[id(value)][1])
        for create_call in _create_call_from_fields, _create_call_from_pickle:
            yield from _try_writing(lambda create: self.write(create(value)), create_call)

    def _evaluates_to(self, text: str, value: object) -> bool:
        """Accept the call that made an object which is equal only to itself."""
        if id(value) in self._calls and type(value).__eq__ is object.__eq__:
            if text in _try_writing(self.write, self._calls[id(value)][1]):
                return True
        return super()._evaluates_to(text, value)


def _create_call_from_fields(value: Any) -> Call:
    """Return the call of a dataclass or an attrs class."""
    kind = type(value)
    if hasattr(kind, "__attrs_attrs__"):
        names = {field.alias: field.name for field in kind.__attrs_attrs__ if field.init}
    else:
        names = {name: name for name, field in kind.__dataclass_fields__.items() if field.init}
    return Call(kind, tuple(names), *[getattr(value, name) for name in names.values()])


def _create_call_from_pickle(value: Any) -> Call:
    target, arguments, *rest = value.__reduce_ex__(4)
    if any(rest):
        raise TypeError("its pickle is more than a call")
    return Call(target, (), *arguments)


def _try_writing(write: Callable[[Any], str], value: object) -> Iterator[str]:
    try:
        yield write(value)
    except Exception:
        return


def _format_non_finite(value: float) -> str:
    if value == value:
        return repr(value)
    from math import copysign

    return "nan" if copysign(1, value) > 0 else "-nan"

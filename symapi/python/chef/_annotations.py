"""Strategies from type annotations."""

from __future__ import annotations

import collections
import enum
import operator
import sys
import types
import typing
from collections import abc
from typing import Any

import chef

from . import _strategies as st
from ._signatures import Signature, unwrap
from ._standard_types import choose_by_api, create_scalars, find_standard_strategy

_COLLECTIONS: dict[object, type] = {
    **dict.fromkeys([list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable], list),
    **dict.fromkeys([abc.Container, abc.Reversible], list),
    **dict.fromkeys([set, abc.Set, abc.MutableSet], set),
    frozenset: frozenset,
}
# The function that converts a list to each of these, and a dict to each mapping.
_ITERABLES: dict[object, abc.Callable[[Any], object]] = {
    abc.Iterator: iter,
    abc.Generator: lambda values: (value for value in values),
    collections.deque: collections.deque,
}
_MAPPINGS: dict[object, abc.Callable[[Any], object]] = {
    **dict.fromkeys([dict, abc.Mapping, abc.MutableMapping], dict),
    collections.OrderedDict: collections.OrderedDict,
    collections.ChainMap: collections.ChainMap,
    collections.Counter: collections.Counter,
    collections.defaultdict: lambda items: collections.defaultdict(None, items),
}
# Each type that is written in C has this flag, and no other.
_IMMUTABLE_TYPE_FLAG = 1 << 8
_QUALIFIERS = ("Required", "NotRequired", "ReadOnly", "Final", "ClassVar")
# The comparison that each attribute of a constraint of the annotated-types package stands for.
_CONSTRAINTS: dict[str, abc.Callable[[Any, Any], object]] = {
    **{name: getattr(operator, name) for name in ("gt", "ge", "lt", "le")},
    "min_length": lambda value, bound: len(value) >= bound,
    "max_length": lambda value, bound: len(value) <= bound,
    "multiple_of": lambda value, divisor: value % divisor == 0,
    "func": lambda value, predicate: predicate(value),
}

_registered: dict[object, Any] = {}


def from_type(thing: Any) -> st.Strategy[Any]:
    """The values of a type or an annotation."""
    return st.Lazy(lambda: Reader().read_annotation(thing))


def register_type_strategy(custom_type: Any, strategy: st.Strategy[Any] | abc.Callable[[Any], object]) -> None:
    """Use a strategy for a type in annotations. A function gets the annotation, and may return NotImplemented."""
    if not isinstance(strategy, st.Strategy):
        st.check_callable("register_type_strategy", strategy)
    if not all(isinstance(argument, typing.TypeVar) for argument in typing.get_args(custom_type)):
        raise TypeError(f"cannot register {custom_type!r}: register a function for the type without its arguments")
    _registered[typing.get_origin(custom_type) or custom_type] = strategy


class Reader:
    """Reads annotations, and bounds each string and collection by `size`, which None leaves out."""

    def __init__(self, size: int | None = None, scope: dict[str, Any] | None = None) -> None:
        self._size = size
        # The names that a string may use, and the arguments of the generic class or alias that is being read.
        self._scope, self._type_arguments = scope or {}, dict[object, object]()
        # Each annotation that is being read, with a list that gets its strategy.
        self._enclosing: list[tuple[object, list[st.Strategy[Any]]]] = []

    def read_parameters(self, function: abc.Callable[..., object], names: list[str]) -> dict[str, st.Strategy[Any]]:
        """Return a strategy for each of these parameters. One with a default is left out if it has none."""
        owner = getattr(function, "__qualname__", repr(function))
        required = Signature(function).required
        strategies = {}
        for name in names:
            try:
                strategies[name] = self._read_validated(function, name) or self._read_member(function, name)
            except (TypeError, NameError, AttributeError, SyntaxError) as error:
                if name in required:
                    raise TypeError(f"parameter {name!r} of {owner}: {error}") from None
        return strategies

    def read_annotation(self, hint: Any) -> st.Strategy[Any]:
        """Return the strategy for one annotation."""
        hint = hint.__forward_arg__ if isinstance(hint, typing.ForwardRef) else type(None) if hint is None else hint
        for enclosing, result in self._enclosing:
            if enclosing == hint:
                return _defer_strategy(hint, result)
        self._enclosing.append((hint, result := []))
        try:
            read = self._read_generic if typing.get_origin(hint) else self._read_plain
            result.append(_find_registered(hint) or read(hint))
            return result[0]
        finally:
            self._enclosing.pop()

    def _read_member(self, owner: Any, name: str) -> st.Strategy[Any]:
        outer_scope = self._scope
        try:
            hint, self._scope = evaluate_annotation(owner, name)
            return self.read_annotation(hint)
        finally:
            self._scope = outer_scope

    def _read_validated(self, owner: Any, name: str) -> st.Strategy[Any] | None:
        """Return the values that the validator of an attrs field lists, or else those of the types that it names."""
        fields = [field for field in getattr(owner, "__attrs_attrs__", ()) if getattr(field, "alias", None) == name]
        validator = fields[0].validator if fields else None
        is_optional = type(validator).__name__ == "_OptionalValidator"
        validator = getattr(validator, "validator", None) if is_optional else validator
        values = None
        for part in getattr(validator, "_validators", [validator]):
            if type(part).__name__ == "_InValidator":
                values = st.sampled_from(part.options)
            elif type(part).__name__ == "_InstanceOfValidator" and fields[0].type is None:
                values = values or self._read_union(part.type if isinstance(part.type, tuple) else [part.type])
        return st.none() | values if values and is_optional else values

    def _read_plain(self, hint: Any) -> st.Strategy[Any]:
        if isinstance(hint, str):
            try:
                return self.read_annotation(eval(hint, dict(self._scope)))
            except (NameError, AttributeError, SyntaxError) as error:
                raise TypeError(f"cannot evaluate {hint!r:.60}: {error}") from None
        if isinstance(hint, typing.TypeVar):
            return self._read_variable(hint)
        if hasattr(hint, "__supertype__"):  # NewType
            return self.read_annotation(hint.__supertype__)
        if type(hint).__name__ == "TypeAliasType":
            return self.read_annotation(hint.__value__)
        if hint is typing.LiteralString:
            return self.read_annotation(str)
        if hint is abc.Hashable:
            return create_scalars(self._size)
        if hint is abc.Callable:
            return self._read_generic(abc.Callable[..., None])
        if not isinstance(hint, type):
            raise TypeError(f"Chef has no strategy for {hint!r:.60}")
        if hint is tuple or hint in _COLLECTIONS or hint in _ITERABLES or hint in _MAPPINGS:
            return self._read_bare_collection(hint)
        return find_standard_strategy(hint, self._size) or self._read_class(hint)

    def _read_bare_collection(self, kind: Any) -> st.Strategy[Any]:
        arguments = (Any, ...) if kind is tuple else (Any, Any) if kind in _MAPPINGS else (Any,)
        values = self._read_generic(types.GenericAlias(kind, arguments[: 1 if kind is collections.Counter else 2]))
        return choose_by_api(values, st.Builds(kind, (), ())) if kind.__module__ == "builtins" else values

    def _read_variable(self, variable: typing.TypeVar) -> st.Strategy[Any]:
        """All the uses of a type variable take the same one of its types in a run."""
        if variable in self._type_arguments:
            return self._type_arguments[variable]  # type: ignore[return-value]
        hints = variable.__constraints__ or [variable.__bound__] * bool(variable.__bound__)
        options = [self.read_annotation(hint) for hint in hints or (None, bool, int, float, str, bytes)]
        if len(options) == 1:
            return options[0]
        return chef.shared(st.Integers(0, len(options) - 1), key=variable).flatmap(options.__getitem__)

    def _read_class(self, kind: Any) -> st.Strategy[Any]:
        if isinstance(kind, enum.EnumMeta):
            return st.sampled_from(kind)
        if hasattr(kind, "__required_keys__"):
            return self._read_typed_dict(kind)
        subclasses = [other for other in _registered if isinstance(other, type) and kind in other.__mro__[1:]]
        if subclasses:
            return self._read_union(subclasses)
        if getattr(kind, "__abstractmethods__", None) or getattr(kind, "_is_protocol", False):
            return self._read_subclasses(kind)
        base = next(base for base in kind.__mro__ if "__init__" in vars(base) or "__new__" in vars(base))
        if base in (str, bytes, int, float, list, tuple, set, frozenset, dict):
            return choose_by_api(st.Builds(kind, (self.read_annotation(base),), ()), st.Builds(kind, (), ()))
        has_own_constructor = any(type(getattr(base, name)) is types.FunctionType for name in ("__init__", "__new__"))
        takes_nothing = base is object and not kind.__flags__ & _IMMUTABLE_TYPE_FLAG
        is_plain_error = issubclass(base, Exception) and not issubclass(base, (UnicodeError, BaseExceptionGroup))
        if not (has_own_constructor or takes_nothing or is_plain_error) or kind.__module__ == "typing":
            raise TypeError(f"Chef has no strategy for {kind.__qualname__}")
        signature = Signature(kind)
        fields = self.read_parameters(kind, [name for name in signature.names if name not in signature.positional_only])
        positional = self.read_parameters(
            kind, [name for name in signature.positional_only if name in signature.required]
        )
        for name, default in _get_defaults(kind).items():
            if name in fields:
                fields[name] = choose_by_api(fields[name], st.just(default) | fields[name])
        return st.Builds(kind, (*positional.values(), *fields.values()), tuple(fields))

    def _read_subclasses(self, kind: type) -> st.Strategy[Any]:
        strategies = []
        for subclass in type.__subclasses__(kind):
            try:
                strategies.append(self.read_annotation(subclass))
            except TypeError:
                continue
        if not strategies:
            raise TypeError(f"{kind.__qualname__} is abstract, and Chef has no strategy for a subclass of it")
        return _join_alternatives(strategies)

    def _read_typed_dict(self, kind: Any) -> st.Strategy[Any]:
        required: dict[str, st.Strategy[Any]] = {}
        optional: dict[str, st.Strategy[Any]] = {}
        for name in kind.__annotations__:
            # __required_keys__ misses a qualifier that is in a string.
            qualifier = getattr(typing.get_origin(evaluate_annotation(kind, name)[0]), "_name", None)
            is_required = qualifier == "Required" or qualifier != "NotRequired" and name in kind.__required_keys__
            (required if is_required else optional)[name] = self._read_member(kind, name)
        return chef.fixed_dictionaries(required, optional=optional)

    def _read_generic(self, hint: Any) -> st.Strategy[Any]:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if not arguments:
            return st.tuples() if origin is tuple and hasattr(hint, "__args__") else self._read_plain(origin)
        if origin is typing.Literal:
            return st.sampled_from(arguments)
        if origin in (typing.Union, types.UnionType):
            return self._read_union(arguments)
        if origin is typing.Annotated:
            return self._read_annotated(*arguments)
        if getattr(origin, "_name", None) in _QUALIFIERS:
            return self.read_annotation(arguments[0])
        if origin is type:
            kinds = typing.get_args(arguments[0]) if not isinstance(arguments[0], type) else arguments
            return st.sampled_from(kinds) if kinds and kinds[0] is not Any else self._read_plain(type)
        if origin is abc.Callable:
            return chef.functions(like=lambda *args, **kwargs: None, returns=self.read_annotation(arguments[-1]))
        if origin is typing.IO:
            return self._read_plain(typing.BinaryIO if arguments[0] is bytes else typing.TextIO)
        return self._read_collection(origin, arguments) or self._read_instantiation(origin, arguments)

    def _read_collection(self, origin: Any, arguments: tuple[Any, ...]) -> st.Strategy[Any] | None:
        sizes = st.Sizes(0, self._size)
        if origin is tuple and arguments[1:] == (...,):
            return st.Collection(tuple, self.read_annotation(arguments[0]), sizes)
        if origin is tuple:
            return st.tuples(*map(self.read_annotation, arguments))
        if origin in _MAPPINGS:
            key, value = (*arguments, int) if origin is collections.Counter else (*arguments, Any)[:2]
            items = st.dictionaries(self._read_key(key), self.read_annotation(value), max_size=self._size)
            return items if _MAPPINGS[origin] is dict else st.Mapped(items, _MAPPINGS[origin], dict)
        if origin in _ITERABLES:
            return st.Mapped(st.Collection(list, self.read_annotation(arguments[0]), sizes), _ITERABLES[origin])
        if _COLLECTIONS.get(origin) is list:
            return st.Collection(list, self.read_annotation(arguments[0]), sizes)
        if origin in _COLLECTIONS:
            st.check_hashable("a set's elements", element := self._read_key(arguments[0]))
            return st.Collection(_COLLECTIONS[origin], element, sizes)
        return None

    def _read_key(self, hint: Any) -> st.Strategy[Any]:
        keys = self.read_annotation(abc.Hashable if hint in (Any, object) else hint)
        # A signaling NaN has no hash.
        return keys.filter(lambda key: not key.is_snan()) if getattr(hint, "__name__", None) == "Decimal" else keys

    def _read_instantiation(self, origin: Any, arguments: tuple[Any, ...]) -> st.Strategy[Any]:
        """Read a generic class or alias, with these arguments for its type variables."""
        outer = self._type_arguments
        variables = getattr(origin, "__parameters__", ())
        self._type_arguments = dict(zip(variables, map(self.read_annotation, arguments), strict=False))
        try:
            return self._read_plain(origin)
        finally:
            self._type_arguments = outer

    def _read_union(self, hints: abc.Iterable[Any]) -> st.Strategy[Any]:
        # None is the simplest value, wherever the union names it.
        ordered = sorted(hints, key=lambda hint: hint is not type(None))
        return _join_alternatives([self.read_annotation(hint) for hint in ordered])

    def _read_annotated(self, hint: Any, *metadata: Any) -> st.Strategy[Any]:
        """Take the last strategy among the metadata, or else apply its constraints."""
        for item in reversed(metadata):
            if isinstance(item, st.Strategy):
                return item
        values = self.read_annotation(hint)
        for item in metadata:
            for name, compare in _CONSTRAINTS.items() if type(item).__module__ == "annotated_types" else ():
                if (bound := getattr(item, name, None)) is not None:
                    values = values.filter(lambda value, compare=compare, bound=bound: compare(value, bound))  # type: ignore[misc]
        return values


def _get_defaults(kind: type) -> dict[str, object]:
    """Return the default of each parameter of a constructor, which may be outside its annotation."""
    import inspect

    try:
        parameters = inspect.signature(kind).parameters.values()
    except ValueError:
        return {}
    return {parameter.name: parameter.default for parameter in parameters if parameter.default is not parameter.empty}


def _find_registered(hint: Any) -> st.Strategy[Any] | None:
    key = typing.get_origin(hint) or hint
    entry = next((entry for kind, entry in _registered.items() if kind is key), NotImplemented)
    strategy = entry(hint) if callable(entry) else entry
    # It is deferred, as it may contain from_type of this very type.
    return (
        None if strategy is NotImplemented else _defer_strategy(hint, [*st.check_strategies("from_type", [strategy])])
    )


def _defer_strategy(hint: Any, result: list[st.Strategy[Any]]) -> st.Strategy[Any]:
    """Return the strategy that `result` holds by the time of the first draw."""

    def get_strategy() -> st.Strategy[Any]:
        return result[0]

    get_strategy.__name__ = hint if isinstance(hint, str) else getattr(hint, "__name__", "union")
    return chef.deferred(get_strategy)


def _join_alternatives(strategies: list[st.Strategy[Any]]) -> st.Strategy[Any]:
    """Put the recursive alternatives last, so that the simplest value is finite."""
    from ._dynamic import must_recurse

    return st.one_of(sorted(strategies, key=must_recurse))


def evaluate_annotation(
    owner: Any, name: str, fallback_names: abc.Mapping[str, Any] | None = None
) -> tuple[Any, dict[str, Any]]:
    """Return one annotation and the names that it can use. The others may name what only a type checker imports."""
    holders: list[Any] = [owner]
    if isinstance(owner, type):
        holders = [owner.__init__, owner.__new__]  # type: ignore[misc]
        if any(hasattr(owner, marker) for marker in ("__dataclass_fields__", "_fields", "__required_keys__")):
            holders = [*owner.__mro__, *holders]
    for holder in map(unwrap, holders):
        annotations = getattr(holder, "__annotations__", {})
        if name in annotations:
            scope = getattr(holder, "__globals__", None) or vars(sys.modules[holder.__module__])
            variables = [*getattr(owner, "__type_params__", ()), *getattr(holder, "__type_params__", ())]
            own_names = {variable.__name__: variable for variable in variables}
            # A class that is defined in a function is not among the globals.
            names = {
                **(fallback_names or {}),
                **({owner.__name__: owner} if isinstance(owner, type) else {}),
                **vars(holder),
                **scope,
                **own_names,
            }
            alone = types.SimpleNamespace(__annotations__={name: annotations[name]})
            hint = typing.get_type_hints(alone, scope, names, include_extras=True)[name]
            return hint.type if type(hint).__name__ == "InitVar" else hint, names
    raise TypeError("it has neither a strategy nor an annotation")

"""Strategies whose draws depend on earlier values, or on the running test."""

from __future__ import annotations

from . import _strategies as st
from ._signatures import Signature
from ._state import Rejected, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from typing import Any, Concatenate, ParamSpec, TypeVar

    from ._bounds import Formatter
    from ._sources import DataObject, Source

    P = ParamSpec("P")
    T = TypeVar("T")

_NO_DEFAULT = object()


class DrawFn:
    """The type of the first parameter of a composite."""

    def __call__(self, strategy: st.Strategy[T], label: object = None) -> T:
        raise TypeError("DrawFn is only for annotations")


class Composite(st.Dynamic):
    def __init__(self, function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        self.function, self._args, self._kwargs = function, args, kwargs

    def draw_from(self, source: Source) -> object:
        return self.function(source.draw, *self._args, **self._kwargs)

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format_call(formatter.get_name(self.function), *self._args, **self._kwargs)


class FlatMapped(st.Dynamic):
    def __init__(self, base: st.Strategy[object], function: Callable[[Any], st.Strategy[object]]) -> None:
        self._base, self.function = base, function

    def draw_from(self, source: Source) -> object:
        return source.draw(self.function(source.draw_value(self._base)))

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format_method(self._base, "flatmap", self.function)


class Deferred(st.Dynamic):
    _resolved: st.Strategy[object] | None = None

    def __init__(self, function: Callable[[], st.Strategy[object]]) -> None:
        self.function = function

    def get_base(self) -> st.Strategy[object]:
        if self._resolved is None:
            (base,) = st.check_strategies("deferred", [self.function()])
            # The simplest draws take the first alternative, and must come to an end.
            self._resolved = st.one_of(sorted(base.parts, key=must_recurse)) if isinstance(base, st.OneOf) else base
        return self._resolved

    def draw_from(self, source: Source) -> object:
        return source.draw(self._resolved or self.get_base())

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format_call("deferred", self.function)


def must_recurse(strategy: st.Strategy[object]) -> bool:
    """Report whether the simplest value of a strategy draws from a deferred one."""
    if isinstance(strategy, st.Collection) and not strategy.sizes.low:
        return False
    parts = strategy.parts[:1] if isinstance(strategy, st.OneOf) else strategy.parts
    return isinstance(strategy, Deferred) or any(map(must_recurse, parts))


class Recursive(st.Dynamic):
    # The leaves of the value that is being drawn.
    _leaf_count = 0

    def __init__(self, base: st.Strategy[object], extend: Callable[[Any], Any], low: int, high: int) -> None:
        self._base, self.function, self._low, self._high = base, extend, low, high
        self._leaf = st.Filtered(base, self._count_leaf)
        # Hypothesis nests `extend` no deeper.
        self._max_depth = high.bit_length()
        self._root = self._create_level(self._max_depth)

    def _create_level(self, depth: int) -> st.Strategy[object]:
        if depth == 0:
            return self._leaf
        return Deferred(lambda: st.OneOf((self._leaf, self._extend(self._create_level(depth - 1)))))

    def _extend(self, children: st.Strategy[object]) -> st.Strategy[object]:
        return st.check_strategies("recursive", [self.function(children)])[0]

    def _count_leaf(self, _: object) -> bool:
        self._leaf_count += 1
        return self._leaf_count <= self._high

    def get_base(self) -> st.Strategy[object]:
        return self._root

    def draw_from(self, source: Source) -> object:
        outer_count, self._leaf_count = self._leaf_count, 0
        try:
            value = source.draw_value(self._root)
            if self._leaf_count < self._low:
                raise Rejected
            return value
        finally:
            self._leaf_count = outer_count

    def format_bounds(self, formatter: Formatter) -> str:
        bounds = {"min_leaves": self._low} if self._low else {}
        bounds |= {"max_leaves": self._high, "max_depth": self._max_depth}
        return formatter.format_call("recursive", self._base, self.function, **bounds)


class Shared(st.Dynamic):
    def __init__(self, base: st.Strategy[object], key: Hashable) -> None:
        self._base, self._key = base, key

    def draw_from(self, source: Source) -> object:
        key = self if self._key is None else self._key
        if key not in state.shared_values:
            state.shared_values[key] = source.draw_value(self._base)
        return state.shared_values[key]

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format_call("shared", self._base, key=self._key)


class Data(st.Dynamic):
    def draw_from(self, source: Source) -> object:
        return source.create_data()

    def format_bounds(self, formatter: Formatter) -> str:
        return "data()"


class TestSource(st.Dynamic):
    """Gives a list of the source, from which Chef's own code draws while the test runs. Its literal is its choices."""

    def draw_from(self, source: Source) -> object:
        return [source.create_data().source]


class Runner(st.Dynamic):
    is_opaque = False

    def __init__(self, default: object) -> None:
        self._default = default

    def draw_from(self, source: Source) -> object:
        instance = state.get_runner()
        if instance is None and self._default is _NO_DEFAULT:
            st.Invalid(TypeError("runner() needs a default if the test is not a method")).raise_limit()
        return self._default if instance is None else instance

    def format_bounds(self, formatter: Formatter) -> str:
        return "runner()"


def composite(function: Callable[Concatenate[DrawFn, P], T]) -> Callable[P, st.Strategy[T]]:
    """Turn a function that takes `draw` first into one that returns a strategy for its results."""
    if isinstance(function, (classmethod, staticmethod)):
        return type(function)(composite(function.__func__))
    signature = Signature(function)
    if not signature.positional and not signature.takes_any_position:
        raise TypeError("a composite function needs a positional parameter for draw")

    def create_strategy(*args: object, **kwargs: object) -> st.Strategy[T]:
        return Composite(function, args, kwargs)

    for name in "__module__", "__name__", "__qualname__", "__doc__":
        setattr(create_strategy, name, getattr(function, name, getattr(create_strategy, name)))
    return create_strategy


def data() -> st.Strategy[DataObject]:
    """An object whose method `draw(strategy)` draws values while the test runs."""
    return Data()


def deferred(definition: Callable[[], st.Strategy[T]]) -> st.Strategy[T]:
    """The strategy that `definition` returns at the first draw. So it can contain itself."""
    st.check_callable("deferred", definition)
    return Deferred(definition)


def recursive(
    base: st.Strategy[T],
    extend: Callable[[st.Strategy[Any]], st.Strategy[Any]],
    *,
    min_leaves: int | None = None,
    max_leaves: int = 100,
) -> st.Strategy[Any]:
    """Values of `base`, and those that `extend` builds from such values, to any depth that `max_leaves` allows."""
    st.check_strategies("recursive", [base])
    st.check_callable("recursive", extend)
    st.check_type("max_leaves", max_leaves, int)
    if max_leaves < max(min_leaves or 1, 1):
        raise ValueError(f"max_leaves={max_leaves} is below {f'min_leaves={min_leaves}' if min_leaves else 1}")
    return Recursive(base, extend, min_leaves or 0, max_leaves)


def shared(base: st.Strategy[T], *, key: Hashable | None = None) -> st.Strategy[T]:
    """One value of `base` for each run. Strategies with equal keys share it."""
    return Shared(st.check_strategies("shared", [base])[0], key)


def runner(*, default: object = _NO_DEFAULT) -> st.Strategy[Any]:
    """The instance that the test is a method of, or else the default."""
    return Runner(default)

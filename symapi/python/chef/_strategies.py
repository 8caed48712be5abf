"""Strategies: checked descriptions of a set of values. The engine draws from them."""

from __future__ import annotations

import sys

from ._state import IS_STOCK, Rejected, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable
    from typing import Any, Generic, NoReturn, TypeVar

    from ._bounds import Formatter
    from ._sources import Source

    T = TypeVar("T")
    U = TypeVar("U")
    T_co = TypeVar("T_co", covariant=True)
else:
    T_co = None

    class Generic:
        __class_getitem__ = classmethod(type(list[int]))


DEFAULT_INTEGER_BITS = 128
MAX_SIZE = 2**21
_MAX_MAGNITUDE = 2**DEFAULT_INTEGER_BITS - 1
_MAX_CONSTANTS = 2**16
INFINITY = float("inf")

# Alphabets are sorted, disjoint, inclusive ranges of code points.
ALL_BUT_SURROGATES = ((0, 0xD7FF), (0xE000, 0x10FFFF))


class Sizes:
    """The bounds of a length.

    If `max_size` was left out, `high` is a default that examples and samples may raise. Until it is `fixed_high`, it
    depends on the current test.
    """

    is_string = False

    def __init__(self, low: int, high: int | None, default: int | None = None) -> None:
        _check_size("min_size", low)
        if high is not None:
            _check_size("max_size", high)
            if low > high:
                raise ValueError(f"min_size={low} is above max_size={high}")
        self.low, self.is_stated = low, high is not None
        self.fixed_high = max(low, default) if high is None and default is not None else high

    @property
    def high(self) -> int:
        if self.fixed_high is None:
            return min(state.sizes.compute_max_size(self.low, self.is_string), MAX_SIZE)
        return self.fixed_high


class Strategy(Generic[T_co]):
    """A set of values for an argument. `a | b` is `one_of(a, b)`."""

    parts: tuple[Strategy[object], ...] = ()
    # The engine keeps a plan here, with the default sizes that it was compiled for and its label.
    compiled: tuple[object, Any, int] = (None, None, 0)

    def __or__(self, other: Strategy[U]) -> Strategy[T_co | U]:
        return one_of(self, other)

    def __repr__(self) -> str:
        from ._bounds import describe_bounds
        from ._literals import Writer

        return describe_bounds(self, Writer({}), fills_sizes=False)

    @property
    def is_empty(self) -> bool:
        """Whether it is known to have no values."""
        return False

    def map(self, pack: Callable[[T_co], U]) -> Strategy[U]:
        """The results of a function on these values."""
        check_callable("map", pack)
        return self if self.is_empty else Mapped(self, pack)  # type: ignore[return-value]

    def filter(self, condition: Callable[[T_co], object]) -> Strategy[T_co]:
        """The values for which a function is true. Chef solves for them, as for a call of `assume`."""
        check_callable("filter", condition)
        return self if self.is_empty else Filtered(self, condition)

    def flatmap(self, expand: Callable[[T_co], Strategy[U]]) -> Strategy[U]:
        """The values of the strategies that a function returns for these values."""
        from ._dynamic import FlatMapped

        check_callable("flatmap", expand)
        return FlatMapped(self, expand)

    def example(self) -> T_co:
        """Return a random value."""
        from ._examples import draw_example

        return draw_example(self, sys._getframe(1))

    def validate(self) -> None:
        """Raise the error of an invalid strategy among the parts, if there is one."""
        for part in self.parts:
            part.validate()


class Booleans(Strategy[bool]):
    pass


class Integers(Strategy[int]):
    def __init__(self, low: int, high: int) -> None:
        self.low, self.high = low, high


class Floats(Strategy[float]):
    def __init__(self, low: float, high: float, nan: bool) -> None:
        self.low, self.high, self.nan = low, high, nan


class Binary(Strategy[bytes]):
    def __init__(self, sizes: Sizes) -> None:
        self.sizes, sizes.is_string = sizes, True


class Text(Strategy[str]):
    def __init__(self, sizes: Sizes, alphabet: tuple[tuple[int, int], ...]) -> None:
        self.sizes, self.alphabet, sizes.is_string = sizes, alphabet, True


class Sampled(Strategy["Any"]):
    def __init__(self, values: tuple[object, ...]) -> None:
        self.values = values


class OneOf(Strategy["Any"]):
    def __init__(self, parts: tuple[Strategy[object], ...]) -> None:
        self.parts = parts


class Tuples(Strategy["Any"]):
    def __init__(self, parts: tuple[Strategy[object], ...]) -> None:
        self.parts = parts


class Collection(Strategy["Any"]):
    """A list, tuple, set, frozenset or dict. Each of a list's `keys` is a function that differs on all its elements."""

    def __init__(
        self, kind: type, element: Strategy[object], sizes: Sizes, keys: tuple[Callable[[Any], Hashable], ...] = ()
    ) -> None:
        self.kind, self.parts, self.sizes, self.keys = kind, (element,), sizes, keys
        self.is_unique = bool(keys) or kind not in (list, tuple)

    def get_max_length(self) -> int:
        """Return `max_size`, or less if there are too few distinct elements."""
        (element,) = self.parts
        if element.is_empty:
            return self.sizes.low
        count = _count_values(element.parts[0] if self.kind is dict else element) if self.is_unique else None
        return self.sizes.high if count is None else max(self.sizes.low, min(self.sizes.high, count))

    def collect(self, elements: list[Any], assume_canonical: Callable[[bool], bool]) -> object:
        """Return the collection of some elements, without duplicates. Other draws give that value with none."""
        if not self.is_unique:
            return self.kind(elements)
        if self.kind is list:
            return self._check_length(self._remove_duplicates(elements, assume_canonical))
        result: Any = {} if self.kind is dict else set()
        for element in elements:
            length = len(result)
            result.update((element,))
            assume_canonical(len(result) > length)
        return self._check_length(frozenset(result) if self.kind is frozenset else result)

    def _remove_duplicates(self, elements: list[Any], assume_canonical: Callable[[bool], bool]) -> list[Any]:
        result: list[Any] = []
        seen: set[tuple[int, Hashable]] = set()
        for element in elements:
            keys = [(index, key(element)) for index, key in enumerate(self.keys)]
            if assume_canonical(seen.isdisjoint(keys)):
                seen.update(keys)
                result.append(element)
        return result

    def _check_length(self, collection: Any) -> object:
        if len(collection) < self.sizes.low:
            raise Rejected
        return collection


class Builds(Strategy["Any"]):
    """A call of `target`, whose last parts are passed by `keywords`."""

    def __init__(
        self, target: Callable[..., object], parts: tuple[Strategy[object], ...], keywords: tuple[str, ...]
    ) -> None:
        self.target, self.parts, self.keywords = target, parts, keywords


class Wrapper(Strategy["Any"]):
    """Makes the draws of its one part, and no others."""


class Mapped(Wrapper):
    """`inverse` returns an argument that gives a value, or raises. With it, examples can seed the search."""

    def __init__(
        self, base: Strategy[Any], function: Callable[[Any], object], inverse: Callable[[Any], object] | None = None
    ) -> None:
        self.parts, self.function, self.inverse = (base,), function, inverse


class Filtered(Wrapper):
    def __init__(self, base: Strategy[Any], function: Callable[[Any], object]) -> None:
        self.parts, self.function = (base,), function

    def check_value(self, value: T) -> T:
        if not self.function(value):
            raise Rejected
        return value


class Named(Wrapper):
    """Has its own text in a verdict. `format_bounds` gets the base, whose sizes may have grown, and must state every
    bound that Chef has chosen."""

    def __init__(self, base: Strategy[Any], format_bounds: Callable[[Formatter, Strategy[object]], str]) -> None:
        self.parts, self.format_bounds = (base,), format_bounds


class Lazy(Wrapper):
    """Creates its part when that is first needed. It cannot contain itself, as `deferred` can."""

    def __init__(self, create: Callable[[], Strategy[object]]) -> None:
        self._create = create

    @property
    def parts(self) -> tuple[Strategy[object], ...]:  # type: ignore[override]
        if "parts" not in vars(self):
            try:
                vars(self)["parts"] = (self._create(),)
            except (TypeError, ValueError) as error:
                vars(self)["parts"] = (Invalid(error),)
        return vars(self)["parts"]  # type: ignore[no-any-return]


class Dynamic(Strategy["Any"]):
    """Draws in Python code, so it has no parts. The sizes of what it draws do not grow."""

    # The user's function that decides its draws, if it has one.
    function: Callable[..., Any]
    # Whether it makes draws that its text in a verdict does not show.
    is_opaque = True

    def draw_from(self, source: Source) -> object:
        raise NotImplementedError

    def format_bounds(self, formatter: Formatter) -> str:
        raise NotImplementedError

    def get_base(self) -> Strategy[object] | None:
        """Return the strategy whose draws and values it has, if there is one."""
        return None


class Nothing(Dynamic):
    is_opaque = False
    is_empty = True

    def draw_from(self, source: Source) -> NoReturn:
        raise Rejected

    def format_bounds(self, formatter: Formatter) -> str:
        return "nothing()"


class Invalid(Dynamic):
    """Stands for a strategy that Chef cannot create. Only the tests that use it get the error."""

    def __init__(self, error: Exception) -> None:
        self._error = error

    def validate(self) -> NoReturn:
        raise self._error.with_traceback(None)

    def draw_from(self, source: Source) -> NoReturn:
        self.raise_limit()

    def raise_limit(self) -> NoReturn:
        """Raise the error in a run. It is no finding, as Hypothesis may accept the strategy."""
        if not IS_STOCK:
            import _chef

            _chef.report_limit("a strategy that Chef cannot create")
        self.validate()

    def format_bounds(self, formatter: Formatter) -> str:
        return "<invalid>"


def nothing() -> Strategy[NoReturn]:
    """No value at all. A run that draws from it is rejected."""
    return Nothing()


def booleans() -> Strategy[bool]:
    """False or True."""
    return Booleans()


def integers(min_value: int | None = None, max_value: int | None = None) -> Strategy[int]:
    """Integers within inclusive bounds. A bound that is left out allows 16 bytes of magnitude."""
    low = None if min_value is None else _convert_integer("min_value", min_value)
    high = None if max_value is None else _convert_integer("max_value", max_value)
    if low is None:
        low = min(high or 0, 0) - _MAX_MAGNITUDE
    if high is None:
        high = max(low, 0) + _MAX_MAGNITUDE
    if low > high:
        raise ValueError(f"min_value={low} is above max_value={high}")
    return Integers(low, high)


def binary(*, min_size: int = 0, max_size: int | None = None) -> Strategy[bytes]:
    """Byte strings, by default of up to 16 bytes."""
    return Binary(Sizes(min_size, max_size))


def just(value: T) -> Strategy[T]:
    """This value alone. It is not copied."""
    return Sampled((value,))


def none() -> Strategy[None]:
    """None alone."""
    return just(None)


def sampled_from(elements: Iterable[T]) -> Strategy[T]:
    """One element of a sequence, one member of an enum, or any combination of a Flag's. Earlier ones are simpler."""
    check_ordered("sampled_from", elements)
    if isinstance(elements, range) and elements[_MAX_CONSTANTS:]:
        indices = Integers(0, elements.index(elements[-1]))
        indexed = Mapped(indices, elements.__getitem__, elements.index)
        return Named(indexed, lambda formatter, _: formatter.format_call("sampled_from", elements))
    if isinstance(elements, type) and "enum" in sys.modules and issubclass(elements, sys.modules["enum"].Flag):
        return _combine_flags(elements)
    values = tuple(elements if hasattr(elements, "__len__") else _take_first(elements, _MAX_CONSTANTS + 1))
    if len(values) > _MAX_CONSTANTS:
        raise ValueError("sampled_from takes at most 65,536 elements; build the value from integers() instead")
    if not values:
        raise ValueError("sampled_from needs at least one element")
    return Sampled(values)


def _take_first(elements: Iterable[T], count: int) -> list[T]:
    return [element for _, element in zip(range(count), elements, strict=False)]


def _combine_flags(flag: Any) -> Strategy[Any]:
    members = tuple(dict.fromkeys(flag.__members__.values()))

    def combine(selection: tuple[bool, ...]) -> object:
        result = flag(0)
        for member, is_selected in zip(members, selection, strict=True):
            if is_selected:
                result |= member
        return result

    selections = Tuples((Booleans(),) * len(members))
    combined = Mapped(selections, combine, lambda value: tuple(member in flag(value) for member in members))
    return Named(combined, lambda formatter, _: formatter.format_call("sampled_from", flag))


def one_of(*strategies: Strategy[T] | Iterable[Strategy[T]]) -> Strategy[T]:
    """A value from any of the strategies, given one by one or as a list. Earlier ones count as simpler."""
    listed = strategies[0] if len(strategies) == 1 and hasattr(strategies[0], "__iter__") else strategies
    parts: list[Strategy[object]] = []
    for strategy in check_strategies("one_of", listed):
        parts += strategy.parts if isinstance(strategy, OneOf) else [] if strategy.is_empty else [strategy]
    return OneOf(tuple(parts)) if parts else Nothing()


def tuples(*strategies: Strategy[Any]) -> Strategy[tuple[Any, ...]]:
    """Tuples with one value from each strategy."""
    return Tuples(check_strategies("tuples", strategies))


def lists(
    elements: Strategy[T],
    *,
    min_size: int = 0,
    max_size: int | None = None,
    unique_by: Callable[[T], Hashable] | tuple[Callable[[T], Hashable], ...] | None = None,
    unique: bool = False,
) -> Strategy[list[T]]:
    """Lists, by default of up to 16 elements. No two have an equal result of a function in `unique_by`."""
    check_strategies("lists", [elements])
    keys = () if unique_by is None else unique_by if isinstance(unique_by, tuple) else (unique_by,)
    for key in keys:
        check_callable("unique_by", key)
    if unique and keys:
        raise ValueError("unique=True cannot go with unique_by")
    return Collection(list, elements, Sizes(min_size, max_size), (_get_itself,) if unique else keys)


def _get_itself(value: T) -> T:
    return value


def dictionaries(
    keys: Strategy[T], values: Strategy[U], *, dict_class: type = dict, min_size: int = 0, max_size: int | None = None
) -> Strategy[dict[T, U]]:
    """Dicts, by default of up to 16 items."""
    item = Tuples(check_strategies("dictionaries", [keys, values]))
    check_hashable("a dict's keys", keys)
    plain = Collection(dict, item, Sizes(min_size, max_size))
    return plain if dict_class is dict else Mapped(plain, lambda items: dict_class(list(items.items())), dict)


def _count_values(strategy: Strategy[object]) -> int | None:
    """Return a number that the strategy's distinct values do not exceed, or None."""
    match strategy:
        case Booleans():
            return 2
        case Integers():
            return strategy.high - strategy.low + 1
        case Sampled():
            return len(strategy.values)
        case Filtered() | Named():
            return _count_values(strategy.parts[0])
        case OneOf():
            counts = [count for count in map(_count_values, strategy.parts) if count is not None]
            return sum(counts) if len(counts) == len(strategy.parts) else None
    return None


def check_strategies(caller: str, candidates: Iterable[object]) -> tuple[Strategy[object], ...]:
    """Return the candidates, which must all be strategies."""
    strategies = []
    for candidate in candidates:
        if not isinstance(candidate, Strategy):
            hint = f": call it, as in chef.{getattr(candidate, '__name__', '')}()" if is_constructor(candidate) else ""
            raise TypeError(f"{caller} needs a strategy such as chef.text(), not {candidate!r:.60}{hint}")
        strategies.append(candidate)
    return tuple(strategies)


def is_constructor(value: object) -> bool:
    """Report whether this is a function such as `chef.text` itself."""
    package, _, module = str(getattr(value, "__module__", None)).partition(".")
    return package == "chef" and module.startswith("_") and not isinstance(value, Strategy)


def check_callable(caller: str, value: object) -> None:
    if not callable(value):
        raise TypeError(f"{caller} needs something to call, not {type(value).__name__}")


def check_ordered(caller: str, elements: object) -> None:
    if isinstance(elements, (set, frozenset)) or not (
        hasattr(elements, "__iter__") or hasattr(elements, "__getitem__")
    ):
        raise TypeError(f"{caller} needs an ordered collection or an enum, not {type(elements).__name__}")


def check_hashable(role: str, strategy: Strategy[object]) -> None:
    """Refuse a strategy that is known to give an unhashable value."""
    kinds: list[object] = []
    if isinstance(strategy, Collection):
        kinds = [strategy.kind]
    elif isinstance(strategy, Sampled):
        kinds = [type(value) for value in strategy.values]
    elif isinstance(strategy, Builds):
        kinds = [strategy.target]
    for kind in kinds:
        if isinstance(kind, type) and getattr(kind, "__hash__", None) is None:
            raise TypeError(f"{role} must be hashable, and {kind.__name__} is not")
    if not isinstance(strategy, (Builds, Wrapper)):
        for part in strategy.parts:
            check_hashable(role, part)


def check_type(name: str, value: object, *kinds: type) -> None:
    if not isinstance(value, kinds):
        raise TypeError(f"{name} must be of type {kinds[0].__name__}, not {type(value).__name__}")


def _check_size(name: str, size: int) -> None:
    check_type(name, size, int)
    if size < 0:
        raise ValueError(f"{name}={size} is negative")
    if size > MAX_SIZE:
        raise ValueError(f"{name}={size} is above the limit of {MAX_SIZE:,}")


def _convert_integer(name: str, bound: Any) -> int:
    if type(bound) is int:
        return bound
    if not hasattr(bound, "__int__") or bound in (INFINITY, -INFINITY) or int(bound) != bound:
        raise TypeError(f"{name} must be an integer, not {bound!r:.60}")
    return int(bound)

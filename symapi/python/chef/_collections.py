"""Strategies for collections that are derived from lists and tuples."""

from __future__ import annotations

from . import _strategies as st

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any, TypeVar

    from ._bounds import Formatter

    T = TypeVar("T")


def sets(elements: st.Strategy[T], *, min_size: int = 0, max_size: int | None = None) -> st.Strategy[set[T]]:
    """Sets, by default of up to 16 elements."""
    return _create_sets(set, elements, st.Sizes(min_size, max_size))


def frozensets(
    elements: st.Strategy[T], *, min_size: int = 0, max_size: int | None = None
) -> st.Strategy[frozenset[T]]:
    """Frozen sets, by default of up to 16 elements."""
    return _create_sets(frozenset, elements, st.Sizes(min_size, max_size))


def _create_sets(kind: type, elements: st.Strategy[object], sizes: st.Sizes) -> st.Strategy[Any]:
    st.check_hashable("a set's elements", *st.check_strategies(f"{kind.__name__}s", [elements]))
    return st.Collection(kind, elements, sizes)


def iterables(elements: st.Strategy[T], **options: Any) -> st.Strategy[Iterator[T]]:
    """Iterators over the values of `lists`, whose options it takes."""
    return st.Mapped(st.lists(elements, **options), iter)


def fixed_dictionaries(
    mapping: dict[T, st.Strategy[Any]], *, optional: dict[T, st.Strategy[Any]] | None = None
) -> st.Strategy[dict[T, Any]]:
    """Dicts of the type of `mapping`, with each of its keys and any of those of `optional`, in any order."""
    optional = {} if optional is None else optional
    st.check_type("mapping", mapping, dict)
    st.check_type("optional", optional, dict)
    for key in optional:
        if key in mapping:
            raise ValueError(f"the key {key!r} is both in mapping and in optional")
    kind, keys, required_count = type(mapping), [*mapping, *optional], len(mapping)
    # Each value is in a tuple, which is empty if its key is left out.
    parts: list[st.Strategy[object]] = [st.tuples(value) for value in mapping.values()]
    parts += [st.OneOf((st.tuples(), st.tuples(value))) for value in optional.values()]

    def build_dict(drawn: tuple[tuple[tuple[Any, ...], ...], list[int]]) -> object:
        (values, order), result = drawn, kind()
        for index in order:
            if values[index]:
                result[keys[index]] = values[index][0]
        return result

    def split_dict(value: dict[T, object]) -> object:
        order = [keys.index(key) for key in [*value, *(key for key in keys if key not in value)]]
        return tuple((value[key],) if key in value else () for key in keys), order

    def format_bounds(formatter: Formatter, base: st.Strategy[object]) -> str:
        tuples = base.parts[0].parts[0].parts
        values = [(part if i < required_count else part.parts[1]).parts[0] for i, part in enumerate(tuples)]
        items = [f"{formatter.format(key)}: {formatter.format(value)}" for key, value in zip(keys, values, strict=True)]
        required, others = ", ".join(items[:required_count]), ", ".join(items[required_count:])
        return f"fixed_dictionaries({{{required}}}" + (f", optional={{{others}}})" if others else ")")

    pairs = st.Tuples((st.Tuples(tuple(parts)), permutations(range(len(keys)))))
    return st.Named(st.Mapped(pairs, build_dict, split_dict), format_bounds)


def permutations(values: Sequence[T]) -> st.Strategy[list[T]]:
    """Lists of these values in any order. The given order is the simplest."""
    st.check_ordered("permutations", values)
    elements = list(values)

    def arrange(indices: tuple[int, ...]) -> list[T]:
        remaining = elements.copy()
        return [remaining.pop(index) for index in indices]

    def find_indices(permutation: list[T]) -> tuple[int, ...]:
        remaining, indices = elements.copy(), []
        for element in permutation:
            indices.append(remaining.index(element))
            del remaining[indices[-1]]
        return tuple(indices)

    indices = st.Tuples(tuple(st.Integers(0, high) for high in reversed(range(len(elements)))))
    return st.Named(
        st.Mapped(indices, arrange, find_indices), lambda formatter, _: formatter.format_call("permutations", elements)
    )

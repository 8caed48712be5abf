"""Strategies to compare with real Hypothesis. Each value needs a literal in this module, and a repr with no address."""

import collections
import dataclasses
import enum

from hypothesis import strategies as st
from leaf_rows import *  # noqa: F403
from leaf_rows import LARGE_LEAVES, SMALL_LEAVES


class Color(enum.Enum):
    RED = 1
    GREEN = 2


class Access(enum.Flag):
    READ = 1
    WRITE_AND_RUN = 6


@dataclasses.dataclass
class Switch:
    is_on: bool
    color: Color = Color.RED


@st.composite
def ordered_pairs(draw, high):
    first = draw(st.integers(-high, high))
    return first, draw(st.integers(first, high))


@st.composite
def sized_values(draw):
    size = draw(st.integers(0, 2))
    return draw(st.lists(st.none(), min_size=size, max_size=2)), draw(st.text("a", max_size=size))


def is_tree(value):
    return type(value) is int or (type(value) is tuple and len(value) == 2 and all(map(is_tree, value)))


bits = st.integers(0, 1)
shared_bit = st.shared(bits)
trees = st.deferred(lambda: st.tuples(trees, trees) | st.integers())

# Chef must give every value that Hypothesis does, and no other.
SMALL = SMALL_LEAVES | {
    "integers": st.integers(-2.0, 2),
    "text": st.text("aé", max_size=2),
    "map": st.integers(0, 4).map(lambda number: number // 2).map(str),
    "filter": st.integers(0, 20).filter(lambda number: number % 7 == 3),
    "flatmap": st.integers(0, 2).flatmap(lambda size: st.lists(st.booleans(), min_size=size, max_size=size)),
    "one_of": st.one_of(st.none(), st.nothing(), st.booleans() | st.just("a")),
    "symbolic_bounds": ordered_pairs(2),
    "symbolic_bounds_past_64_bits": bits.flatmap(lambda bit: st.integers(2**70 + bit, 2**70 + 2 + bit)),
    "symbolic_sizes": sized_values(),
    "empty_lists": st.lists(st.nothing()),
    "unique": st.lists(st.integers(0, 2), unique=True),
    "unique_by": st.lists(st.tuples(bits, bits), max_size=3, unique_by=(lambda pair: pair[0], lambda pair: pair[1])),
    "unique_constants": st.lists(st.sampled_from("abc"), min_size=2, unique=True),
    "sets": st.sets(st.integers(0, 2), min_size=1),
    "frozensets": st.frozensets(st.sampled_from([1, 2.5])),
    "iterables": st.iterables(bits, max_size=2).map(list),
    "dictionaries": st.dictionaries(bits, st.booleans(), dict_class=collections.OrderedDict, min_size=1),
    "fixed_dictionaries": st.fixed_dictionaries({"a": bits, "b": st.none()}, optional={"c": st.none()}),
    "permutations": st.permutations("abc"),
    "flags": st.sampled_from(Access),
    "builds": st.builds(Switch),
    "builds_with_ellipsis": st.builds(Switch, st.just(True), color=...),
    "deferred": st.deferred(lambda: bits),
    "recursive_depth": st.recursive(st.none(), st.tuples, max_leaves=4),
    "recursive_leaves": st.recursive(st.none(), lambda inner: st.tuples(inner, inner), min_leaves=2, max_leaves=3),
    "shared": st.tuples(shared_bit, shared_bit, st.shared(bits, key="k"), st.shared(bits, key="k")),
    "runner": st.runner(default=3),
}

# Hypothesis must be able to draw each value that Chef gives for random inputs. It finds the draws itself if a row is
# a strategy alone. Where it cannot, the row is a pair with a function that accepts exactly the strategy's values.
LARGE = LARGE_LEAVES | {
    "integers": st.integers(),
    "integers_with_one_bound": st.integers(min_value=-5) | st.integers(max_value=-(2**80)),
    "floats": st.floats(),
    "text": st.text(min_size=2),
    "binary": st.binary(),
    "lists": st.lists(st.integers(0, 99), unique=True),
    "filter": st.text().filter(lambda text: len(text) % 2),
    "permutations": st.permutations(range(9)),
    "long_range": st.sampled_from(range(5, 10**6, 3)),
    "deferred": (trees, is_tree),
    "recursive": st.recursive(st.booleans(), lambda inner: st.lists(inner, max_size=3), max_leaves=9),
    "symbolic_bounds": (ordered_pairs(10**12), lambda pair: -(10**12) <= pair[0] <= pair[1] <= 10**12),
    "sets": (st.sets(st.integers(), min_size=2), lambda value: type(value) is set and len(value) >= 2),
}

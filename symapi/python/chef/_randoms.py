"""Strategies for random number generators."""

from __future__ import annotations

import random
from typing import Any

from . import _strategies as st
from ._leaves import name_strategy, note_call
from ._sources import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._bounds import Formatter

_SEED_COUNT = 2**16
_UNIT_INTERVAL = st.Floats(0.0, 1 - 2**-53, False)


class _Seeds(st.Dynamic):
    """Draws a seed as an index, which is concrete: the solver could not invert a generator."""

    is_opaque = False

    def draw_from(self, source: Source) -> object:
        return source.draw_value(st.Sampled(range(_SEED_COUNT)))  # type: ignore[arg-type]

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format(st.Integers(0, _SEED_COUNT - 1))


class DrawnRandom(random.Random):
    """Draws each number. Its state is a node in a tree of calls, so that restoring it repeats the results."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._seeded_nodes: dict[object, dict[object, Any]] = {}
        self._node: dict[object, Any] = {}
        self.gauss_next = None

    def __repr__(self) -> str:
        return "HypothesisRandom(generated data)"

    def __copy__(self) -> DrawnRandom:
        copy = DrawnRandom(self._source)
        vars(copy).update(vars(self))
        return copy

    def seed(self, a: Any = None, version: int = 2) -> None:
        self._node, self.gauss_next = self._seeded_nodes.setdefault(bytes(a) if type(a) is bytearray else a, {}), None

    def getstate(self) -> tuple[Any, ...]:
        return self._node, self.gauss_next

    def setstate(self, state: tuple[Any, ...]) -> None:
        self._node, self.gauss_next = state

    def random(self) -> float:
        return float(self._draw_result(_UNIT_INTERVAL, "random"))

    def getrandbits(self, k: int, /) -> int:
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        return int(self._draw_result(st.Integers(0, 2**k - 1), "getrandbits", k))

    def _randbelow(self, n: int) -> int:
        return int(self._draw_result(st.Integers(0, n - 1), "randrange", n))

    def _draw_result(self, strategy: st.Strategy[object], name: str, *args: int) -> Any:
        if (name, args) not in self._node:
            self._node[name, args] = self._source.draw(strategy), {}
        result, self._node = self._node[name, args]
        note_call(f"Random.{name}", args, {}, result)
        return result


class _Randoms(st.Dynamic):
    def draw_from(self, source: Source) -> DrawnRandom:
        source.create_data()  # The test's own draws are then part of the input.
        return DrawnRandom(source)

    def format_bounds(self, formatter: Formatter) -> str:
        return "randoms()"


class RandomSeeder:
    """The value of `random_module`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def __repr__(self) -> str:
        return f"RandomSeeder({self.seed})"


class _ModuleSeeds(_Seeds):
    def draw_from(self, source: Source) -> RandomSeeder:
        seeder = RandomSeeder(source.draw_value(_Seeds()))
        random.seed(seeder.seed)
        note_call("random.seed", (seeder.seed,), {}, None)
        return seeder


def randoms(*, note_method_calls: bool = False, use_true_random: bool = False) -> st.Strategy[random.Random]:
    """Generators whose results are drawn, and listed in a finding. With `use_true_random`, only the seed is drawn."""
    if use_true_random:
        return name_strategy(st.Mapped(_Seeds(), random.Random), "randoms", seeds=_Seeds())
    return _Randoms()


def random_module() -> st.Strategy[RandomSeeder]:
    """Seeds the `random` module."""
    return name_strategy(_ModuleSeeds(), "random_module", seeds=_Seeds())

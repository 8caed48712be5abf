"""Draws values at random, with no engine: `example` and `find`."""

from __future__ import annotations

import opcode
import random
import struct
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from . import _strategies as st
from ._encoding import has_value
from ._sources import ChoiceSource, ReplaySource
from ._state import Rejected, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

_MAX_ATTEMPTS = 2000
_MEAN_EXTRA_LENGTH = 4


class NoExampleError(Exception):
    """No attempt gave a value."""


class RandomSource(ChoiceSource):
    def __init__(self, generator: random.Random) -> None:
        self.choices: list[object] = []
        self._random = generator

    def choose_length(self, collection: st.Collection) -> int:
        length = self._draw_length(collection.sizes.low, collection.get_max_length())
        self.choices.append(length)
        return length

    def choose_value(self, strategy: st.Strategy[object]) -> Any:
        value = self._draw_leaf(strategy)
        if not has_value(strategy, value):
            raise Rejected
        self.choices.append(value)
        return value

    def _draw_length(self, low: int, high: int) -> int:
        return low + int(self._random.expovariate(1 / _MEAN_EXTRA_LENGTH)) % (high - low + 1)

    def _draw_integer(self, low: int, high: int) -> int:
        """Prefer the values near zero, so that each magnitude is about as likely as another."""
        origin, radius = min(max(low, 0), high), 1 << self._random.choice((4, 8, 16, (high - low).bit_length()))
        return self._random.randint(max(low, origin - radius), min(high, origin + radius))

    def _draw_leaf(self, strategy: st.Strategy[object]) -> object:
        match strategy:
            case st.Integers():
                return self._draw_integer(strategy.low, strategy.high)
            case st.Floats():
                (value,) = struct.unpack("d", self._random.randbytes(8))
                if value != value or not strategy.low <= value <= strategy.high or self._random.random() < 0.5:
                    low, high = (max(-1e6, min(bound, 1e6)) for bound in (strategy.low, strategy.high))
                    value = min(max(self._random.uniform(low, high), strategy.low), strategy.high)
                return value
            case st.Binary():
                return self._random.randbytes(self._draw_length(strategy.sizes.low, strategy.sizes.high))
            case st.Text():
                length = self._draw_length(strategy.sizes.low, strategy.sizes.high) if strategy.alphabet else 0
                return "".join(chr(self._draw_integer(*self._random.choice(strategy.alphabet))) for _ in range(length))
        return self._random.random() < 0.5


def draw_example(strategy: st.Strategy[T], caller: FrameType) -> T:
    """A call that only fills Hypothesis's caches discards its result. It gets a seed, as a proof needs one."""
    opnames = (opcode.opname[code] for code in caller.f_code.co_code[caller.f_lasti + 2 :: 2])
    is_discarded = next(name for name in opnames if name != "CACHE") == "POP_TOP"
    return _search(strategy, lambda _: True, random.Random(0 if is_discarded else None))[0]


def find_example(strategy: st.Strategy[T], condition: Callable[[T], object], generator: random.Random | None) -> T:
    """Return a value for which the condition holds, and for which it holds after no single reduction of its choices."""
    value, choices = _search(strategy, condition, generator or random.Random(0))
    for _ in range(_MAX_ATTEMPTS):
        for candidate in _list_reductions(choices):
            if found := _try_drawing(strategy, ReplaySource(*candidate), condition):
                value, choices = found[0], candidate
                break
        else:
            break
    return value


def _search(
    strategy: st.Strategy[T], condition: Callable[[T], object], generator: random.Random
) -> tuple[T, list[Any]]:
    strategy.validate()
    for _ in range(_MAX_ATTEMPTS):
        source = RandomSource(generator)
        if found := _try_drawing(strategy, source, condition):
            return found[0], source.choices
    raise NoExampleError(f"{_MAX_ATTEMPTS} attempts gave no value of {strategy!r}")


def _try_drawing(strategy: st.Strategy[T], source: ChoiceSource, condition: Callable[[T], object]) -> list[T]:
    """Return a list of the value if it meets the condition. It leaves the state of a running test as it was."""
    outer = state.draw_count, state.shared_values
    state.draw_count, state.shared_values = 0, {}
    try:
        value = source.draw_value(strategy)
        return [value] if condition(value) else []
    except Rejected:
        return []
    finally:
        state.draw_count, state.shared_values = outer


def _list_reductions(choices: list[Any]) -> Iterator[list[Any]]:
    for index, choice in enumerate(choices):
        before, after = choices[:index], choices[index + 1 :]
        for smaller in _list_smaller_values(choice):
            yield [*before, smaller, *after]
        if type(choice) is int and choice > 0:  # It may be the length of a list.
            yield from ([*before, choice - 1, *after[:i], *after[i + 1 :]] for i in range(len(after)))


def _list_smaller_values(value: Any) -> Iterator[object]:
    if type(value) in (str, bytes):
        simplest = "0" if isinstance(value, str) else b"\0"
        yield from (value[:i] + value[i + 1 :] for i in range(len(value)))
        yield from (value[:i] + simplest + value[i + 1 :] for i in range(len(value)) if value[i : i + 1] != simplest)
    elif type(value) is int:
        sign = -1 if value < 0 else 1
        yield from [-value] * (value < 0)
        yield from (value - sign * (abs(value) >> shift) for shift in range(abs(value).bit_length()))
    elif value:
        yield type(value)()
        if isinstance(value, float) and abs(value) < 2**53:
            yield from map(float, [int(value)] if value % 1 else _list_smaller_values(int(value)))  # type: ignore[arg-type]

"""Finds the draws that give a value: the inverse of _plans.py and of the driver's draw.c."""

from __future__ import annotations

from . import _plans as plans
from . import _strategies as st
from ._literals import Call, Writer
from ._signatures import Signature
from ._state import MAX_DRAW_DEPTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any


class OutOfBoundsError(Exception):
    """The strategy cannot give the value. The message says why."""


def has_value(strategy: st.Strategy[object], value: object) -> bool:
    """Report whether a strategy with no parts gives a value, if its size grows as far as it may."""
    try:
        Encoder(Writer({})).add(strategy, value)
    except OutOfBoundsError:
        return False
    return True


class Encoder:
    """Collects the draws of some values.

    A draw is the offset of an integer from its lower bound, or a string with its sizes.
    `overflows` lists each `max_size` that was left out and is too low, with the length that it needs.
    """

    def __init__(self, writer: Writer, depth: int = 0) -> None:
        self.draws: list[int | tuple[str | bytes, st.Sizes]] = []
        self.overflows: list[tuple[st.Sizes, int]] = []
        self._writer, self._depth = writer, depth

    def format_draws(self) -> list[dict[str, object]]:
        """Return the draws as the reply to `encode` has them."""
        return [{"value": str(draw)} if isinstance(draw, int) else _format_string(*draw) for draw in self.draws]

    def add_all(self, strategies: Iterable[st.Strategy[object]], values: Iterable[object]) -> None:
        for strategy, value in zip(strategies, values, strict=True):
            self.add(strategy, value)

    def add(self, strategy: st.Strategy[object], value: Any) -> None:
        kind = type(value)
        match strategy:
            case st.Booleans() if kind is bool:
                self.draws.append(int(value))
            case st.Integers() if kind is int:
                self._add_integer(strategy, value)
            case st.Floats() if kind is float:
                self._add_float(strategy, value)
            case st.Binary() if kind is bytes:
                self._check_length(strategy.sizes, len(value))
                self.draws += [(value, strategy.sizes)] if strategy.sizes.high else []
            case st.Text() if kind is str:
                self._add_text(strategy, value)
            case st.Sampled():
                self._add_index(self._find_constant(strategy.values, value), strategy.values)
            case st.OneOf():
                self._add_alternative(strategy.parts, value)
            case st.Tuples() if kind is tuple and len(value) == len(strategy.parts):
                self.add_all(strategy.parts, value)
            case st.Collection() if kind is strategy.kind:
                self._check_length(strategy.sizes, len(value))
                self.draws.append(len(value) - strategy.sizes.low)
                self.add_all(strategy.parts * len(value), value.items() if kind is dict else value)
            case st.Builds():
                self.add_all(strategy.parts, _recover_arguments(strategy, value))
            case st.Mapped() if strategy.inverse:
                self.add(strategy.parts[0], _invert_value(strategy.inverse, value))
            case st.Wrapper():
                # Many functions, such as sorted, leave their own results unchanged. A wrong guess is still a seed.
                self.add(strategy.parts[0], value)
            case st.Dynamic():
                self._add_dynamic(strategy, value)
            case _:
                raise OutOfBoundsError(f"its type is {kind.__name__}")

    def _add_dynamic(self, strategy: st.Dynamic, value: object) -> None:
        if base := strategy.get_base():
            self.draws += self.encode_inner(base, value).draws
        else:
            self.add_opaque(strategy, value)

    def add_opaque(self, strategy: st.Dynamic, value: object) -> None:
        """Add a value of a strategy whose draws depend on the user's code."""
        raise OutOfBoundsError("the draws that give it are unknown")

    def encode_inner(self, strategy: st.Strategy[object], value: object) -> Encoder:
        """Return a new encoder with a value that a dynamic strategy draws."""
        if self._depth >= MAX_DRAW_DEPTH:
            raise OutOfBoundsError("it is nested too deep")
        inner = type(self)(self._writer, self._depth + 1)
        inner.add(strategy, value)
        if inner.overflows:
            raise OutOfBoundsError("it is longer than a size that cannot grow")
        return inner

    def _check_length(self, sizes: st.Sizes, length: int) -> None:
        if length < sizes.low:
            raise OutOfBoundsError(f"its length is {length}, and min_size is {sizes.low}")
        if length > sizes.high and sizes.is_stated:
            raise OutOfBoundsError(f"its length is {length}, and max_size is {sizes.high}")
        if length > sizes.high:
            self.overflows.append((sizes, length))

    def _add_index(self, index: int, choices: Sequence[object]) -> None:
        if len(choices) > 1:
            self.draws.append(index)

    def _add_integer(self, strategy: st.Integers, value: int) -> None:
        classes = plans.list_integer_classes(strategy)
        for index, (kind, _, first, last) in enumerate(classes):
            if min(first, last) <= value <= max(first, last):
                self._add_index(index, classes)
                self.draws += [value - first] if kind == "integer" else _split_digits(abs(value), abs(first), abs(last))
                return
        raise OutOfBoundsError("it is not from min_value to max_value")

    def _add_float(self, strategy: st.Floats, value: float) -> None:
        rank, low, high = map(_get_float_rank, (value, strategy.low, strategy.high))
        if not (low <= rank <= high or (strategy.nan and value != value)):
            raise OutOfBoundsError("it is not from min_value to max_value")
        self.draws.append(rank + 2**63 if strategy.nan else rank - low)

    def _add_text(self, strategy: st.Text, value: str) -> None:
        self._check_length(strategy.sizes, len(value))
        points = sorted(map(ord, dict.fromkeys(value)))
        for point in points:
            if not any(low <= point <= high for low, high in strategy.alphabet):
                raise OutOfBoundsError(f"its character {chr(point)!r} is not in the alphabet")
        classes = plans.list_text_classes(strategy)
        if classes:
            self._add_index(sum(plan[-1] < max(points, default=0) for plan in classes), classes)
            self.draws.append((value, strategy.sizes))

    def _find_constant(self, constants: tuple[object, ...], value: object) -> int:
        """Compare literals, since 1, 1.0 and True are equal, and a NaN is not equal to itself."""
        try:
            literal = self._writer.write(value)
            return next(index for index, constant in enumerate(constants) if self._writer.pin(constant) == literal)
        except (TypeError, StopIteration):
            raise OutOfBoundsError("it is none of the listed values") from None

    def _add_alternative(self, alternatives: tuple[st.Strategy[object], ...], value: object) -> None:
        """Take the first alternative that has the value, and prefer one that need not grow."""
        matches, reasons = [], []
        for index, alternative in enumerate(alternatives):
            attempt = type(self)(self._writer, self._depth)
            attempt._add_index(index, alternatives)
            try:
                attempt.add(alternative, value)
                matches.append(attempt)
            except OutOfBoundsError as error:
                reasons.append(str(error))
        if not matches:
            raise OutOfBoundsError("; ".join(dict.fromkeys(reasons)))
        best = min(matches, key=lambda match: bool(match.overflows))
        self.draws += best.draws
        self.overflows += best.overflows


def _invert_value(inverse: Callable[[Any], object], value: object) -> object:
    try:
        return inverse(value)
    except Exception:  # The value may have any type.
        raise OutOfBoundsError("the strategy has no such value") from None


def _format_string(value: str | bytes, sizes: st.Sizes) -> dict[str, object]:
    data, element_size = (value, 1) if isinstance(value, bytes) else (value.encode("utf-32-le", "surrogatepass"), 4)
    return {"elements": data.hex(), "element_size": element_size, "min": sizes.low, "max": sizes.high}


def _split_digits(magnitude: int, nearest: int, farthest: int) -> list[int]:
    """Return the draws of a "wide" plan. A digit has a lower bound while the bounds agree on all higher digits."""
    draws, base = [], 2**plans.DIGIT_BITS
    for shift in reversed(range(0, farthest.bit_length(), plans.DIGIT_BITS)):
        has_same_prefix = (nearest >> shift) // base == (farthest >> shift) // base
        draws.append((magnitude >> shift) % base - ((nearest >> shift) % base if has_same_prefix else 0))
    return draws


def _get_float_rank(value: float) -> int:
    """Number the floats in order, with 0 for 0.0 and -1 for -0.0."""
    buffer = memoryview(bytearray(8))
    buffer.cast("d")[0] = value
    bits = buffer.cast("q")[0]
    return bits if bits >= 0 else bits ^ (2**63 - 1)


def _recover_arguments(strategy: st.Builds, value: Any) -> Sequence[object]:
    """Return the arguments of a call that gives the value: those of a literal, or the attributes of an instance."""
    target, positional_count = strategy.target, len(strategy.parts) - len(strategy.keywords)
    if type(value) is bytearray and target is bytearray and len(strategy.parts) == 1:
        return [bytes(value)]
    names = [*Signature(target).positional[:positional_count], *strategy.keywords]
    if type(value) is Call and value.target == target and len(value.arguments) == len(strategy.parts):
        if value.keywords == strategy.keywords:
            return value.arguments
        given_names = Signature(target).positional[: len(value.arguments) - len(value.keywords)] + [*value.keywords]
        if len(names) == len(strategy.parts) and sorted(given_names) == sorted(names):
            return [value.arguments[given_names.index(name)] for name in names]
    if type(value) is target and len(names) == len(strategy.parts) and all(hasattr(value, name) for name in names):
        return [getattr(value, name) for name in names]
    raise OutOfBoundsError("the arguments that built it are unknown")

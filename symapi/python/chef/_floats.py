"""Strategies for floats and complex numbers. A float's *rank* is its index among those of its width, with 0 for 0.0."""

from __future__ import annotations

import math
import sys

from . import _strategies as st
from ._leaves import name_strategy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The struct codes of a float and of an integer of each width, and the bits of its fraction.
_LAYOUTS = {16: ("<e", "<h", 10), 32: ("<f", "<i", 23), 64: ("<d", "<q", 52)}


class _Format:
    """The IEEE 754 binary format of one width."""

    def __init__(self, width: int) -> None:
        import struct

        self.width, (float_code, integer_code, self._fraction_bits) = width, _LAYOUTS[width]
        self._float, self._integer = struct.Struct(float_code), struct.Struct(integer_code)
        self._double, self._double_bits = struct.Struct("<d"), struct.Struct("<q")
        self._bias = (1 << (width - self._fraction_bits - 2)) - 1
        self._magnitude_mask = (1 << (width - 1)) - 1
        self.min_normal_rank = 1 << self._fraction_bits
        self.infinity_rank = (2 * self._bias + 1) << self._fraction_bits

    def get_rank(self, value: float) -> int:
        """Return the rank of the nearest float, which is infinite if `value` is too large."""
        try:
            bits: int = self._integer.unpack(self._float.pack(value))[0]
        except OverflowError:
            return self.get_rank(value * math.inf)
        return bits if bits >= 0 else bits ^ self._magnitude_mask

    def get_exact_rank(self, name: str, value: float) -> int:
        rank = self.get_rank(value)
        if self.get_value(rank) != value:
            raise ValueError(f"{name}={value} is not a number that a float of width={self.width} holds exactly")
        return rank

    def get_value(self, rank: int) -> float:
        value: float = self._float.unpack(self._integer.pack(rank if rank >= 0 else rank ^ self._magnitude_mask))[0]
        return value

    def create_strategies(self, low: int, high: int, allows_subnormal: bool) -> list[st.Strategy[float]]:
        """Return a strategy for each class of floats with ranks from `low` to `high`."""
        classes = [(0, self.min_normal_rank - 1 if allows_subnormal else 0)]
        classes += [(self.min_normal_rank, self.infinity_rank - 1), (self.infinity_rank, self.infinity_rank)]
        strategies = []
        for first, last in classes:
            for sign, nearest, farthest in (1, low, high), (-1, ~high, ~low):
                if max(first, nearest) <= min(last, farthest):
                    strategies.append(self._create_class(sign, max(first, nearest), min(last, farthest)))
        return strategies

    def _create_class(self, sign: int, nearest: int, farthest: int) -> st.Strategy[float]:
        """The floats of one sign and class. `nearest` and `farthest` are the ranks of their magnitudes."""
        if self.width == 64 or nearest == farthest:
            bounds = sign * self.get_value(nearest), sign * self.get_value(farthest)
            return st.Floats(min(bounds), max(bounds), False)

        def decode_subnormal(rank: int) -> float:
            return rank * math.ldexp(sign, 1 - self._bias - self._fraction_bits)

        def decode_normal(rank: int) -> float:
            # The solver decides integer arithmetic exactly, and may give up on a conversion between widths.
            bits = (rank + (1023 - self._bias) * self.min_normal_rank) * 2 ** (52 - self._fraction_bits)
            magnitude: float = self._double.unpack(self._double_bits.pack(bits))[0]
            return magnitude if sign > 0 else -magnitude

        decode = decode_subnormal if nearest < self.min_normal_rank else decode_normal
        return st.Mapped(
            st.Integers(nearest, farthest), decode, lambda value: self.get_exact_rank("value", sign * value)
        )


def floats(
    min_value: float | None = None,
    max_value: float | None = None,
    *,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    allow_subnormal: bool | None = None,
    width: int = 64,
    exclude_min: bool = False,
    exclude_max: bool = False,
) -> st.Strategy[float]:
    """Floats of `width` bits within bounds, where -0.0 is below 0.0. Excluding one zero excludes both.

    By default NaN is included if there are no bounds, and an infinity if the bounds hold it.
    """
    low, high = _convert_bound("min_value", min_value, -math.inf), _convert_bound("max_value", max_value, math.inf)
    if low > high or (low == high == 0 and math.copysign(1, low) > math.copysign(1, high)):
        raise ValueError(f"min_value={low} is above max_value={high}")
    is_bounded = min_value is not None or max_value is not None
    if allow_nan and is_bounded:
        raise ValueError("allow_nan=True cannot go with min_value or max_value")
    if allow_infinity and low > -math.inf and high < math.inf:
        raise ValueError("allow_infinity=True cannot go with two finite bounds")
    if exclude_min and min_value is None or exclude_max and max_value is None:
        raise ValueError("exclude_min needs min_value, and exclude_max needs max_value")
    if width not in _LAYOUTS:
        raise ValueError(f"width={width!r} is not 16, 32 or 64")
    has_nan = not is_bounded if allow_nan is None else bool(allow_nan)
    has_infinity, has_subnormal = (flag is None or bool(flag) for flag in (allow_infinity, allow_subnormal))
    if width == 64 and has_infinity and has_subnormal and not exclude_min and not exclude_max:
        return st.Floats(low, high, has_nan)
    layout = _Format(width)
    low_rank, high_rank = layout.get_exact_rank("min_value", low), layout.get_exact_rank("max_value", high)
    if exclude_min:
        low_rank = 1 if low == 0 else low_rank + 1
    if exclude_max:
        high_rank = -2 if high == 0 else high_rank - 1
    if not has_infinity:
        low_rank, high_rank = max(low_rank, -layout.infinity_rank), min(high_rank, layout.infinity_rank - 1)
    classes = layout.create_strategies(low_rank, high_rank, has_subnormal)
    if not classes:
        raise ValueError(f"the arguments of floats() leave no value from min_value={low} to max_value={high}")
    low, high = layout.get_value(low_rank), layout.get_value(high_rank)
    if width == 64 and has_subnormal:
        return st.Floats(low, high, has_nan)
    classes += [st.Sampled((math.nan, -math.nan))] * has_nan
    return name_strategy(
        st.one_of(classes), "floats", low, high, allow_nan=has_nan, allow_subnormal=has_subnormal, width=width
    )


def _convert_bound(name: str, bound: Any, default: float) -> float:
    if bound is None:
        return default
    if not hasattr(bound, "__float__"):
        raise TypeError(f"{name} must be of type float, not {type(bound).__name__}")
    if isinstance(bound, int) and abs(bound) > sys.float_info.max or float(bound) != bound:
        raise ValueError(f"{name}={bound} is not a number that a float holds exactly")
    return float(bound)


def complex_numbers(
    *,
    min_magnitude: float = 0,
    max_magnitude: float | None = None,
    allow_infinity: bool | None = None,
    allow_nan: bool | None = None,
    allow_subnormal: bool = True,
    width: int = 128,
) -> st.Strategy[complex]:
    """Complex numbers with a magnitude within bounds. Each part is a float of half of `width` bits."""
    low, high = float(min_magnitude), math.inf if max_magnitude is None else float(max_magnitude)
    if not 0 <= low <= high or low == math.inf:
        raise ValueError(f"min_magnitude={min_magnitude} must be finite, and from 0 to max_magnitude={max_magnitude}")
    if width not in (32, 64, 128):
        raise ValueError(f"width={width!r} is not 32, 64 or 128")
    is_bounded = low > 0 or high < math.inf
    if allow_nan and is_bounded or allow_infinity and high < math.inf:
        raise ValueError("allow_nan=True cannot go with a bound, nor allow_infinity=True with max_magnitude")
    options: dict[str, Any] = {"allow_subnormal": allow_subnormal, "width": width // 2}
    options["allow_infinity"] = high == math.inf and allow_infinity is not False
    if is_bounded:
        layout = _Format(width // 2)
        least, greatest = (layout.get_value(layout.get_rank(bound)) for bound in (low, high))
        imaginary = floats(-greatest, greatest, **options)
        # The simplest draws must give a magnitude that is large enough.
        real = floats(least, greatest, **options) | imaginary if low > 0 else imaginary
        parts = st.tuples(real, imaginary).filter(lambda pair: low <= math.hypot(*pair) <= high)
    else:
        parts = st.tuples(*[floats(allow_nan=allow_nan, **options)] * 2)
    numbers = st.Mapped(parts, lambda pair: complex(*pair), lambda value: (value.real, value.imag))
    options |= {"allow_nan": not is_bounded and allow_nan is not False, "width": width}
    return name_strategy(numbers, "complex_numbers", min_magnitude=low, max_magnitude=high, **options)

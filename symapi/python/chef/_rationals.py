"""Strategies for `Decimal` and `Fraction`."""

from __future__ import annotations

import decimal
import itertools
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from . import _strategies as st
from ._leaves import check_order, mark_duplicate, name_strategy

# If `places` is left out, a decimal has up to so many more than the fewest that its bounds allow.
_EXTRA_PLACES = 20
_DEFAULT_MAX_DENOMINATOR = 2**30 - 1
_EXACT_CONTEXT = decimal.Context(decimal.MAX_PREC, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def decimals(
    min_value: float | Decimal | Fraction | str | None = None,
    max_value: float | Decimal | Fraction | str | None = None,
    *,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    places: int | None = None,
) -> st.Strategy[Decimal]:
    """Decimals within inclusive bounds. By default the four NaNs are included unless there are two bounds."""
    if places is not None and (not isinstance(places, int) or places < 0):
        raise ValueError(f"places={places!r} is not an integer of at least 0")
    low, high = _convert_bound("min_value", min_value, "-inf"), _convert_bound("max_value", max_value, "inf")
    check_order(low, high)
    if allow_infinity and low is not None and high is not None:
        raise ValueError("allow_infinity=True cannot go with two finite bounds")
    if places is None:
        min_places = next(count for count in itertools.count() if _scale_bounds(low, high, count) or count > 2000)
        counts = range(min_places, min_places + _EXTRA_PLACES + 1)
    else:
        counts = range(places, places + 1)
    scaled = [(count, coefficients) for count in counts if (coefficients := _scale_bounds(low, high, count))]
    if not scaled:
        raise ValueError(f"no decimal with {counts[-1]} places is from min_value={low} to max_value={high}")
    finite = [_create_decimals(count, coefficients, count == counts[0]) for count, coefficients in scaled]
    specials = [text for text, bound in (("inf", high), ("-inf", low)) if bound is None and allow_infinity is not False]
    has_nan = min_value is None or max_value is None if allow_nan is None else bool(allow_nan)
    specials += ["NaN", "-NaN", "sNaN", "-sNaN"] * has_nan
    # Each value is a new object, since a collection compares its elements by identity first.
    special = [st.Mapped(st.Sampled(tuple(map(str, map(Decimal, specials)))), Decimal, str)] if specials else []
    bounds = [None if bound is None else str(bound) for bound in (low, high)]
    options: dict[str, object] = {"allow_nan": has_nan, "allow_infinity": "inf" in specials or "-inf" in specials}
    options["max_places" if places is None else "places"] = counts[-1]
    options |= {"coefficient_bits": st.DEFAULT_INTEGER_BITS} if None in bounds else {}
    return name_strategy(st.one_of(*finite, *special), "decimals", *bounds, **options)


def _scale_bounds(low: Fraction | None, high: Fraction | None, scale_digits: int) -> st.Strategy[int] | None:
    """Return the integers from `low` to `high`, each times 10**`scale_digits`, or None if there is no such integer."""
    first = None if low is None else math.ceil(low * 10**scale_digits)
    last = None if high is None else math.floor(high * 10**scale_digits)
    return None if first is not None and last is not None and first > last else st.integers(first, last)


def _create_decimals(places: int, coefficients: st.Strategy[int], keeps_zeros: bool) -> st.Strategy[Decimal]:
    """The decimals with `places` digits after the point. Unless `keeps_zeros`, zeros at their end are dropped."""

    def build_decimal(coefficient: int) -> Decimal:
        exponent = -places
        while not keeps_zeros and exponent < 0 and coefficient % 10 == 0:
            mark_duplicate()
            coefficient, exponent = coefficient // 10, exponent + 1
        return Decimal(coefficient).scaleb(exponent, _EXACT_CONTEXT)

    def get_coefficient(value: Decimal) -> int:
        if value.as_tuple().exponent != -places:
            raise ValueError("it has another number of places")
        return int(value.scaleb(places, _EXACT_CONTEXT))

    return st.Mapped(coefficients, build_decimal, get_coefficient)


def fractions(
    min_value: float | Decimal | Fraction | str | None = None,
    max_value: float | Decimal | Fraction | str | None = None,
    *,
    max_denominator: int | None = None,
) -> st.Strategy[Fraction]:
    """Fractions within inclusive bounds."""
    low, high = _convert_bound("min_value", min_value, "-inf"), _convert_bound("max_value", max_value, "inf")
    check_order(low, high)
    bound_denominator = max((bound.denominator for bound in (low, high) if bound is not None), default=1)
    if max_denominator is None:
        max_denominator = max(bound_denominator, _DEFAULT_MAX_DENOMINATOR)
    st.check_type("max_denominator", max_denominator, int)
    if max_denominator < bound_denominator:
        raise ValueError(f"max_denominator={max_denominator} is below {bound_denominator}, which the bounds need")
    # A numerator is drawn as its offset from the one that is nearest to `origin`, which is within the bounds.
    origin = low if low is not None and low > 0 else high if high is not None and high < 0 else Fraction(0)
    offsets = st.integers(
        None if low is None else math.floor((low - origin) * max_denominator),
        None if high is None else math.ceil((high - origin) * max_denominator),
    )

    def get_base_numerator(denominator: int) -> int:
        magnitude = -(-abs(origin.numerator) * denominator // origin.denominator) if origin else 0
        return -magnitude if origin < 0 else magnitude

    def build_fraction(draws: tuple[int, int]) -> Fraction:
        denominator, offset = draws
        base = get_base_numerator(denominator)
        while True:
            value = Fraction(base + offset, denominator)
            if (low is None or low <= value) and (high is None or value <= high):
                return value
            mark_duplicate()
            if offset == 0:
                return origin
            offset = offset // 2 if offset > 0 else -(-offset // 2)

    def split_fraction(value: Fraction) -> tuple[int, int]:
        return value.denominator, value.numerator - get_base_numerator(value.denominator)

    values = st.Mapped(st.tuples(st.integers(1, max_denominator), offsets), build_fraction, split_fraction)
    bounds = [None if bound is None else str(bound) for bound in (low, high)]
    options = {"numerator_bits": st.DEFAULT_INTEGER_BITS} if None in bounds else {}
    return name_strategy(values, "fractions", *bounds, max_denominator=max_denominator, **options)


def _convert_bound(name: str, bound: Any, infinity: str) -> Fraction | None:
    """Return a bound's exact value, or None if it is left out or is this infinity."""
    try:
        if isinstance(bound, str) and "/" not in bound:
            bound = Decimal(bound)
        return None if bound is None or bound == Decimal(infinity) else Fraction(bound)
    except (ArithmeticError, TypeError, ValueError):
        raise ValueError(f"{name}={bound!r:.60} is not a finite number") from None

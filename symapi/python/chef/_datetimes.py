"""Strategies for dates, times and durations. Each field is one draw, so that a condition on it needs no solver call."""

from __future__ import annotations

import datetime as dt

from . import _strategies as st
from ._leaves import check_order, mark_duplicate, name_strategy
from ._state import Rejected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Fields = tuple[int, ...]
    # The inclusive bounds of each field.
    Box = tuple[tuple[int, int], ...]

# A year is drawn as its offset from this one, which is then the simplest.
_BASE_YEAR = 2000
_DATE_LIMITS = ((dt.MINYEAR - _BASE_YEAR, dt.MAXYEAR - _BASE_YEAR), (1, 12), (1, 31))
_TIME_LIMITS = ((0, 23), (0, 59), (0, 59), (0, 999_999))
_DURATION_LIMITS = ((dt.timedelta.min.days, dt.timedelta.max.days), (0, 86_399), (0, 999_999))
_FOLDS = st.Integers(0, 1)


def dates(min_value: dt.date = dt.date.min, max_value: dt.date = dt.date.max) -> st.Strategy[dt.date]:
    """Dates within inclusive bounds."""
    _check_bounds(min_value, max_value, dt.date)
    fields = _create_fields(_split_date(min_value), _split_date(max_value), _DATE_LIMITS)
    return name_strategy(st.Mapped(fields, _build_date, _split_date), "dates", min_value, max_value)


def times(
    min_value: dt.time = dt.time.min,
    max_value: dt.time = dt.time.max,
    *,
    timezones: st.Strategy[dt.tzinfo | None] | None = None,
) -> st.Strategy[dt.time]:
    """Times within inclusive, naive bounds, with either `fold`."""
    _check_bounds(min_value, max_value, dt.time)
    if min_value.tzinfo or max_value.tzinfo:
        raise ValueError("min_value and max_value of times() must have no tzinfo")
    zones = st.none() if timezones is None else timezones
    fields = _create_fields(_split_time(min_value), _split_time(max_value), _TIME_LIMITS)
    values = st.Mapped(
        st.tuples(fields, _FOLDS, zones),
        lambda parts: dt.time(*parts[0]).replace(fold=parts[1], tzinfo=parts[2]),
        lambda value: (_split_time(value), value.fold, value.tzinfo),
    )
    return name_strategy(values, "times", min_value, max_value, timezones=zones)


def datetimes(
    min_value: dt.datetime | None = None,
    max_value: dt.datetime | None = None,
    *,
    timezones: st.Strategy[dt.tzinfo | None] | None = None,
    allow_imaginary: bool = True,
) -> st.Strategy[dt.datetime]:
    """Datetimes within inclusive bounds, which are local times if they are naive, and instants if they are aware."""
    stated = [bound for bound in (min_value, max_value) if bound is not None]
    for bound in stated:
        st.check_type("each bound of datetimes()", bound, dt.datetime)
    is_aware = any(bound.utcoffset() is not None for bound in stated)
    if is_aware and any(bound.utcoffset() is None for bound in stated):
        raise ValueError("min_value and max_value must be both naive or both aware")
    low, high = _convert_to_utc(min_value or dt.datetime.min), _convert_to_utc(max_value or dt.datetime.max)
    check_order(low, high)
    if timezones is None and is_aware:
        from ._time_zones import timezones as create_timezones

        timezones = create_timezones()
    zones = st.none() if timezones is None else timezones
    fields = _create_fields(_split_datetime(low), _split_datetime(high), _DATE_LIMITS + _TIME_LIMITS)
    if is_aware:
        values = st.Mapped(st.tuples(fields, zones), _build_instant, _split_instant)
        low, high = low.replace(tzinfo=dt.UTC), high.replace(tzinfo=dt.UTC)
    else:
        values = st.Mapped(st.tuples(fields, _FOLDS, zones), _build_local_time, _split_local_time)
    existing = values if allow_imaginary else values.filter(_is_existing_time)
    return name_strategy(existing, "datetimes", low, high, timezones=zones, allow_imaginary=allow_imaginary)


def timedeltas(
    min_value: dt.timedelta = dt.timedelta.min, max_value: dt.timedelta = dt.timedelta.max
) -> st.Strategy[dt.timedelta]:
    """Durations within inclusive bounds."""
    _check_bounds(min_value, max_value, dt.timedelta)
    fields = _create_fields(_split_duration(min_value), _split_duration(max_value), _DURATION_LIMITS)
    return name_strategy(st.Mapped(fields, _build_duration, _split_duration), "timedeltas", min_value, max_value)


def _check_bounds(min_value: Any, max_value: Any, kind: type) -> None:
    st.check_type("min_value", min_value, kind)
    st.check_type("max_value", max_value, kind)
    check_order(min_value, max_value)


def _create_fields(low: Fields, high: Fields, limits: Box) -> st.Strategy[Fields]:
    """The tuples within `limits` that are from `low` to `high` in lexicographic order. No draw is rejected."""
    boxes = _list_boxes((), low, high, limits)
    return st.one_of([st.tuples(*(st.Integers(first, last) for first, last in box)) for box in boxes])


def _list_boxes(prefix: Fields, low: Fields, high: Fields, limits: Box) -> Iterator[Box]:
    """Partition the tuples from `prefix + low` to `prefix + high`. `limits` has the fields after `prefix`."""
    if not low:
        yield tuple((value, value) for value in prefix)
        return
    first, last, rest = low[0], high[0], limits[1:]
    if limits[0] == _DATE_LIMITS[2]:
        last = min(last, _count_days(*prefix))
    if first == last:
        yield from _list_boxes((*prefix, first), low[1:], high[1:], rest)
        return
    least, greatest = tuple(bounds[0] for bounds in rest), tuple(bounds[1] for bounds in rest)
    is_first_partial, is_last_partial = low[1:] != least, high[1:] != greatest
    if first + is_first_partial <= last - is_last_partial:
        yield *((value, value) for value in prefix), (first + is_first_partial, last - is_last_partial), *rest
    if is_last_partial:
        yield from _list_boxes((*prefix, last), least, high[1:], rest)
    if is_first_partial:
        yield from _list_boxes((*prefix, first), low[1:], greatest, rest)


def _count_days(year_offset: int, month: int) -> int:
    return 31 if month == 12 else (dt.date(year_offset + _BASE_YEAR, month + 1, 1) - dt.timedelta(1)).day


def _build_date(fields: Fields, create: Callable[..., Any] = dt.date) -> Any:
    year_offset, month, day, *time = fields
    try:
        return create(year_offset + _BASE_YEAR, month, day, *time)
    except ValueError:  # The month is too short. Only a box that has all of its days can give such a day.
        mark_duplicate()
        return create(year_offset + _BASE_YEAR, month, _count_days(year_offset, month), *time)


def _build_local_time(parts: tuple[Fields, int, Any]) -> dt.datetime:
    fields, fold, zone = parts
    value: dt.datetime = _build_date(fields, dt.datetime)
    if not hasattr(zone, "localize"):
        return value.replace(tzinfo=zone, fold=fold)
    try:  # pytz has a tzinfo for each offset of a zone, and ignores fold.
        value = zone.localize(value, is_dst=not fold)
    except OverflowError:
        raise Rejected from None
    return value


def _build_instant(parts: tuple[Fields, dt.tzinfo | None]) -> dt.datetime:
    fields, zone = parts
    if zone is None:
        raise TypeError("timezones must not give None if the bounds are aware")
    value: dt.datetime = _build_date(fields, dt.datetime)
    try:
        return value.replace(tzinfo=dt.UTC).astimezone(zone)
    except OverflowError:
        raise Rejected from None


def _build_duration(fields: Fields) -> dt.timedelta:
    # One call would combine the fields into a count of microseconds, on which each of them then depends.
    days, seconds, microseconds = fields
    return dt.timedelta(days) + dt.timedelta(0, seconds) + dt.timedelta(0, 0, microseconds)


def _is_existing_time(value: dt.datetime) -> bool:
    """Report whether a local time occurs in its zone, which skips some as its offset changes."""
    if value.tzinfo is None:
        return True
    try:
        return value.astimezone(dt.UTC).astimezone(value.tzinfo).replace(tzinfo=None) == value.replace(tzinfo=None)
    except OverflowError:
        return False


def _convert_to_utc(value: dt.datetime) -> dt.datetime:
    """Return the naive time in UTC that is nearest to an aware one, and a naive one as it is."""
    offset = value.utcoffset() or dt.timedelta(0)
    try:
        return value.replace(tzinfo=None) - offset
    except OverflowError:
        return dt.datetime.min if offset > dt.timedelta(0) else dt.datetime.max


def _split_date(value: dt.date) -> Fields:
    return value.year - _BASE_YEAR, value.month, value.day


def _split_time(value: dt.time | dt.datetime) -> Fields:
    return value.hour, value.minute, value.second, value.microsecond


def _split_datetime(value: dt.datetime) -> Fields:
    return _split_date(value) + _split_time(value)


def _split_local_time(value: dt.datetime) -> tuple[Fields, int, dt.tzinfo | None]:
    return _split_datetime(value), value.fold, value.tzinfo


def _split_instant(value: dt.datetime) -> tuple[Fields, dt.tzinfo | None]:
    return _split_datetime(_convert_to_utc(value)), value.tzinfo


def _split_duration(value: dt.timedelta) -> Fields:
    return value.days, value.seconds, value.microseconds

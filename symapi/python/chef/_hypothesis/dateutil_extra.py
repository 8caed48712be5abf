"""hypothesis.extra.dateutil."""

from datetime import tzinfo

from dateutil import tz  # type: ignore[import-untyped]

from .._strategies import Strategy
from .._time_zones import create_zones, list_zone_keys

__all__ = ["timezones"]


def timezones() -> Strategy[tzinfo]:
    return create_zones(list_zone_keys(), _get_zone, None, library="dateutil")


def _get_zone(key: str) -> object:
    return tz.UTC if key == "UTC" else tz.gettz(key)

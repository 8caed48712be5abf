"""hypothesis.extra.pytz."""

from datetime import tzinfo

import pytz  # type: ignore[import-untyped]

from .._strategies import Strategy
from .._time_zones import create_zones

__all__ = ["timezones"]


def timezones() -> Strategy[tzinfo]:
    return create_zones(pytz.all_timezones, pytz.timezone, lambda zone: zone.zone, library="pytz")

"""Strategies for the time zones of the IANA database."""

from __future__ import annotations

import functools
import os
import zoneinfo
from collections.abc import Callable, Iterable
from typing import Any

from . import _strategies as st
from ._leaves import name_strategy


def timezone_keys(*, allow_prefix: bool = True) -> st.Strategy[str]:
    """Names of time zones. None has the prefix posix/ or right/, which many systems lack."""
    return name_strategy(_create_keys(list_zone_keys()), "timezone_keys", allow_prefix=False)


def timezones(*, no_cache: bool = False) -> st.Strategy[zoneinfo.ZoneInfo]:
    """Instances of `zoneinfo.ZoneInfo`."""
    create = zoneinfo.ZoneInfo.no_cache if no_cache else zoneinfo.ZoneInfo
    return create_zones(list_zone_keys(), create, lambda zone: zone.key, no_cache=no_cache)


def create_zones(
    keys: Iterable[str], create: Callable[[str], object], get_key: Callable[[Any], str] | None, **options: object
) -> st.Strategy[Any]:
    """Return a strategy for the zones of a library. `get_key` is the inverse of `create`."""
    return name_strategy(st.Mapped(_create_keys(keys), create, get_key), "timezones", **options)


def _create_keys(keys: Iterable[str]) -> st.Strategy[str]:
    return st.Sampled(tuple(sorted(keys, key=lambda key: key != "UTC")))


@functools.cache
def list_zone_keys() -> list[str]:
    """Read the database's index if it has one: a walk of its directories would depend on the order of a listing."""
    for directory in zoneinfo.TZPATH:
        if os.path.isfile(path := os.path.join(directory, "tzdata.zi")):
            with open(path, encoding="utf-8") as index:
                rows = [line.split() for line in index if line.startswith(("Z ", "L "))]
            return sorted(row[1 if row[0] == "Z" else 2] for row in rows)
    return sorted(zoneinfo.available_timezones())

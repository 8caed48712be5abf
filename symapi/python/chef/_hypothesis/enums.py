"""The enums of Hypothesis's settings."""

from __future__ import annotations

import enum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class _HealthCheckType(enum.EnumMeta):
    def __iter__(cls) -> Iterator[Any]:
        """Leave out the deprecated checks, so that `list(HealthCheck)` does not suppress them."""
        checks: Iterator[Any] = super().__iter__()
        return (check for check in checks if check.name not in ("return_value", "not_a_test_method"))


class HealthCheck(enum.Enum, metaclass=_HealthCheckType):
    data_too_large = "data_too_large"
    filter_too_much = "filter_too_much"
    too_slow = "too_slow"
    large_base_example = "large_base_example"
    function_scoped_fixture = "function_scoped_fixture"
    differing_executors = "differing_executors"
    nested_given = "nested_given"
    return_value = "return_value"
    not_a_test_method = "not_a_test_method"

    @classmethod
    def all(cls) -> list[HealthCheck]:
        return list(cls)


class Phase(enum.Enum):
    explicit = "explicit"
    reuse = "reuse"
    generate = "generate"
    target = "target"
    shrink = "shrink"
    explain = "explain"


class Verbosity(enum.IntEnum):
    quiet = 0
    normal = 1
    verbose = 2
    debug = 3

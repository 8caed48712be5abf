"""Checks Chef's values against real Hypothesis: {test: [literal]} in, {test: [difference]} out."""

import json
import sys

import rows
from canonical import format_value
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import CannotInvert
from hypothesis.internal.conjecture.data import ConjectureData


def draw_values(strategy, max_count):
    """Hypothesis stops early if it has drawn all of them."""
    values = []

    @settings(
        max_examples=max_count,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(value):
        values.append(value)

    collect()
    return values


def can_draw(strategy, value):
    strategy.validate()
    try:
        drawn = ConjectureData.for_choices(strategy._invert(value)).draw(strategy)
    except CannotInvert:
        return False
    return format_value(drawn) == format_value(value)


def list_differences(test, values):
    _, table, name = test.split("_", 2)
    if table == "small":
        actual, expected = {*map(format_value, values)}, {*map(format_value, draw_values(rows.SMALL[name], 500))}
        yield from (f"only Chef draws {text}" for text in sorted(actual - expected))
        yield from (f"only Hypothesis draws {text}" for text in sorted(expected - actual))
    elif isinstance(rows.LARGE[name], tuple):
        strategy, accepts = rows.LARGE[name]
        yield from (
            f"the row refuses Hypothesis's {value!a}" for value in draw_values(strategy, 20) if not accepts(value)
        )
        yield from (f"only Chef draws {value!a}" for value in values if not accepts(value))
    else:
        yield from (f"only Chef draws {value!a}" for value in values if not can_draw(rows.LARGE[name], value))


json.dump(
    {
        test: list(list_differences(test, [eval(literal, vars(rows)) for literal in literals]))
        for test, literals in json.load(sys.stdin).items()
    },
    sys.stdout,
)

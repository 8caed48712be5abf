"""What all kinds of harness have in common."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from .discovery import package
from .inference import Call
from .probing import HELPER_MODULES, HELPERS, Probe

MAX_METHODS = 24
_RESERVED_NAMES = [
    *"arguments calls chef cls decoded encoded instance io member_index method original pathlib result self".split(),
    *HELPERS,
    *(module.partition(".")[0] for modules in HELPER_MODULES.values() for module in modules),
]


class Harness(NamedTuple):
    """`calls` are those in `body`. Each example has a literal for each of `strategies`."""

    strategies: dict[str, str]
    body: list[str]
    calls: list[Call]
    probes: list[Probe]
    examples: list[tuple[str, ...]]


def name_parameters(call: Call, examples: Collection[tuple[str, ...]], suffix: str = "") -> dict[str, str]:
    """Return the strategies of a call, by names that hide nothing that a harness uses."""
    reserved_names, strategies = [*_RESERVED_NAMES, package.get_top_name()], {}
    for i, argument in enumerate(call.arguments):
        name, strategy = argument.name + suffix, argument.source.strategy
        while name in strategies or name in reserved_names or name in call.list_modules():
            name += "_"
        # A size that is left out grows to fit the examples.
        has_long_example = any(len(example[i]) > 32 for example in examples)
        strategies[name] = (
            re.sub(r"(, )?max_size=\d+", "", strategy) if has_long_example and "sampled" not in strategy else strategy
        )
    return strategies


def format_statement(call: Call, data: Iterable[str], probe: Probe) -> str:
    return f"consume({call.format([*data])})" if probe.is_lazy else call.format([*data])

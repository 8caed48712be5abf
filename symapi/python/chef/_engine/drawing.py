"""The source of values in a run of the engine, where they are symbolic."""

from __future__ import annotations

import _chef

from .. import _plans as plans
from .. import _strategies as st
from .._sources import Source
from .._state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _EngineSource(Source):
    draw_index = staticmethod(_chef.draw_index)  # type: ignore[assignment]
    start_span = staticmethod(_chef.start_span)  # type: ignore[assignment]
    end_span = staticmethod(_chef.end_span)

    def draw_value(self, strategy: Any) -> Any:
        # A composite creates these anew in each run, and a plan would cost more than their draw.
        kind = type(strategy)
        if kind is st.Integers and plans.is_narrow(strategy):
            return _chef.draw_integer(strategy.low, strategy.high)
        if kind is st.Sampled:
            return strategy.values[_chef.draw_index(len(strategy.values))]
        return _chef.draw(_compile_strategy(strategy))


ENGINE_SOURCE = _EngineSource()


def _compile_strategy(strategy: st.Strategy[object]) -> _chef.Plan:
    """Return a strategy's plan, which it keeps. Those of its parts are shared."""
    if not isinstance(strategy, st.Strategy):
        st.check_strategies("draw", [strategy])
    if strategy.compiled[0] is not state.sizes:
        parts = tuple([("compiled", (), _compile_strategy(part)) for part in strategy.parts])
        label = plans.compute_label(strategy, map(_get_label, strategy.parts))
        plan = plans.lower_strategy(strategy, parts, lambda other: label if other is strategy else _get_label(other))
        strategy.compiled = state.sizes, _chef.compile(plan), label
    return strategy.compiled[1]  # type: ignore[no-any-return]


def _get_label(strategy: st.Strategy[object]) -> int:
    return strategy.compiled[2]

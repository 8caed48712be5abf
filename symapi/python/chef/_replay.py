"""Evaluates the literals of a case on a stock interpreter, for a test's own file and for an export."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ._declaration import Declaration
from ._hypothesis.outer import InnerDraws
from ._sources import evaluate_literal
from ._state import CHEF_SIZES, HYPOTHESIS_SIZES, state


def evaluate_literals(
    declaration: Declaration | None, literals: Sequence[str], namespace: dict[str, Any], instance: object = None
) -> Iterator[object]:
    """Start a run, and yield its arguments. `declaration` is None for a plain test that has inner ones.

    It evaluates lazily, since a strategy may raise what the test allows.
    """
    state.start_run(HYPOTHESIS_SIZES if not declaration or declaration.is_hypothesis else CHEF_SIZES, lambda: instance)
    strategies = declaration.get_strategies().values() if declaration else [InnerDraws()]
    examples = declaration.list_examples() if declaration else []
    for index, (literal, strategy) in enumerate(zip(literals, strategies, strict=True)):
        yield evaluate_literal(literal, namespace, strategy, [values[index] for values in examples])

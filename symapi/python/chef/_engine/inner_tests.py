"""Plain tests that define or call a function with @given, or run a state machine. Those draw as the test runs."""

from __future__ import annotations

from .. import _strategies as st
from .._declaration import get_declaration
from .._literals import Writer
from .._signatures import unwrap
from .._state import state
from .test import Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType
    from typing import Any

_GENERATING_NAMES = "given", "run_state_machine_as_test"


def find_inner_library(test: object) -> str | None:
    """Return "hypothesis" or "chef" if a plain test's own code generates inputs with that package."""
    function: Any = unwrap(test) if type(test) in (type(unwrap), type(state.start_run)) else None  # type: ignore[arg-type]
    if not hasattr(function, "__globals__"):
        return None
    names = set(_list_names(function.__code__))
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    if any(
        declaration.is_hypothesis for value in values if callable(value) and (declaration := get_declaration(value))
    ):
        return "hypothesis"
    if names.isdisjoint(_GENERATING_NAMES):
        return None
    # The names of the modules that the test imports, uses, or takes one of those functions from.
    modules = names | {value.__name__ for value in values if type(value) is type(st)}
    modules |= {getattr(function.__globals__.get(name), "__module__", "") for name in names & {*_GENERATING_NAMES}}
    if any(module.startswith(("hypothesis", "chef._hypothesis")) for module in modules):
        return "hypothesis"
    return "chef" if modules & {"chef", "chef._decorators"} else None


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from _list_names(constant)


def create_outer_test(name: str, function: Callable[..., object], namespace: dict[str, Any]) -> Test:
    from .._hypothesis.outer import InnerDraws, wrap_outer_test

    return Test(name, wrap_outer_test(function), {"draws": InnerDraws()}, 0, (), Writer(namespace, None), (), True)

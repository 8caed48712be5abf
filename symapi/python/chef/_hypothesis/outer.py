"""Runs a plain test that defines or calls a function with @given, or runs a state machine."""

from __future__ import annotations

from .._dynamic import TestSource
from .._state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._bounds import Formatter
    from .._sources import Source

# The functions of Chef's that run an inner test.
_INNER_CALLERS = "_call_hypothesis_test", "run_state_machine_as_test"


class InnerDraws(TestSource):
    def format_bounds(self, formatter: Formatter) -> str:
        return "one input for each call of a function with @given"


def wrap_outer_test(function: Callable[[], object]) -> Callable[..., None]:
    """Return a test of a value of InnerDraws. It fails with an error of an inner test, or before it calls one."""

    def call(draws: list[Source]) -> None:
        state.test_source, state.has_inner_call = draws[0], False
        try:
            function()
        except BaseException as error:
            # The rest of the test may expect that many inputs have run, or that one of them has failed.
            if not state.has_inner_call or _is_from_inner_test(error):
                raise

    vars(call)["__wrapped__"] = function
    return call


def _is_from_inner_test(error: BaseException) -> bool:
    entry = error.__traceback__
    while entry and entry.tb_frame.f_code.co_name not in _INNER_CALLERS:
        entry = entry.tb_next
    return entry is not None

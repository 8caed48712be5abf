"""The failures that Hypothesis itself raises for a call that has raised nothing."""

from __future__ import annotations

from .._event_loop import is_coroutine_function
from .._signatures import unwrap
from .._state import Rejected
from .errors import FailedHealthCheck
from .settings import settings as Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._declaration import Example


def check_example(example: Example, call: Callable[[], object]) -> None:
    """Make the call of an example. One that `xfail` has marked fails if it raises nothing."""
    __tracebackhide__ = True
    try:
        call()
    except Rejected:
        raise
    except example.expected_errors:
        return
    if example.expected_errors:
        arguments = [*map(repr, example.args), *(f"{name}={value!r}" for name, value in example.kwargs.items())]
        raise AssertionError(f"@example({', '.join(arguments)}) is marked with xfail, and it raised nothing")


def reject_return_value(function: Callable[..., object], result: object, settings: Settings | None) -> None:
    """Fail for a test, a rule or an invariant that has returned a value, unless the settings suppress that check."""
    __tracebackhide__ = True
    suppressed = (settings or Settings()).suppress_health_check
    # A plugin runs a coroutine, and drops its result.
    if "return_value" not in (check.name for check in suppressed) and not is_coroutine_function(unwrap(function)):
        raise FailedHealthCheck(f"{function.__name__} must return None, and it returned a {type(result).__name__}")

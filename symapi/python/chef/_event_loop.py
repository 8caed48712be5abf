"""Runs a coroutine function as a plain one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CO_COROUTINE = 0x80


def is_coroutine_function(function: object) -> bool:
    return bool(getattr(getattr(function, "__code__", None), "co_flags", 0) & _CO_COROUTINE)


def wrap_coroutine_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return function, or if it is an `async def` a function that runs each call in a new event loop."""
    if not is_coroutine_function(function):
        return function
    import asyncio  # It is slow to import.
    import functools

    @functools.wraps(function)
    def run_coroutine(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        return asyncio.run(function(*args, **kwargs))

    return run_coroutine

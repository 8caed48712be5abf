"""hypothesis.strategies: those of `chef`. Wrong arguments are an error only in a test that uses the strategy."""

from __future__ import annotations

import chef

from .._strategies import MAX_SIZE, Invalid
from .._strategies import Strategy as SearchStrategy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__all__ = ["SearchStrategy"]
__all__ += chef.STRATEGY_NAMES

# These return no strategy.
_PLAIN_NAMES = ("DataObject", "DrawFn", "composite", "register_type_strategy")


def __getattr__(name: str) -> object:
    if name not in chef.STRATEGY_NAMES:
        raise AttributeError(name)
    return getattr(chef, name) if name in _PLAIN_NAMES else defer_errors(getattr(chef, name))


def defer_errors(create: Callable[..., SearchStrategy[Any]]) -> Callable[..., SearchStrategy[Any]]:
    # The strategy for no arguments keeps its plan, so a composite that names it in each run compiles it once.
    default: SearchStrategy[Any] | None = None

    def create_strategy(*args: object, **kwargs: Any) -> SearchStrategy[Any]:
        nonlocal default
        try:
            if not args and not kwargs:
                return (default := default or create())
            if type(kwargs.get("max_size")) is int and kwargs["max_size"] > MAX_SIZE and create is not chef.builds:
                kwargs["max_size"] = None
            return create(*args, **kwargs)
        except (TypeError, ValueError) as error:
            from .errors import InvalidArgument

            return Invalid(InvalidArgument(f"{create.__name__}: {error}"))

    create_strategy.__name__ = create_strategy.__qualname__ = create.__name__
    return create_strategy

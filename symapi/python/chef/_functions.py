"""The strategy for callbacks, which draw each result as the test calls them."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import AsyncIterator, Callable, Iterator
from types import EllipsisType
from typing import Any

from . import _strategies as st
from ._annotations import Reader, evaluate_annotation
from ._leaves import note_call
from ._sources import Source

if typing.TYPE_CHECKING:
    from ._bounds import Formatter


class _Functions(st.Dynamic):
    def __init__(self, like: Callable[..., object], returns: st.Strategy[object], is_pure: bool) -> None:
        self._like, self._is_pure, self._signature = like, is_pure, inspect.signature(like)
        self._returns = st.lists(returns) if _is_generator(like) else returns

    def draw_from(self, source: Source) -> Callable[..., object]:
        source.create_data()  # The test's own draws are then part of the input.
        results: dict[object, object] = {}

        def call(*args: object, **kwargs: object) -> Any:
            bound = self._signature.bind(*args, **kwargs)
            bound.apply_defaults()
            key = (bound.args, *sorted(bound.kwargs.items())) if self._is_pure else len(results)
            if key not in results:
                results[key] = source.draw(self._returns)
                note_call(getattr(self._like, "__name__", "function"), args, kwargs, results[key])
            return results[key]

        return functools.wraps(self._like, updated=())(_adapt_kind(call, self._like))

    def format_bounds(self, formatter: Formatter) -> str:
        return formatter.format_call("functions", returns=self._returns, pure=self._is_pure)


def functions(
    *,
    like: Callable[..., object] = lambda: None,
    returns: st.Strategy[Any] | EllipsisType = ...,
    pure: bool = False,
) -> st.Strategy[Callable[..., Any]]:
    """Functions with the signature of `like`. If `pure`, equal arguments give the same result.

    By default the results come from the return annotation of `like`, and are None if it has none.
    """
    st.check_callable("like", like)
    if pure and (_is_generator(like) or inspect.iscoroutinefunction(like)):
        raise ValueError("pure=True needs a plain function as like")
    if isinstance(returns, EllipsisType):
        hint = evaluate_annotation(like, "return")[0] if "return" in getattr(like, "__annotations__", ()) else None
        returns = Reader().read_annotation(next(iter(typing.get_args(hint)), None) if _is_generator(like) else hint)
    return _Functions(like, st.check_strategies("returns", [returns])[0], bool(pure))


def _is_generator(function: object) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def _adapt_kind(call: Callable[..., Any], like: object) -> Callable[..., object]:
    """Wrap `call` in a coroutine function or a generator function, if `like` is one."""

    def generate(*args: object, **kwargs: object) -> Iterator[object]:
        yield from call(*args, **kwargs)

    async def generate_async(*args: object, **kwargs: object) -> AsyncIterator[object]:
        for value in call(*args, **kwargs):
            yield value

    async def call_async(*args: object, **kwargs: object) -> object:
        return call(*args, **kwargs)

    if _is_generator(like):
        return generate if inspect.isgeneratorfunction(like) else generate_async
    return call_async if inspect.iscoroutinefunction(like) else call

"""The strategy that calls a function, and infers the arguments that it is not given."""

from __future__ import annotations

from ._signatures import Signature
from ._strategies import Builds, Lazy, check_callable, check_strategies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import EllipsisType
    from typing import Any, TypeVar

    from ._strategies import Strategy

    T = TypeVar("T")

# A composite may call `builds` in each run, and a class's signature costs as much as fifty draws.
_class_signatures: dict[type, Signature] = {}
_MAX_CLASS_SIGNATURES = 256


def builds(target: Callable[..., T], /, *args: Strategy[Any], **kwargs: Strategy[Any] | EllipsisType) -> Strategy[T]:
    """The results of calling `target`. Its annotations give each required argument that is left out, and each `...`."""
    check_callable("builds", target)
    check_strategies("builds", [*args, *(strategy for strategy in kwargs.values() if strategy is not ...)])
    signature = _get_signature(target)
    given = [*kwargs, *signature.positional[: len(args)]]
    missing = [name for name in signature.required if name not in given]
    missing += [name for name, strategy in kwargs.items() if strategy is ...]

    def create_builds() -> Builds:
        named: dict[str, Any] = kwargs | _infer_arguments(target, missing) if missing else kwargs
        positional = [named.pop(name) for name in missing if name in signature.positional_only]
        return Builds(target, (*args, *positional, *named.values()), tuple(named))

    # An annotation may name what is defined later.
    return Lazy(create_builds) if missing else create_builds()


def _get_signature(target: Callable[..., object]) -> Signature:
    if not isinstance(target, type):
        return Signature(target)
    if target not in _class_signatures:
        if len(_class_signatures) == _MAX_CLASS_SIGNATURES:
            _class_signatures.clear()
        _class_signatures[target] = Signature(target)
    return _class_signatures[target]


def _infer_arguments(target: Callable[..., object], names: list[str]) -> dict[str, Strategy[Any]]:
    from ._annotations import Reader  # It imports `typing`, which is slow.

    inferred = Reader().read_parameters(target, names)
    for name in names:
        if name not in inferred:
            raise TypeError(f"builds has {name}=..., and no annotation gives a strategy for that parameter")
    return inferred

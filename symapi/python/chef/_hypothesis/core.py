"""The names at the top of the hypothesis package."""

from __future__ import annotations

import sys

from .. import _decorators
from .._declaration import Example
from .._decorators import note
from .._state import state
from .errors import NoSuchExample, UnsatisfiedAssumption
from .settings import settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from random import Random
    from typing import Any, NoReturn, TypeVar

    from .._strategies import Strategy

    T = TypeVar("T")

_ENUM_NAMES = ("HealthCheck", "Phase", "Verbosity")

__all__ = [
    "__version__",
    "__version_info__",
    "assume",
    "currently_in_test_context",
    "event",
    "example",
    "find",
    "given",
    "infer",
    "is_hypothesis_test",
    "note",
    "register_random",
    "reject",
    "reproduce_failure",
    "seed",
    "settings",
    "target",
]
__all__ += _ENUM_NAMES

# The release whose API this is.
__version_info__ = (6, 170, 1)
__version__ = ".".join(map(str, __version_info__))

infer = ...


def __getattr__(name: str) -> object:
    if name not in _ENUM_NAMES:
        raise AttributeError(name)
    from . import enums  # `enum` is slow to import.

    return getattr(enums, name)


def given(*strategies: Any, **named: Any) -> Callable[[Callable[..., object]], Callable[..., None]]:
    """Make a function a test. Wrong arguments are an error when it is collected."""

    def decorate(function: Callable[..., object]) -> Callable[..., None]:
        declaration = _decorators.declare(function)
        declaration.given, declaration.is_hypothesis = (strategies, named), True
        vars(declaration.wrapper).update(hypothesis=declaration, is_hypothesis_test=True)
        try:
            declaration.drawn_names = tuple(declaration.list_drawn_names())
            if "inspect" in sys.modules:  # Else nothing reads signatures.
                declaration.hide_drawn_parameters()
        except TypeError:
            pass
        return declaration.wrapper

    return decorate


class example:
    """Runs the test on these arguments first."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        self._example = Example(args, kwargs)

    def __call__(self, test: T) -> T:
        return _decorators.add_example(test, self._example)  # type: ignore[arg-type, return-value]

    def xfail(self, condition: bool = True, *, reason: str = "", raises: object = BaseException) -> example:
        """Make this an example that must raise one of `raises`."""
        if condition:
            self._example = Example(self._example.args, self._example.kwargs, raises)
        return self

    def via(self, whence: str, /) -> example:
        return self


def _get_itself(test: T) -> T:
    return test


def seed(seed: object) -> Callable[[T], T]:
    """Has no effect: the flag --seed sets Chef's."""
    return _get_itself


def reproduce_failure(version: str, blob: bytes) -> Callable[[T], T]:
    """Has no effect: the blob holds Hypothesis's own draws."""
    return _get_itself


def event(value: object, payload: object = "") -> None:
    """Has no effect: Chef keeps no statistics of events."""


def target(observation: T, *, label: str = "") -> T:
    """Returns the observation. Coverage guides Chef's search."""
    return observation


def register_random(generator: object) -> None:
    """Has no effect: a generator with no seed is unmodeled."""


def currently_in_test_context() -> bool:
    return state.has_started


def is_hypothesis_test(function: object) -> bool:
    return bool(getattr(function, "is_hypothesis_test", False))


def find(
    specifier: Strategy[T],
    condition: Callable[[T], object],
    *,
    settings: object = None,
    random: Random | None = None,
    database_key: object = None,
) -> T:
    """Return a simple value for which the condition holds."""
    from .._examples import NoExampleError, find_example

    try:
        return find_example(specifier, condition, random)
    except NoExampleError as error:
        raise NoSuchExample(str(error)) from None


def assume(condition: object) -> bool:
    """Discard this input unless the condition is true. Unlike with `chef.assume`, `except Exception` stops that."""
    if not condition:
        raise UnsatisfiedAssumption
    return True


def reject() -> NoReturn:
    raise UnsatisfiedAssumption

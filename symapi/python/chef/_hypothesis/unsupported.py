"""The parts of Hypothesis that Chef lacks. A file can import and combine them, and a test that uses one is an error."""

from __future__ import annotations

from .._state import state
from .._strategies import Invalid


class Unsupported(Invalid):
    """Any name of such a module: a strategy, a function that returns one, or a submodule."""

    def __init__(self, name: str) -> None:
        super().__init__(TypeError(f"Chef does not support {name}"))
        self._name = name

    def __call__(self, *args: object, **kwargs: object) -> Unsupported:
        if state.has_started:  # The test may use the result as more than a strategy.
            self.raise_limit()
        return self

    def __getattr__(self, name: str) -> Unsupported:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unsupported(f"{self._name}.{name}")

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return ()

"""Hypothesis's settings and profiles. Chef uses only `stateful_step_count`, as it has budgets of its own."""

from __future__ import annotations

from .._decorators import SETTINGS_ATTRIBUTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")

_PLAIN_DEFAULTS: dict[str, object] = {
    "backend": "hypothesis",
    "database": None,
    "derandomize": False,
    "max_examples": 100,
    "print_blob": False,
    "report_multiple_bugs": True,
    "stateful_step_count": 50,
    "suppress_health_check": (),
}
_NAMES = (*_PLAIN_DEFAULTS, "deadline", "phases", "verbosity")


class settings:
    """Holds the values that it is given, and inherits the rest from its parent or the loaded profile."""

    default: settings | None = None
    _profiles: dict[str, settings] = {}
    _profile_name = "default"

    def __init__(self, parent: settings | None = None, **values: object) -> None:
        for name in values:
            if name not in _NAMES:
                raise TypeError(f"settings has no parameter {name!r}")
        parent = parent or settings.default
        self._values: dict[str, Any] = (parent._values if parent else {}) | values

    def __getattr__(self, name: str) -> Any:
        if name not in _NAMES:
            raise AttributeError(f"settings has no attribute {name!r}")
        if name in _PLAIN_DEFAULTS:
            value = self._values.get(name, _PLAIN_DEFAULTS[name])
            return tuple(value) if name == "suppress_health_check" else value
        if name == "deadline":
            from datetime import timedelta

            value = self._values.get(name, 200)
            return timedelta(milliseconds=value) if isinstance(value, (int, float)) else value
        from .enums import Phase, Verbosity

        return tuple(self._values.get(name, Phase)) if name == "phases" else self._values.get(name, Verbosity.normal)

    def __call__(self, test: T) -> T:
        """Apply to a test, or to the class of a state machine."""
        if isinstance(test, type) and hasattr(test, "TestCase"):
            test.TestCase.settings = self
        else:
            setattr(test, SETTINGS_ATTRIBUTE, self)
        return test

    def show_changed(self) -> str:
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in sorted(self._values))

    @staticmethod
    def register_profile(name: str, parent: settings | None = None, **values: object) -> None:
        settings._profiles[name] = settings(parent, **values)
        if name == settings._profile_name:
            settings.load_profile(name)

    @staticmethod
    def get_profile(name: str) -> settings:
        if name not in settings._profiles:
            from .errors import InvalidArgument

            raise InvalidArgument(f"the profile {name!r} is not registered")
        return settings._profiles[name]

    @staticmethod
    def load_profile(name: str) -> None:
        settings.default, settings._profile_name = settings.get_profile(name), name

    @staticmethod
    def get_current_profile_name() -> str:
        return settings._profile_name


settings.register_profile("default")
settings.register_profile("ci", deadline=None, derandomize=True, print_blob=True)

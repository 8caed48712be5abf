"""Hypothesis's public API, on Chef's strategies. `HypothesisFinder` makes `import hypothesis` give it."""

from __future__ import annotations

from _frozen_importlib import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

# The module of this package that has the names of each of Hypothesis's.
_IMPLEMENTATIONS = {
    "hypothesis": "core",
    "hypothesis._settings": "core",
    "hypothesis.control": "core",
    "hypothesis.core": "core",
    "hypothesis.database": "database",
    "hypothesis.errors": "errors",
    "hypothesis.extra.dateutil": "dateutil_extra",
    "hypothesis.extra.pytz": "pytz_extra",
    "hypothesis.provisional": "provisional",
    "hypothesis.stateful": "stateful",
    "hypothesis.strategies": "strategies",
    "hypothesis.version": "core",
}
# These modules, and any below them, have each name that is asked for. Most of those are unsupported.
_UNSUPPORTED_MODULES = tuple(
    f"hypothesis.{name}." for name in "configuration extra internal reporting statistics utils vendor".split()
)
_INTERNAL_STRATEGIES = "hypothesis.strategies._internal."


class HypothesisFinder:
    """The first finder, so that it hides an installed Hypothesis, whose extension could not be loaded."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name in _IMPLEMENTATIONS or f"{name}.".startswith((*_UNSUPPORTED_MODULES, _INTERNAL_STRATEGIES)):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Make the module look each name up when that is first used."""
        path = module.__name__
        implementation = "strategies" if f"{path}.".startswith(_INTERNAL_STRATEGIES) else _IMPLEMENTATIONS.get(path)
        source = __import__(implementation, globals(), level=1) if implementation else None
        names = vars(module)["__all__"] = getattr(source, "__all__", [])

        def get_attribute(name: str) -> object:
            if f"{path}.{name}" in _IMPLEMENTATIONS:
                return __import__(f"{path}.{name}", fromlist=["__all__"])
            if name in names:
                return vars(module).setdefault(name, getattr(source, name))
            if path in _IMPLEMENTATIONS or name.startswith("__"):
                raise AttributeError(f"module {path!r} has no attribute {name!r} under Chef")
            from .unsupported import Unsupported

            return Unsupported(f"{path}.{name}")

        vars(module)["__getattr__"] = get_attribute

"""Lets pytest collect one file, outside a run of pytest. `chef export` copies what follows the imports."""

import contextlib
import importlib.util
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

# These plugins of pytest's own need what the sandbox lacks, or only slow down the start.
_BLOCKED_PLUGINS = "debugging", "doctest", "faulthandler", "pastebin", "threadexception", "unraisableexception"
# A mark or a setting may belong to a plugin that is not loaded.
_PYTEST_ARGUMENTS = (
    *(f"-pno:{name}" for name in _BLOCKED_PLUGINS),
    *(f"--override-ini={name}=" for name in ("required_plugins", "norecursedirs")),
    *(f"--override-ini={name}=false" for name in ("strict_config", "strict_markers")),
    *(f"-Wignore::pytest.Pytest{name}Warning" for name in ("Config", "UnknownMark")),
    *("--capture=no", "--no-header", "--quiet", "--color=no"),
)
# Of pytest's own options in `addopts`, only these can change a test: flags that apply before a conftest.py is
# imported, and the destinations of the others.
_EARLY_FLAGS = "-p", "-W", "-o", "--override-ini", "--import-mode", "--confcutdir"
_LATE_OPTIONS = "keyword", "markexpr", "deselect", "ignore", "ignore_glob", "runxfail", "log_level"


def collect_with_pytest(file: Path, plugin: object, arguments: Collection[str]) -> Any:
    """Return pytest's session after it has collected a file, with the project's settings and a plugin of ours."""
    import pytest
    from _pytest.config import get_config

    # pytest takes a bracket in its argument for the start of a test's parameters.
    args = [*_PYTEST_ARGUMENTS, *arguments, os.path.join(".", os.path.relpath(file)) if "[" in str(file) else str(file)]
    config: Any = get_config(args)
    config.pluginmanager.register(plugin)
    _parse_settings(config, args)
    session = pytest.Session.from_config(config)
    config._do_configure()
    config.hook.pytest_sessionstart(session=session)
    config.hook.pytest_collection(session=session)
    return session


def _parse_settings(config: Any, args: list[str]) -> None:
    """Read the settings and each conftest.py. An installed plugin is loaded only if they name it or its settings."""
    manager, addopts = config.pluginmanager, list[str]()
    import_plugin, load_entry_points = manager.import_plugin, manager.load_setuptools_entrypoints

    def filter_addopts(words: list[str], via: str) -> list[str]:
        addopts.extend(words)
        if "config" in via:
            load_plugins(config, [f"[\"']{re.escape(key)}[\"']" for key in config._get_unknown_ini_keys()])
        return list(_select_early_flags(words))

    def import_optional_plugin(name: str, consider_entry_points: bool = False) -> None:
        if name.startswith(("hypothesis", "_hypothesis")):
            return
        try:
            import_plugin(name, consider_entry_points)
        except Exception:
            spec = importlib.util.find_spec(name.partition(".")[0])
            if spec and not is_installed(spec.origin or ""):
                raise

    config._validate_args, manager.import_plugin = filter_addopts, import_optional_plugin
    manager.load_setuptools_entrypoints = lambda group, name=None: load_entry_points(group, name) if name else 0
    # The hook that rewrites assertions would import an installed Hypothesis, ahead of Chef's.
    config._mark_plugins_for_rewrite = lambda hook, *_: setattr(manager, "rewrite_hook", hook)
    own_options = vars(config._parser.parse_known_args([]))
    config.parse(args)
    for name, value in vars(config._parser.parse_known_args(addopts)).items() if addopts else ():
        if name in _LATE_OPTIONS or name not in own_options:
            setattr(config.option, name, value)


def _select_early_flags(words: list[str]) -> Iterator[str]:
    for previous, word in zip(["", *words], words, strict=False):
        if previous in _EARLY_FLAGS or word.startswith(_EARLY_FLAGS):
            yield word


def is_installed(file: str) -> bool:
    """Report whether a file belongs to a dependency or to Chef, and not to the project."""
    return file.startswith("/chef/") or not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def load_plugins(config: Any, patterns: list[str]) -> None:
    """Register each installed plugin whose source matches one of these regular expressions, if it can be imported."""
    if not patterns:
        return
    from importlib import metadata

    for entry_point in metadata.entry_points(group="pytest11"):
        if not config.pluginmanager.has_plugin(entry_point.name):
            with contextlib.suppress(Exception):
                if any(re.search("|".join(patterns), source) for source in _read_sources(entry_point)):
                    config.pluginmanager.register(entry_point.load(), entry_point.name)


def _read_sources(entry_point: Any) -> Iterator[str]:
    """Yield the source of a plugin's module, or of each module of its package. It imports nothing."""
    path = Path(entry_point.dist.locate_file(entry_point.module.replace(".", "/")))
    for file in sorted(path.glob("*.py")) if path.is_dir() else [path.with_suffix(".py")]:
        yield file.read_text("utf-8", "replace")


def create_items(collector: Any, name: str) -> list[Any]:
    """Return pytest's tests for a function or a method, one for each set of parameters, whatever its name is."""
    from _pytest.unittest import TestCaseFunction, UnitTestCase

    if isinstance(collector, UnitTestCase):
        return [TestCaseFunction.from_parent(collector, name=name)]
    function = getattr(collector.obj, name)
    return list(collector._genfunctions(name, getattr(function, "__func__", function)))


def get_item_name(node: Any) -> str:
    """Return the name of a test or a class within its file."""
    import pytest

    return "::".join(link.name for link in node.listchain() if isinstance(link, (pytest.Class, pytest.Item)))

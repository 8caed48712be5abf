"""Imports a test's file outside a test runner. `chef export` copies what follows the imports."""

import contextlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType


def create_test_module(file: Path) -> tuple[ModuleType, Callable[[], None]]:
    """Return the empty module of a test file, and a function that runs the file in it.

    As under pytest, it is imported from the nearest directory above it that is no package.
    """
    directory, names = file.parent, [file.stem] * (file.stem != "__init__")
    while (directory / "__init__.py").is_file() and directory.name.isidentifier():
        directory, names = directory.parent, [directory.name, *names]
    sys.path.insert(0, str(directory))
    spec = importlib.util.spec_from_file_location(".".join(names), file)
    assert spec and spec.loader, f"{file} is not a Python file"
    module, loader = importlib.util.module_from_spec(spec), spec.loader
    return module, lambda: loader.exec_module(module)


def list_parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    with contextlib.suppress(ValueError):  # A built-in may declare none.
        return list(inspect.signature(function).parameters.values())
    return []

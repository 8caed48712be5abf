"""Finds the tests of a file. It leaves that to pytest, which is slow to start, only where pytest could matter."""

from __future__ import annotations

import os
import sys

import _chef

from .._declaration import get_declaration
from .._literals import Writer
from .._signatures import Signature, unwrap
from . import errors, imports, limits
from .errors import RequestError, format_location
from .inner_tests import create_outer_test, find_inner_library
from .test import Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from .._declaration import Declaration

# Flags of a code object whose call runs none of its body.
GENERATOR = 0x20
ASYNC = 0x80 | 0x200

# The files that configure pytest, each with the text that shows that it does.
_PYTEST_FILES = {
    **dict.fromkeys(["conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"], b""),
    **{"pyproject.toml": b"tool.pytest", "tox.ini": b"[pytest]", "setup.cfg": b"[tool:pytest]"},
}
# The globals of a test file that pytest acts on.
_PYTEST_GLOBALS = """__test__ pytest_generate_tests pytest_plugins setUpModule setup_function setup_module
    tearDownModule teardown_function teardown_module""".split()

# The words of the request `options`.
options: set[str] = set()
# The function that serves the request `set_up`, for each test that needs it.
set_ups: dict[Test, Callable[[Test], dict[str, object]]] = {}


class UnloadedTest:
    """A test that is skipped, or that failed to load."""

    allowed = ()
    plan = _chef.compile(("call", (), int, ()))

    def __init__(self, name: str, error: BaseException) -> None:
        self.name = name
        self._summary = errors.describe_skip(error) or {
            "error": errors.explain_error(error),
            "limit": limits.find_load_limit(error) or "",
        }

    def summarize(self) -> dict[str, object]:
        return {"name": self.name, **self._summary}


def collect_tests(file: str, roots: list[str]) -> list[Test | UnloadedTest]:
    """Return the tests with generated inputs, in source order."""
    imports.provide_pytest(roots)
    if "explain" in options or ("generated" not in options and _has_pytest_settings(file, roots)):
        imports.set_roots(roots)
    elif not _needs_pytest(namespace := vars(imports.import_file(file, roots))):
        return list(_collect_functions(namespace))
    from . import pytest_collector

    return pytest_collector.collect_tests(file)


def _has_pytest_settings(file: str, roots: list[str]) -> bool:
    """Search the directories above a file, as far as the sandbox has them."""
    mounts = tuple(root + "/" for root in [os.getcwd(), imports.split_module_path(file)[0], *roots])
    directory = os.path.dirname(file)
    while (directory + "/").startswith(mounts):
        for name, text in _PYTEST_FILES.items():
            if os.path.isfile(f"{directory}/{name}"):
                with open(f"{directory}/{name}", "rb") as stream:
                    if text in stream.read():
                        return True
        directory = directory.rpartition("/")[0]
    return False


def _needs_pytest(namespace: dict[str, Any]) -> bool:
    """Report whether a module may have marks, fixtures, hooks or test classes."""
    if "pytest" in sys.modules or any(name in namespace for name in _PYTEST_GLOBALS):
        return True
    return any(
        has_generated_tests(value) if is_class(value) else _takes_fixtures(name, value)
        for name, value in list(namespace.items())
    )


def is_class(value: object) -> bool:
    return issubclass(type(value), type)


def _takes_fixtures(name: str, value: Any) -> bool:
    declaration = get_declaration(value)
    try:
        drawn_names = declaration.list_drawn_names() if declaration else []
    except TypeError:  # Creating the test reports it.
        return False
    function = declaration.function if declaration else value
    return is_generated_test(value, name.startswith("test")) and not {*Signature(function).required} <= {*drawn_names}


def _collect_functions(namespace: dict[str, Any]) -> Iterator[Test | UnloadedTest]:
    for name, value in list(namespace.items()):
        if not is_class(value) and is_generated_test(value, name.startswith("test")):
            declaration = get_declaration(value)
            function = declaration.get_inner_function(value) if declaration and not declaration.is_hypothesis else value
            try:
                yield create_test(name, function, declaration, namespace)
            except Exception as error:
                yield UnloadedTest(name, error)


def is_generated_test(function: object, has_test_name: bool) -> bool:
    """Report whether a value is a test with generated inputs. Chef's own decorators make one of any name."""
    if declaration := get_declaration(function):
        return has_test_name or not declaration.is_hypothesis
    return has_test_name and find_inner_library(function) is not None


def get_function(member: Any) -> Any:
    """Return the function of a static method or a class method, and any other attribute as it is."""
    return member.__func__ if type(member) in (staticmethod, classmethod) else member


def list_members(cls: Any) -> list[tuple[str, object]]:
    """Return the attributes of a class, the inherited ones first."""
    return list({name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}.items())


def has_generated_tests(cls: Any, outer_classes: tuple[type, ...] = ()) -> bool:
    for name, member in list_members(cls):
        if is_class(member):
            is_nested = name == getattr(member, "__name__", None) and member not in outer_classes
            if is_nested and has_generated_tests(member, (*outer_classes, cls)):
                return True
        elif callable(function := get_function(member)):
            if get_declaration(function) or is_generated_test(function, name.startswith("test")):
                return True
    return False


def get_code_flags(function: object) -> int:
    return getattr(getattr(function, "__code__", None), "co_flags", 0)


def locate_function(function: Callable[..., object], namespace: dict[str, Any]) -> str:
    code = getattr(unwrap(function), "__code__", None)
    return (
        format_location(code.co_filename, code.co_firstlineno) if code else format_location(namespace["__file__"], None)
    )


def create_test(
    name: str, function: Callable[..., object], declaration: Declaration | None, namespace: dict[str, Any]
) -> Test:
    """`declaration` is None for a plain test that has inner ones."""
    try:
        if declaration is None:
            if find_inner_library(function) == "chef":
                raise TypeError("Chef does not run @chef.given inside a plain test; put it on the test itself")
            return create_outer_test(name, function, namespace)
        if get_code_flags(declaration.function) & (GENERATOR | ASYNC):
            raise TypeError("a test cannot be a generator, since calling it would run nothing")
        strategies = declaration.get_strategies()
        by_position = sum(parameter in strategies for parameter in Signature(declaration.function).positional_only)
        path = name.partition("[")[0].replace("::", ".")
        writer = Writer(namespace, None if declaration.is_hypothesis else f"{path}.__chef__.constants")
        examples = declaration.list_examples()
        test = Test(
            name, function, strategies, by_position, declaration.allowed, writer, examples, declaration.is_hypothesis
        )
        test.corpus_paths, test.dictionary_paths = declaration.corpus_paths, declaration.dictionary_paths
        for index, example in enumerate(declaration.examples):
            if example.expected_errors:  # Drawn arguments that are equal need not fail.
                test.examples[index] = [f"__example__({index})"] * len(strategies)
        return test
    except (TypeError, ValueError) as error:
        raise RequestError(f"{locate_function(function, namespace)}: {error}") from None

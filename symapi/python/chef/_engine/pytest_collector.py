"""Finds the tests of a file with pytest, which then runs their fixtures."""

from __future__ import annotations

import contextlib
import logging
import sys
import threading
import unittest
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import _chef
import pytest
from _pytest.capture import DontReadFromInput
from _pytest.config import ConftestImportFailure
from _pytest.python import hasinit, hasnew

from .._declaration import get_declaration
from .._fixtures import Fixtures, is_test_case, set_up_item
from .._pytest_session import collect_with_pytest, create_items, get_item_name
from .._state import state
from . import collect, errors
from .pytest_marks import ExpectedFailure, evaluate_marks

if TYPE_CHECKING:
    from collections.abc import Generator

    from .test import Test

# pytest's default has the user's name in it, and the user's machine may have that directory.
_TEMPORARY_DIRECTORY = "/tmp/pytest-in-sandbox"


def collect_tests(file: str) -> list[Test | collect.UnloadedTest]:
    """Return the tests with generated inputs, in pytest's order."""
    collector = _Collector(Path(file))
    assertion_mode = "rewrite" if "explain" in collect.options else "plain"
    try:
        session = collect_with_pytest(
            collector.file, collector, [f"--assert={assertion_mode}", f"--basetemp={_TEMPORARY_DIRECTORY}"]
        )
    except ConftestImportFailure as failure:
        raise _get_original_error(failure) from None
    except pytest.UsageError as error:
        if not collector.file_error:
            raise errors.RequestError(f"pytest's settings: {error}") from None
    if collector.file_error:
        raise collector.file_error
    selected = set(session.items)
    return [
        entry if isinstance(entry, collect.UnloadedTest) else _create_test(entry, entry in selected)
        for entry in collector.entries
    ]


class _Collector:
    """A plugin of pytest that keeps it from collecting plain tests, and records what does not load."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.entries: list[pytest.Function | collect.UnloadedTest] = []
        self.file_error: BaseException | None = None

    def pytest_collectstart(self, collector: Any) -> None:
        if "discovered" in collect.options and isinstance(collector, pytest.Module) and _is_ignored(collector):
            raise unittest.SkipTest("pytest's settings ignore this file; name it to run it")

    @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> list[object] | None:
        if not collect.is_class(obj):
            return self._collect_function(collector, name, obj, collector.istestfunction(obj, name))
        if not collect.has_generated_tests(obj):
            return []
        if name.startswith("Test") and not collector.classnamefilter(name) and not is_test_case(obj):
            return [pytest.Class.from_parent(collector, name=name)]
        return None

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any]:
        report = (yield).get_result()
        if not report.passed:
            error = _get_original_error(report.call.excinfo.value)
            if isinstance(collector, pytest.Class):
                self.entries.append(collect.UnloadedTest(get_item_name(collector), error))
            else:
                self.file_error = self.file_error or error
        elif isinstance(collector, pytest.Class) and is_test_case(collector.obj):
            test_names = {item.name for item in report.result}
            report.result[:] = [
                item
                for name, member in collect.list_members(collector.obj)
                for item in self._collect_function(collector, name, member, name in test_names) or ()
            ]
        elif isinstance(collector, pytest.Class) and (hasinit(collector.obj) or hasnew(collector.obj)):
            error = errors.RequestError("pytest cannot collect a class with __init__ or __new__; use setup_method")
            if getattr(collector.obj, "__test__", True):
                self.entries.append(collect.UnloadedTest(get_item_name(collector), error))

    def pytest_itemcollected(self, item: Any) -> None:
        if collect.is_generated_test(getattr(item, "obj", None), True):
            self.entries.append(item)

    def _collect_function(self, collector: Any, name: str, member: object, is_test: bool) -> list[object] | None:
        function = collect.get_function(member)
        if not collect.is_generated_test(function, is_test):
            return []
        try:
            if declaration := get_declaration(function):
                declaration.hide_drawn_parameters()
            return create_items(collector, name)
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            self.entries.append(
                collect.UnloadedTest(
                    f"{get_item_name(collector)}::{name}".removeprefix("::"), _get_original_error(error)
                )
            )
            return []


def _is_ignored(module: Any) -> bool:
    """Report whether pytest would leave out a file as it searched its root directory."""
    config = module.config
    paths = [module.path, *(path for path in module.path.parents if config.rootpath in path.parents)]
    hooks = module.session.gethookproxy
    return any(hooks(path.parent).pytest_ignore_collect(collection_path=path, config=config) for path in paths)


def _get_original_error(error: BaseException) -> BaseException:
    """Return the error of the user's code that pytest has raised this one for, without pytest's outer frames."""
    if isinstance(error, (pytest.Collector.CollectError, ConftestImportFailure)):
        is_misplaced_skip = isinstance(error.__cause__, pytest.skip.Exception)
        if isinstance(error.__cause__, (ImportError, SyntaxError)) or isinstance(error, ConftestImportFailure):
            error = error.__cause__ or error
        elif is_misplaced_skip or not error.__cause__ or type(error.__cause__).__module__.startswith("_pytest."):
            return errors.RequestError(str(error))
    _strip_traceback(error)
    return error


def _strip_traceback(error: BaseException) -> None:
    """Make the traceback start at the outermost frame of the user's code."""
    entries = (entry for entry in errors.list_entries(error) if not _is_library(entry.tb_frame.f_globals))
    error.__traceback__ = next(entries, None)


def _is_library(namespace: dict[str, Any]) -> bool:
    package = str(namespace.get("__name__")).partition(".")[0]
    return package in ("_pytest", "pluggy") or str(namespace.get("__file__")).startswith("/chef/")


def _create_test(item: Any, is_selected: bool) -> Test | collect.UnloadedTest:
    name, declaration = get_item_name(item), get_declaration(item.obj)
    try:
        if not is_selected:
            raise unittest.SkipTest("pytest's settings deselect it")
        evaluate_marks(item)
        runner = _Runner(item)
        test = collect.create_test(name, runner.call, declaration, vars(item.module))
    except (Exception, pytest.fail.Exception) as error:
        return collect.UnloadedTest(name, _get_original_error(error))
    collect.set_ups[test] = runner.set_up
    return test


def _is_filtered_as_error(category: type[Warning]) -> bool:
    """Report whether the filters make each warning of a category an error, so that none exempts some messages."""
    for action, message, filtered_category, module, _ in warnings.filters:
        is_general = not any(getattr(pattern, "pattern", pattern) for pattern in (message, module))
        if issubclass(category, filtered_category) and (is_general or filtered_category is category):
            return is_general and action == "error"
    return False


class _FormattingHandler(logging.Handler):
    """Like pytest's handler, it keeps records from standard error and raises their format errors. It stores none."""

    def emit(self, record: logging.LogRecord) -> None:
        record.getMessage()


class _Runner:
    """Calls one of pytest's tests with its fixtures."""

    _fixtures: Fixtures
    _expected_failure: ExpectedFailure | None = None

    def __init__(self, item: Any) -> None:
        self._item, self._function, self._arguments = item, item.obj, dict[str, object]()
        self._background_errors: list[BaseException] = []
        # The hook wrappers stay entered for as long as this is open.
        self._stack = contextlib.ExitStack()

        def call(*args: object, **kwargs: object) -> object:
            self._background_errors.clear()
            try:
                result = self._function(*args, **self._arguments, **kwargs)
                if self._background_errors:
                    raise self._background_errors[0]
            except BaseException as error:
                if self._expected_failure:
                    self._expected_failure.check_error(error)
                raise
            return result

        vars(call).update(__wrapped__=item.obj, __self__=item.instance)
        self.call = call

    def set_up(self, test: Test) -> dict[str, object]:
        """Serve the request of that name."""
        try:
            self._fixtures = set_up_item(self._item, self._stack)
        except pytest.FixtureLookupError as error:
            raise errors.RequestError(self._describe_missing_fixture(error)) from None
        except BaseException as error:
            _strip_traceback(error)
            if (expected := evaluate_marks(self._item)) and expected.matches(error):
                raise unittest.SkipTest(expected.reason) from None
            raise
        self._expected_failure = expected = evaluate_marks(self._item)  # A fixture may have added a mark.
        if expected:
            expected.allowed_types, test.is_expected_failure = test.allowed, expected.matches
            test.allowed += expected.types
        self._function, self._arguments = self._item.obj, self._fixtures.get_arguments()
        sys.stdin = DontReadFromInput()
        if self._item.config.pluginmanager.has_plugin("logging"):
            logging.getLogger().addHandler(_FormattingHandler())
        if _is_filtered_as_error(pytest.PytestUnraisableExceptionWarning):
            sys.unraisablehook = self._record_background_error
        if _is_filtered_as_error(pytest.PytestUnhandledThreadExceptionWarning):
            threading.excepthook = self._record_background_error
        has_shared_teardown = self._fixtures.may_have_shared_teardown()
        if has_shared_teardown or self._fixtures.needs_renewal():
            _chef.set_fixture_hooks(self._renew_fixtures, self._tear_down_fixtures)
        strict_failure = expected.reason if expected and expected.is_strict else ""
        return {"has_shared_teardown": has_shared_teardown, "strict_failure": strict_failure}

    def _record_background_error(self, report: Any) -> None:
        """Take an error of a finalizer or of a thread, for which pytest would fail the test after its call."""
        if report.exc_value is not None:
            self._background_errors.append(report.exc_value)

    def _describe_missing_fixture(self, error: pytest.FixtureLookupError) -> str:
        if error.argname in self._item._fixtureinfo.argnames:
            cause = f"parameter {error.argname!r} has no strategy, and no fixture has that name"
        else:
            cause = error.msg or f"no fixture has the name {error.argname!r}"
        return f"{collect.locate_function(self._function, vars(self._item.module))}: {cause}"

    def _tear_down_fixtures(self) -> None:
        try:
            if self._fixtures.needs_renewal():
                self._fixtures.tear_down()
            if state.is_last_call:
                self._item.session._setupstate.teardown_exact(None)
        except BaseException as error:
            _strip_traceback(error)
            raise

    def _renew_fixtures(self) -> None:
        if self._fixtures.is_used:
            # The last run did not pass, and its outcome stands.
            with contextlib.suppress(Exception, pytest.fail.Exception, BaseExceptionGroup):
                self._fixtures.tear_down()
        self._fixtures.renew()
        self._function, self._arguments = self._item.obj, self._fixtures.get_arguments()

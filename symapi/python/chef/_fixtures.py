"""Sets up a test for each input. `chef export` copies what follows the imports."""

import contextlib
import inspect
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from ._pytest_session import collect_with_pytest, create_items, get_item_name, is_installed, load_plugins


class Fixtures:
    """Renews what belongs to one call of a test: its function-scoped fixtures, its instance, and `setUp`.

    It starts with those set up. `item` is pytest's test, or None under unittest, and `instance` is None for a function.
    """

    def __init__(self, item: Any, instance: Any) -> None:
        self.item, self.instance = item, instance
        self.is_set_up, self.is_used = True, False
        self.is_test_case = is_test_case(type(instance))
        definitions = item._request._fixture_defs.values() if item else ()
        self.has_function_scope = bool(item and "request" in item._fixtureinfo.argnames) or any(
            definition.scope == "function" and definition.func.__name__ != "get_direct_param_fixture_func"
            for definition in definitions
        )
        hooks = item.ihook.pytest_runtest_makereport.get_hookimpls() if item else ()
        self._has_report_hooks = any(not hook.function.__module__.startswith("_pytest.") for hook in hooks)

    def needs_renewal(self) -> bool:
        return self.has_function_scope or self.is_test_case

    def may_have_shared_teardown(self) -> bool:
        """Report whether the test's class, module, package or session has a finalizer, or a call could add one."""
        # The first finalizer of a node is its own method, which does nothing.
        stack = self.item.session._setupstate.stack
        return "request" in self.item._fixtureinfo.argnames or any(
            len(stack[node][0]) > 1 for node in self.item.listchain()[:-1]
        )

    def get_arguments(self) -> dict[str, object]:
        names = self.item._fixtureinfo.argnames if self.item and not self.is_test_case else ()
        return {name: self.item.funcargs[name] for name in names}

    def renew(self) -> None:
        """Prepare the next call."""
        if self.is_used and self.needs_renewal():
            self.tear_down()
            self._set_up()
        self.is_used = True

    def tear_down(self) -> None:
        if not self.is_set_up:
            return
        self.is_set_up = False
        with contextlib.ExitStack() as steps:
            if self.has_function_scope:
                steps.callback(self.item.session._setupstate.teardown_exact, self.item.parent)
                if self._has_report_hooks or "tmp_path" in self.item._request._fixture_defs:
                    steps.callback(report_phase, self.item, "call")
            if self.is_test_case:
                steps.callback(self._run_cleanups)
                self.instance.tearDown()

    def _run_cleanups(self) -> None:
        """Unlike doCleanups, raise their errors."""
        while self.instance._cleanups:
            function, args, kwargs = self.instance._cleanups.pop()
            function(*args, **kwargs)

    def _set_up(self) -> None:
        self.is_set_up, runner_state = True, {}
        if hasattr(self.instance, "__dict__"):  # A runner keeps the instance, so only its attributes are new.
            arguments = [self.instance._testMethodName] if self.is_test_case else []
            runner_state = {
                name: value for name, value in vars(self.instance).items() if name in ("_outcome", *arguments)
            }
            self.instance.__dict__ = vars(type(self.instance)(*arguments)) | runner_state
        if self.has_function_scope:
            if "caplog" in self.item.funcargs:
                self.item.funcargs["caplog"].clear()
            self.item._instance = self.instance
            self.item._initrequest()
            self.item.session._setupstate.setup(self.item)
            if self.is_test_case and self.item.instance is not self.instance:  # Before 8.2, pytest has made another.
                self.instance.__dict__ = self.item.instance.__dict__ = vars(self.item.instance) | runner_state
            if self._has_report_hooks:
                report_phase(self.item, "setup")
        if self.is_test_case:
            self.instance.setUp()


def is_test_case(cls: type) -> bool:
    return any(base.__module__ == "unittest.case" for base in cls.__mro__)


def report_phase(item: Any, phase: str) -> None:
    """Tell pytest's plugins that a phase has passed. The teardown of a fixture such as tmp_path reads that."""
    import pytest

    item.ihook.pytest_runtest_makereport(item=item, call=pytest.CallInfo.from_call(lambda: None, phase))


def set_up_item(item: Any, stack: contextlib.ExitStack) -> Fixtures:
    """Run pytest's protocol for a test up to the point at which it would call it. Closing `stack` runs the rest."""
    missing_names = set(item.fixturenames) - {"request", *item._fixtureinfo.name2fixturedefs}
    load_plugins(item.config, [rf"\b{re.escape(name)}\b" for name in sorted(missing_names)])
    item._initrequest()
    if item.cls:  # pytest then makes another instance for the next set-up.
        stack.callback(lambda: [vars(item).pop(name, None) for name in ("_instance", "_obj")])
    _enter_hook_wrappers(item, stack, "pytest_runtest_protocol")
    stack.callback(item.session._setupstate.teardown_exact, None)
    item.ihook.pytest_runtest_setup(item=item)
    report_phase(item, "setup")
    _enter_hook_wrappers(item, stack, "pytest_runtest_call")
    fixtures = Fixtures(item, item.instance)
    if fixtures.is_test_case:
        fixtures.instance.setUp()
    stack.callback(fixtures.tear_down)
    return fixtures


def _enter_hook_wrappers(item: Any, stack: contextlib.ExitStack, hook_name: str) -> None:
    """Run the wrappers of pytest and of the project up to their `yield`. They set the filters of warnings, for one."""
    for hook in reversed(getattr(item.ihook, hook_name).get_hookimpls()):
        module = hook.function.__module__
        if module == "_pytest.logging":  # Its handler formats and keeps every record.
            is_needed = "caplog" in item.fixturenames
        else:
            is_needed = module.startswith("_pytest.") or not is_installed(hook.function.__code__.co_filename)
        if is_needed and (hook.hookwrapper or getattr(hook, "wrapper", False)):
            wrapper = hook.function(*[item if name == "item" else None for name in hook.argnames])
            next(wrapper)
            stack.callback(_close_hook_wrapper, wrapper)


def _close_hook_wrapper(wrapper: Any) -> None:
    with contextlib.suppress(Exception):  # It may expect a result.
        next(wrapper)


def collect_item(file: Path, name: str, parameters: Collection[str]) -> Any:
    """Return pytest's test of this name, whose drawn parameters are not fixtures."""
    import pytest

    function_name = name.partition("[")[0].rpartition("::")[2]
    items, errors = [], []

    class Collector:
        @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
        def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> list[object] | None:
            function: Any = getattr(obj, "__func__", obj) if name == function_name else None
            if not callable(function):
                return None if inspect.isclass(obj) else []
            attributes = dict(vars(function))
            signature = inspect.signature(function)
            rest = [parameter for parameter in signature.parameters.values() if parameter.name not in parameters]
            function.__signature__ = signature.replace(parameters=rest)
            try:
                return create_items(collector, name)
            finally:
                function.__dict__ = attributes

        @pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
        def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
            outcome: Any = yield
            report = outcome.get_result()
            errors.extend([report.longreprtext] * (not report.passed))
            if is_test_case(getattr(collector, "cls", None) or object) and hasattr(collector.cls, function_name):
                report.result[:] = create_items(collector, function_name)

        def pytest_itemcollected(self, item: object) -> None:
            items.append(item)

    collect_with_pytest(file, Collector(), ())
    for item in items:
        if get_item_name(item) == name:
            return item
    raise LookupError("\n".join([f"{file} has no test {name}", *errors]))


@contextlib.contextmanager
def set_up_test(item: Any) -> Iterator[Callable[..., object]]:
    """Yield a function that calls pytest's test with its fixtures. Those of function scope are new for each call."""

    def call(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        fixtures.renew()
        try:
            return item.obj(*args, **fixtures.get_arguments(), **kwargs)
        finally:
            fixtures.tear_down()

    with contextlib.ExitStack() as stack:
        fixtures = set_up_item(item, stack)
        yield call

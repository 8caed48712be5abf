"""Runs the project's tests and doctests, and records the arguments that the package's functions receive."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from . import inputs
from .discovery import package

_TOOL = sys.monitoring.PROFILER_ID
_BATCH_SIZE = 16
# Per function: the calls that are kept, and those that are kept as they have reached a new line.
_MAX_CALLS, _MAX_NOVEL_CALLS = 200, 128
# Per function and batch of tests: the calls from outside the package that are inspected, and how many of them one from
# inside counts for.
_MAX_CALLS_PER_BATCH, _INTERNAL_CALL_WEIGHT = 512, 16
MAX_METHOD_CALLS = 6


class RecordedValue(NamedTuple):
    """`literal` is that of plain data, and otherwise None."""

    source: inputs.Input | type
    literal: str | None


class RecordedCall(NamedTuple):
    """If a test constructed the receiver, `history` has that call and then the latest calls of its methods."""

    code: CodeType
    arguments: dict[str, RecordedValue]
    history: tuple[RecordedCall, ...] = ()


recorded_calls: dict[CodeType, list[RecordedCall]] = {}
novel_calls: dict[CodeType, list[RecordedCall]] = {}
_call_counts: dict[CodeType, int] = {}
# These are keyed by the id of a frame and of a receiver. An id that is used again costs only a useless sample.
_running_calls: dict[int, RecordedCall] = {}
_histories: dict[int, tuple[RecordedCall, ...]] = {}
_reached_lines: set[tuple[int, int]] = set()
_pending_tests: list[Callable[[], object]] = []
_sessions: list[Any] = []


def _is_in_package(frame: FrameType | None) -> bool:
    return frame is not None and package.has_module(frame.f_globals.get("__name__"))


def _read_arguments(frame: FrameType) -> dict[str, RecordedValue]:
    parameters, variables = inspect.getargs(frame.f_code), frame.f_locals
    arguments = {name: variables[name] for name in parameters.args}
    if parameters.varargs and variables[parameters.varargs]:
        arguments[parameters.varargs] = variables[parameters.varargs][0]
    arguments |= variables[parameters.varkw] if parameters.varkw else {}
    return {
        name: RecordedValue(inputs.read_value(value), inputs.format_literal(value)) for name, value in arguments.items()
    }


def _add_to_history(call: RecordedCall, receiver: object) -> RecordedCall:
    """Return `call` with the history of its receiver."""
    if call.code.co_name == "__init__":
        _histories[id(receiver)] = (call,)
    elif history := _histories.get(id(receiver)):
        _histories[id(receiver)] = (history[0], *(*history[1:], call)[1 - MAX_METHOD_CALLS :])
        return call._replace(history=history)
    return call


def _record_call(code: CodeType, _: int) -> object:
    frame = sys._getframe(1)
    is_private = code.co_name[0] in "_<" and not code.co_name.endswith("__")
    if is_private or not _is_in_package(frame) or not code.co_flags & inspect.CO_OPTIMIZED:
        return sys.monitoring.DISABLE
    is_internal = _is_in_package(frame.f_back)
    _call_counts[code] = _call_counts.get(code, 0) + (_INTERNAL_CALL_WEIGHT if is_internal else 1)
    if _call_counts[code] > _MAX_CALLS_PER_BATCH:
        return sys.monitoring.DISABLE
    with contextlib.suppress(Exception):  # The test may have replaced anything with a mock.
        call, calls = RecordedCall(code, _read_arguments(frame)), recorded_calls.setdefault(code, [])
        if len(calls) < _MAX_CALLS and call not in calls:
            calls.append(call)
        if "self" in call.arguments and not is_internal:
            call = _add_to_history(call, frame.f_locals["self"])
        _running_calls[id(frame)] = call
    return None


def _record_line(code: CodeType, line: int) -> object:
    """Keep each call that is running as a line of the package runs for the first time."""
    frame: FrameType | None = sys._getframe(1)
    if _is_in_package(frame) and (id(code), line) not in _reached_lines:
        _reached_lines.add((id(code), line))
        while frame:
            if (call := _running_calls.pop(id(frame), None)) and call.code is frame.f_code:
                calls = novel_calls.setdefault(call.code, [])
                calls.extend([call][: _MAX_NOVEL_CALLS - len(calls)])
            frame = frame.f_back
    return sys.monitoring.DISABLE


def list_calls(code: CodeType | None, max_other_count: int) -> list[RecordedCall]:
    """Return the calls of a function that reached a new line, and then an even sample of the others."""
    if code not in recorded_calls:
        return []
    novel = novel_calls.get(code, [])
    others = [call for call in recorded_calls[code] if all(call.arguments != other.arguments for other in novel)]
    return novel + others[:: len(others) // max_other_count + 1]


def _list_doctests() -> Iterator[Callable[[], object]]:
    for module in package.modules.values():
        owners = [
            module,
            *(value for value in vars(module).values() if inspect.isroutine(value) or inspect.isclass(value)),
        ]
        owners = [owner for owner in owners if getattr(owner, "__module__", module.__name__) == module.__name__]
        owners += [member for owner in owners if inspect.isclass(owner) for member in vars(owner).values()]
        for owner in owners:
            docstring = getattr(owner, "__doc__", None)
            if isinstance(docstring, str) and ">>>" in docstring:
                yield functools.partial(_run_doctest, docstring, vars(module))


def _run_doctest(docstring: str, module_globals: dict[str, object]) -> None:
    import doctest

    top_name = package.get_top_name()
    namespace = {top_name: sys.modules[top_name]} | module_globals | {"__name__": "__doctest__"}
    for example in doctest.DocTestParser().get_examples(docstring):
        with contextlib.suppress(Exception):
            exec(example.source, namespace)


def _start_session(file: str) -> Any:
    from .._engine.imports import provide_pytest
    from .._pytest_session import collect_with_pytest

    provide_pytest(package.roots)
    arguments = ["--assert=plain", "--tb=no", "--basetemp=/tmp/pytest"]
    try:
        session = collect_with_pytest(Path(file), object(), arguments)
    except Exception:  # A conftest.py may need another version of pytest, and most tests do not need it.
        session = collect_with_pytest(Path(file), object(), [*arguments, "--noconftest"])
    # pytest reads these options of a blocked plugin as it runs a `TestCase`.
    vars(session.config.option).update(usepdb=False, trace=False)
    return session


def _list_pytest_tests(file: str) -> Iterator[Callable[[], object]]:
    if _sessions:
        _sessions[0].perform_collect([file])
    else:
        _sessions.append(_start_session(file))
    for item in _sessions[0].items:
        if not hasattr(getattr(item, "obj", None), "__chef__"):
            yield functools.partial(item.ihook.pytest_runtest_protocol, item=item, nextitem=None)


def collect_tests(file: str) -> int:
    """Replace the pending tests with those of a file, or for "" with the doctests. Return their number."""
    _pending_tests.clear()
    with _record_calls():  # A file may call the package as it is imported.
        _pending_tests.extend(_list_pytest_tests(file) if file else _list_doctests())
    return len(_pending_tests)


def run_next_tests() -> int:
    """Run one batch of the pending tests, and return the number that remain."""
    with _record_calls():
        for run_test in _pending_tests[:_BATCH_SIZE]:
            with contextlib.suppress(BaseException):
                run_test()
    del _pending_tests[:_BATCH_SIZE]
    return len(_pending_tests)


@contextlib.contextmanager
def _record_calls() -> Iterator[None]:
    _call_counts.clear()
    _running_calls.clear()
    with monitor_events({sys.monitoring.events.PY_START: _record_call, sys.monitoring.events.LINE: _record_line}):
        yield


@contextlib.contextmanager
def monitor_events(callbacks: dict[int, Callable[[CodeType, int], object]]) -> Iterator[None]:
    if not sys.monitoring.get_tool(_TOOL):
        sys.monitoring.use_tool_id(_TOOL, "chef")
    for event, callback in callbacks.items():
        sys.monitoring.register_callback(_TOOL, event, callback)
    sys.monitoring.restart_events()
    sys.monitoring.set_events(_TOOL, sum(callbacks))
    try:
        yield
    finally:
        sys.monitoring.set_events(_TOOL, 0)

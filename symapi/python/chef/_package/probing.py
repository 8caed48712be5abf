"""Runs the statements of a harness on samples, to measure how well the arguments suit the code."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, SimpleNamespace
from typing import Any

from .._rejections import RejectionRule, unpacks_argument
from .discovery import package
from .recording import monitor_events

# The functions that a harness may call, and the modules that each needs.
HELPERS = {
    "consume": '''def consume(result):
    """Run a lazy result: up to 256 items, or a context manager that a generator defines."""
    if isinstance(result, collections.abc.Iterator):
        list(itertools.islice(result, 256))
    elif isinstance(result, contextlib.ContextDecorator):
        with result:
            pass''',
    "run_async": '''EVENT_LOOP = asyncio.new_event_loop()


def run_async(result):
    """Await a result, or up to 256 of its items. Discard an input that waits for another task, or for over a minute."""

    async def wait():
        try:
            async with asyncio.timeout(60) as timeout:
                if isinstance(result, collections.abc.Awaitable):
                    return await result
                if isinstance(result, contextlib.AbstractAsyncContextManager):
                    async with result:
                        return None
                for _ in range(256 if isinstance(result, collections.abc.AsyncIterator) else 0):
                    await anext(result, None)
        except TimeoutError:
            chef.assume(not timeout.expired())

    return EVENT_LOOP.run_until_complete(wait())''',
    "use_member": '''def use_member(result, name):
    """Call a method or read a property of a result, or of its first items."""
    for item in result[:4] if type(result) in (list, tuple) else [result]:
        if hasattr(type(item), name) and isinstance(member := getattr(item, name), types.MethodType):
            consume(member())''',
    "create_file": """DIRECTORY = tempfile.TemporaryDirectory()


def create_file(content):
    path = os.path.join(DIRECTORY.name, "input")
    with open(path, "wb") as file:
        file.write(content)
    return path""",
}
HELPER_MODULES = {
    "consume": ("collections.abc", "contextlib", "itertools"),
    "run_async": ("asyncio", "collections.abc", "contextlib"),
    "use_member": ("types",),
    "create_file": ("os", "tempfile"),
}

_SYSTEM_EVENT = re.compile(r"(socket|subprocess|shutil|webbrowser|urllib)\.|os\.(system|exec|fork|kill|posix_spawn)")
_FILE_EVENT = re.compile(r"open$|(os|glob|pathlib)\.")
# The fitness of a run that ends in each way.
_ACCEPTED, _UNUSED_STREAM, FAILED, _UNUSED_FILE, _MISUSED = 1.0, 0.55, 0.5, 0.25, 0.0
_MISUSE_ERRORS = TypeError, AttributeError, NotImplementedError, ImportError, NotADirectoryError, FileNotFoundError
_STREAM_METHODS = {"read", "readline", "readlines", "readinto", "seek", "write"}

_namespace: dict[str, Any] = {}
_running: list[Probe] = []


class SystemAccess(BaseException):
    """Ends a run that would act on the user's machine, if its case were replayed on a stock interpreter."""


class Probe:
    """The result of running some statements. `fitness` is their mean."""

    def __init__(self) -> None:
        self.fitness = 0.0
        self.has_returned = self.has_accepted = self.is_lazy = self.accesses_system = self.has_read_file = False
        self.lines: set[tuple[int, int]] = set()
        # The package's functions that ran, in order, by id.
        self.functions: dict[int, CodeType] = {}
        self.statement = ""
        # The package's classes that a result or its first item has, each with the last statement that gave it.
        self.result_classes: dict[type, str] = {}

    def add_line(self, code: CodeType, line: int) -> object:
        if package.has_module(sys._getframe(1).f_globals.get("__name__")):
            self.functions[id(code)] = code
            self.lines.add((id(code), line))
        return sys.monitoring.DISABLE

    def is_better(self, other: Probe) -> bool:
        """A margin keeps the earlier guess where the code treats two types alike."""
        margin = 1.15 if other.fitness >= FAILED else 1
        return (self.fitness, len(self.lines)) > (other.fitness, len(other.lines) * margin)

    def extend_lines(self, lines: set[tuple[int, int]]) -> bool:
        """Add the lines of a run that suits an example to `lines`, and report whether one is new."""
        is_new = self.has_accepted and not self.accesses_system and not self.lines <= lines
        lines.update(self.lines if is_new else ())
        return is_new

    def run_statement(self, statement: str) -> float:
        self.statement = statement
        try:
            exec(statement, _namespace)
            result = _namespace.pop("result", None)
            self.is_lazy |= isinstance(result, (Iterator, contextlib.ContextDecorator))
            _namespace["consume"](result)
            result_class = type(result[0] if type(result) in (list, tuple) and result else result)
            if package.defines(result_class):
                self.result_classes[result_class] = statement
        except (*_MISUSE_ERRORS, SystemAccess):
            return _MISUSED
        except BaseException as error:
            if type(error) is ValueError and unpacks_argument(error):
                return _MISUSED
            if RejectionRule(package.name).classify(error) in ("bug", "property"):
                return FAILED
        else:
            self.has_returned = True
        self.has_accepted = True
        return _ACCEPTED


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    """Stop a run that uses the network or a process, or that takes drawn data for a path."""
    if not _running:
        return
    if _SYSTEM_EVENT.match(event):
        _running[0].accesses_system = True
        raise SystemAccess
    if _FILE_EVENT.match(event) and arguments:
        path = arguments[0]
        _running[0].has_read_file |= event == "open" and arguments[1] != "w" and str(path).endswith("/input")
        is_descriptor = isinstance(path, int) and event == "open"
        is_relative = isinstance(path, (str, bytes)) and path[:1] not in ("/", b"/")
        if (
            is_descriptor
            or is_relative
            or (isinstance(path, str) and repr(path.rpartition("/")[2]) in _running[0].statement)
        ):
            raise SystemAccess


def _check_assumption(condition: bool) -> None:
    if not condition:
        raise TypeError("the harness would discard this sample")


def _import_modules(modules: Iterable[str]) -> None:
    for module in modules:
        _namespace[module.partition(".")[0]] = __import__(module)


def list_helpers(lines: Iterable[str]) -> list[str]:
    """Return the helpers that some lines of code call, and those that these need."""
    source = "\n".join(lines)
    helpers = [name for name in HELPERS if re.search(rf"(?<![\w.]){name}\(", source)]
    return helpers + ["consume"] * ("use_member" in helpers)


def run_probe(statements: list[str], modules: Iterable[str]) -> Probe:
    """Run each statement. One that assigns an iterator to `result` has that consumed."""
    return _run_cached_probe(tuple(statements), frozenset(modules))


@functools.lru_cache(maxsize=64)
def _run_cached_probe(statements: tuple[str, ...], modules: frozenset[str]) -> Probe:
    if not _namespace:
        _namespace.update(__name__="__probe__", chef=SimpleNamespace(assume=_check_assumption))
        sys.addaudithook(_audit)
    for name in ["consume", *list_helpers(statements)]:
        if name not in _namespace:
            _import_modules(HELPER_MODULES[name])
            exec(HELPERS[name], _namespace)
    _import_modules(modules)
    probe = Probe()
    _running[:] = [probe]
    try:
        with monitor_events({sys.monitoring.events.LINE: probe.add_line}):
            probe.fitness = sum(map(probe.run_statement, statements)) / len(statements)
    finally:
        _running.clear()
    # A function that takes any object must not get a file or a stream.
    uses_stream = any(not _STREAM_METHODS.isdisjoint(code.co_names) for code in probe.functions.values())
    call = statements[0].rpartition("; result = ")[2]
    if "create_file(" in call and not probe.has_read_file:
        probe.fitness = min(probe.fitness, _UNUSED_FILE)
    elif "IO(" in call and not uses_stream:  # It may still iterate over the stream, or pass that on.
        probe.fitness = min(probe.fitness, _UNUSED_STREAM)
    return probe

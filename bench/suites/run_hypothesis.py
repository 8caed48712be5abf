"""Runs real Hypothesis under stock pytest, in the working directory.

    run_hypothesis.py RESULT_FILE < {"test", "seed", "seconds", "fills_time", "example", "code", "mutants"}

With no test, it lists Hypothesis's tests. Otherwise it runs one: on an `@example(...)` alone, with its own settings,
or with fills_time for as many examples as fit. It stops once the process has taken `seconds` of processor time.
With mutants, it runs the test on each in a child process, and lists the indices of those on which it passes.
`seconds` then bounds a run with no mutant.
"""

import gc
import json
import os
import resource
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NoReturn

import hypothesis  # type: ignore[import-not-found]
import pytest

# A mutant hangs if the test takes so many times as long on it.
HANG_FACTOR = 4


def list_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from list_code(constant)


def inject_mutant(mutant: dict[str, Any], functions: list[FunctionType]) -> None:
    """Give the functions of a file that has been imported their mutated code."""
    lines = Path(mutant["file"]).read_text("utf-8").split("\n")
    lines[mutant["line"] - 1] = mutant["text"]
    module = compile("\n".join(lines), mutant["file"], "exec", dont_inherit=True)
    mutated = {(code.co_filename, code.co_qualname, code.co_firstlineno): code for code in list_code(module)}
    for function in functions:
        code = function.__code__
        function.__code__ = mutated.get((code.co_filename, code.co_qualname, code.co_firstlineno), code)


class Plugin:
    def __init__(self, request: dict[str, Any], result_file: Path) -> None:
        self.request, self.result_file = request, result_file
        self.tests: list[str] = []
        self.lines: dict[str, set[int]] = defaultdict(set)
        self.survivors: list[int] = []
        self.is_child = False

    def pytest_collection_finish(self, session: Any) -> None:
        self.tests = [
            item.nodeid for item in session.items if hypothesis.is_hypothesis_test(getattr(item, "obj", None))
        ]

    def pytest_runtest_protocol(self, item: Any) -> None:
        function = getattr(item.obj, "__func__", item.obj)
        changes: dict[str, object] = {"database": None, "deadline": None}
        changes["phases"] = [hypothesis.Phase.explicit, hypothesis.Phase.generate]
        changes["report_multiple_bugs"] = False  # It would go on after a failure.
        changes["suppress_health_check"] = list(hypothesis.HealthCheck)  # A health check shows no fault.
        if self.request["example"]:
            arguments = eval(
                self.request["example"].replace("@example", "__import__('builtins').dict", 1), vars(item.module)
            )
            function.hypothesis_explicit_examples = []
            hypothesis.example(**arguments)(function)
            changes["phases"] = [hypothesis.Phase.explicit]
        elif self.request["fills_time"]:
            changes["max_examples"] = 10**9
        # A state machine has its settings on its class.
        owner, name = (
            (item.cls, "settings") if item.name == "runTest" else (function, "_hypothesis_internal_use_settings")
        )
        setattr(owner, name, hypothesis.settings(getattr(owner, name, None), **changes))
        if self.request["mutants"]:
            self.fork_for_mutants(self.request["mutants"])

    def fork_for_mutants(self, mutants: list[dict[str, Any]]) -> None:
        """Return only in a child, which has one mutant. That saves the start of pytest."""
        functions = [value for value in gc.get_objects() if type(value) is FunctionType]
        functions = [
            function for function in functions if function.__code__.co_filename.startswith(self.request["code"])
        ]
        gc.freeze()
        for index, mutant in enumerate([None, *mutants], -1):
            if os.fork() == 0:
                self.is_child = True
                resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
                if mutant:
                    inject_mutant(mutant, functions)
                return
            _, status, usage = os.wait4(-1, 0)
            if mutant:
                self.survivors += [index] * (status == 0)
            elif status == 0:
                self.request["seconds"] = HANG_FACTOR * (usage.ru_utime + usage.ru_stime)
            else:
                self.finish("timeout")
        self.finish("passed")

    @pytest.hookimpl(wrapper=True)  # type: ignore[untyped-decorator]
    def pytest_runtest_call(self) -> Generator[None]:
        monitoring = sys.monitoring
        monitoring.use_tool_id(monitoring.PROFILER_ID, "bench")
        monitoring.register_callback(monitoring.PROFILER_ID, monitoring.events.LINE, self.record_line)
        monitoring.set_events(monitoring.PROFILER_ID, monitoring.events.LINE)
        signal.signal(signal.SIGPROF, lambda *_: self.finish("timeout"))
        signal.setitimer(signal.ITIMER_PROF, max(self.request["seconds"] - time.process_time(), 0.001))
        yield

    def record_line(self, code: CodeType, line: int) -> object:
        if code.co_filename.startswith(self.request["code"]):
            self.lines[code.co_filename].add(line)
        return sys.monitoring.DISABLE

    @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
    def pytest_runtest_makereport(self, call: Any) -> None:
        if self.is_child and call.excinfo:  # To format the error takes longer than the test.
            self.finish("failed")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed or report.when == "teardown":
            self.finish(report.outcome)

    def finish(self, status: str) -> NoReturn:
        if self.is_child:
            os._exit(status != "passed")
        lines = {file: sorted(numbers) for file, numbers in self.lines.items()}
        result = {"status": status, "tests": self.tests, "lines": lines, "survivors": self.survivors}
        self.result_file.write_text(json.dumps(result))
        sys.stdout.flush()
        os._exit(0)


def main() -> None:
    request = json.load(sys.stdin)
    plugin = Plugin(request, Path(sys.argv[1]))
    arguments = ["-q", "-oaddopts=", "-pno:cacheprovider", f"--hypothesis-seed={request['seed']}"]
    pytest.main([*arguments, request["test"] or "--collect-only"], [plugin])
    plugin.finish("error")


if __name__ == "__main__":
    main()

"""Compare the lines of a package that its tests run with those that `chef check` runs: project_lines.py PACKAGE ROOT...

It runs in the project's directory, which has the check's report.json. Only lines in functions count. It prints the
numbers of lines that the tests run, that the check's cases run, and that only those cases run.
"""

import importlib.util
import inspect
import json
import multiprocessing
import os
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType

import replay

Lines = set[tuple[str, int]]


def run_tests() -> None:
    import pytest

    pytest.main(["-q", "--tb=no", "--continue-on-collection-errors", "-o", "addopts=", "--ignore=.chef"])


def run_cases() -> None:
    tests = json.loads(Path("report.json").read_text())["tests"]
    namespace = runpy.run_path(tests[0]["file"])
    replay.set_limits()
    for test in tests:
        for case in test["cases"]:
            arguments = eval(f"({', '.join(case['args'])},)", namespace)
            replay.run_input(namespace[test["name"]].__chef__.function, (), arguments, replay.Tracer())


def collect_lines(run: Callable[[], None], package: str) -> Lines:
    spec, lines = importlib.util.find_spec(package), Lines()
    assert spec and spec.origin
    prefix, tool = spec.origin.removesuffix("__init__.py"), sys.monitoring.PROFILER_ID

    def add_line(code: CodeType, line: int) -> object:
        path = code.co_filename
        if path.startswith(prefix) and "test" not in path.removeprefix(prefix) and code.co_flags & inspect.CO_OPTIMIZED:
            lines.add((path, line))
        return sys.monitoring.DISABLE

    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.monitoring.use_tool_id(tool, "project_lines")
    sys.monitoring.register_callback(tool, sys.monitoring.events.LINE, add_line)
    sys.monitoring.set_events(tool, sys.monitoring.events.LINE)
    run()
    return lines


def main(package: str, *roots: str) -> None:
    sys.path[1:1] = [*roots, replay.API_ROOT]
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        test_lines, case_lines = (pool.apply(collect_lines, (run, package)) for run in (run_tests, run_cases))
    print(len(test_lines), len(case_lines), len(case_lines - test_lines))


if __name__ == "__main__":
    main(*sys.argv[1:])

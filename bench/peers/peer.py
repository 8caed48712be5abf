"""Run another tool on a Chef test: peer.py atheris|hypothesis|crosshair [MODE SECONDS SEED FILE TEST SAMPLES [ROOT...]]

With only a tool's name, print its version. In suite mode, print the arguments of the inputs that it kept, one a
line. In failure mode, print the seconds to the first failure, if there is one. CrossHair has only the paths mode, which
prints how many it completed. This runs on Python 3.9 too, as Atheris may need it. So it cannot import the real `chef`,
and stubs the part that the benchmark's tests use.

SAMPLES is empty, or a directory of inputs for Atheris to start from.
For Atheris and Hypothesis, seconds are processor time since the end of imports and instrumentation.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.metadata
import inspect
import itertools
import os
import platform
import shutil
import signal
import sys
import tempfile
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

# No UTF-8 holds this byte, so it can separate the texts of a test with several.
SEPARATOR = b"\xff"

Bound = tuple[str, int]  # the name of a strategy, and its max_size
RunInput = Callable[[list[Any]], None]


def create_chef_stub() -> types.ModuleType:
    def attach(name: str) -> Callable[..., Any]:
        def decorate(values: tuple[object, ...], function: object) -> object:
            setattr(function, name, values)
            return function

        return lambda *values: functools.partial(decorate, values)

    module = types.ModuleType("chef")
    vars(module).update(given=attach("bounds"), allow=attach("allowed"))
    vars(module).update(text=lambda max_size: ("text", max_size), binary=lambda max_size: ("binary", max_size))
    return module


def decode(data: bytes, bounds: list[Bound]) -> list[Any]:
    parts = data.split(SEPARATOR, len(bounds) - 1) + [b""] * len(bounds)
    return [
        (parts[i].decode("utf-8", "ignore") if kind == "text" else parts[i])[:size]
        for i, (kind, size) in enumerate(bounds)
    ]


def get_processor_seconds() -> float:
    """Return the time of this process and of its children that have ended."""
    return sum(os.times()[:4])


def exit_after(seconds: float) -> None:
    """End this process once it has used that much more processor time."""
    signal.signal(signal.SIGPROF, lambda *_: os._exit(0))
    signal.setitimer(signal.ITIMER_PROF, max(seconds, 0.001))


def run_atheris(
    atheris: Any, bounds: list[Bound], run_input: RunInput, seed: int, budget: float, sample_directory: str
) -> list[list[Any]]:
    # This takes over 10 s for a large package. It is not charged, as Chef's cached compilation is not.
    atheris.instrument_all()
    deadline = get_processor_seconds() + budget
    # The spare bytes are for separators and a wide character.
    length = sum(size + (3 if kind == "text" else 0) for kind, size in bounds)
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as artifacts:
        if sample_directory:
            shutil.copytree(sample_directory, corpus, dirs_exist_ok=True)
        # libFuzzer stops at a hang or at its memory limit, and saves the input. It is then started again.
        for attempt in itertools.count():
            remaining_seconds = deadline - get_processor_seconds()
            # libFuzzer never returns, so it gets a process of its own.
            if os.fork() == 0:
                exit_after(remaining_seconds)
                flags = [f"-seed={seed + (attempt << 16)}", f"-max_len={length}", "-timeout=5"]
                flags += [f"-artifact_prefix={artifacts}/{attempt}-", corpus]
                atheris.Setup(["atheris", *flags], lambda data: run_input(decode(data, bounds)))
                atheris.Fuzz()
            _, status = os.wait()
            if status == 0:
                break
            if not any(Path(artifacts).glob(f"{attempt}-*")):
                sys.exit(f"Atheris stopped early, with the wait status {status}")
        files = [*Path(corpus).iterdir(), *Path(artifacts).iterdir()]
        return [decode(data, bounds) for data in [b"", *(file.read_bytes() for file in files)]]


def run_hypothesis(hypothesis: Any, bounds: list[Bound], run_input: RunInput, seed: int) -> None:
    strategies = importlib.import_module("hypothesis.strategies")
    inputs = strategies.tuples(*(getattr(strategies, kind)(max_size=size) for kind, size in bounds))
    settings = hypothesis.settings(
        max_examples=sys.maxsize, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    hypothesis.seed(seed)(settings(hypothesis.given(inputs)(run_input)))()


def count_crosshair_paths(function: Callable[..., object], bounds: list[Bound], seconds: float) -> int:
    core, statespace, options, _ = (
        importlib.import_module(f"crosshair.{name}") for name in ("core", "statespace", "options", "core_and_libs")
    )
    parameters = [
        inspect.Parameter(f"arg{i}", inspect.Parameter.POSITIONAL_ONLY, annotation=str if kind == "text" else bytes)
        for i, (kind, _) in enumerate(bounds)
    ]
    paths: list[None] = []

    def run(bound: inspect.BoundArguments) -> None:
        if any(len(bound.args[i]) > size for i, (_, size) in enumerate(bounds)):
            raise core.IgnoreAttempt
        with contextlib.suppress(SystemExit):
            function(*bound.args)

    limits = options.DEFAULT_OPTIONS.overlay(per_condition_timeout=seconds)
    core.explore_paths(run, inspect.Signature(parameters), limits, statespace.RootNode(), lambda *_: paths.append(None))
    return len(paths)


def search(name: str, mode: str, seconds: str, seed: str, file: str, test: str, samples: str, *roots: str) -> None:
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join("bin", "bench", "hypothesis")
    tool = importlib.import_module(name)
    sys.path[:1], sys.modules["chef"] = [*roots, str(Path(file).parent)], create_chef_stub()
    # Atheris's native code writes to descriptor 1 too.
    results = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        # Atheris instruments only the functions of imported modules.
        module = importlib.import_module(Path(file).stem)
    except ModuleNotFoundError:
        return  # This Python is too old to have the module.
    function, budget = getattr(module, test), float(seconds)

    def print_input(args: list[Any]) -> None:
        print(", ".join(map(ascii, args)), file=results, flush=True)

    def run_input(args: list[Any]) -> None:
        if name == "hypothesis" and mode == "suite":
            print_input(args)
        try:
            function(*args)
        except BaseException as error:
            if mode == "failure" and not isinstance(error, getattr(function, "allowed", ())):
                print(budget - signal.getitimer(signal.ITIMER_PROF)[0], file=results, flush=True)
                os._exit(0)

    if name == "crosshair":
        with contextlib.redirect_stderr(sys.stdout):
            print(count_crosshair_paths(function, function.bounds, budget), file=results, flush=True)
    elif name == "hypothesis":
        exit_after(budget)
        with contextlib.redirect_stderr(sys.stdout):
            run_hypothesis(tool, function.bounds, run_input, int(seed))
    else:
        for args in run_atheris(tool, function.bounds, run_input, int(seed), budget, samples):
            if mode == "suite":
                print_input(args)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        distribution = {"crosshair": "crosshair-tool"}.get(sys.argv[1], sys.argv[1])
        print(sys.argv[1], importlib.metadata.version(distribution), "on Python", platform.python_version())
    else:
        search(*sys.argv[1:])

"""Run a test's inputs on the stock interpreter: replay.py lines|trace|end FILE TEST OWN,... [ROOT...]

Each line of standard input holds the arguments of one run. Each line of output holds the tracer's result (a count of
new lines, or a hash of the trace), how the run ended, and the exception's type, with tabs between.
"""

import os
import resource
import runpy
import signal
import sys
import sysconfig
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

HANG_SECONDS = 1
# Chef reports a larger request as a finding of kind memory.
MAX_MEMORY_BYTES = 2 << 30
API_ROOT = os.path.join(os.path.dirname(__file__), "..", "..", "symapi", "python")
TOOL = sys.monitoring.COVERAGE_ID
EVENTS = sys.monitoring.events


class Hang(BaseException):
    """Ends a run that takes too long."""


class Tracer:
    """Records nothing."""

    events = 0

    def pop_result(self) -> int:
        return 0


class LineTracer(Tracer):
    """Counts the lines of the package's own files, but not while a module is being imported."""

    events = EVENTS.LINE

    def __init__(self, prefixes: tuple[str, ...]) -> None:
        self.prefixes, self.reported_count = prefixes, 0
        self.lines: set[tuple[str, int]] = set()
        sys.monitoring.register_callback(TOOL, self.events, self.on_event)

    def on_event(self, code: CodeType, line: int) -> object:
        if code.co_filename.startswith(self.prefixes):
            frame: FrameType | None = sys._getframe(1)
            while frame and frame.f_code is not run_input.__code__:
                if frame.f_code.co_name == "<module>":
                    return None
                frame = frame.f_back
            self.lines.add((code.co_filename, line))
        return sys.monitoring.DISABLE

    def pop_result(self) -> int:
        new_count, self.reported_count = len(self.lines) - self.reported_count, len(self.lines)
        return new_count


class InstructionTracer(Tracer):
    """Hashes the sequence of instructions."""

    events = EVENTS.INSTRUCTION

    def __init__(self) -> None:
        self.hash = 0
        sys.monitoring.register_callback(TOOL, self.events, self.on_event)

    def on_event(self, code: CodeType, offset: int) -> None:
        if code.co_filename != __file__:
            self.hash = hash((self.hash, code.co_filename, code.co_firstlineno, code.co_name, offset))

    def pop_result(self) -> int:
        result, self.hash = self.hash, 0
        return result


def raise_hang(*_: object) -> None:
    raise Hang


def set_limits() -> None:
    """Prepare the process for `run_input`."""
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal.signal(signal.SIGVTALRM, raise_hang)
    sys.monitoring.use_tool_id(TOOL, "replay")


def run_input(function: Callable[..., object], allowed: Any, args: tuple[object, ...], tracer: Tracer) -> str:
    """Return how one run ended."""
    # The timer counts processor time, so a busy machine makes no hang. It repeats, in case the test catches Hang.
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS, HANG_SECONDS)
    try:
        sys.monitoring.set_events(TOOL, tracer.events)
        function(*args)
    except Hang:
        return "hang\t"
    except BaseException as error:
        if not isinstance(error, allowed):
            return "memory\t" if isinstance(error, MemoryError) else f"error\t{type(error).__name__}"
    finally:
        sys.monitoring.set_events(TOOL, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "passed\t"


def main(mode: str, file: str, test: str, own: str, *roots: str) -> None:
    sys.path[:1] = [*roots, API_ROOT]
    results = sys.stdout
    sys.stdout = sys.stderr
    namespace = runpy.run_path(file)
    declaration = namespace[test].__chef__
    directories = [*roots, sysconfig.get_path("stdlib")]
    prefixes = tuple(os.path.join(root, *name.split("/")) for root in directories for name in own.split(","))
    set_limits()
    tracer = LineTracer(prefixes) if mode == "lines" else InstructionTracer() if mode == "trace" else Tracer()
    for line in sys.stdin:
        args = eval(f"({line},)", namespace)
        # Each trace starts from one state, as each path does. Otherwise caches would make equal paths differ.
        if mode == "trace" and os.fork():
            os.wait()
            continue
        outcome = run_input(declaration.function, declaration.allowed, args, tracer)
        print(tracer.pop_result(), outcome, sep="\t", file=results, flush=True)
        if mode == "trace":
            os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Runs a case in a new process, where it has the state after import. `chef export` copies what follows the imports."""

import contextlib
import opcode
import os
import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from types import FrameType
from typing import Any

_MAX_ALLOCATION = 2 << 30


class FailedInNewProcess(AssertionError):
    """Holds what that process wrote to standard error."""


def run_in_new_process(arguments: list[str], hash_seed: int | None, request: str = "") -> None:
    """Run this interpreter with its import path, and with `request` as standard input. It must exit with status 0."""
    __tracebackhide__ = True
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONHASHSEED": str(hash_seed or 0),
        "PYTHONIOENCODING": "utf-8:backslashreplace",
    }
    child = subprocess.run([sys.executable, *arguments], input=request.encode(), env=environment, capture_output=True)
    if child.returncode != 0:
        seed = "" if hash_seed is None else f" with PYTHONHASHSEED={hash_seed}"
        output = child.stderr.decode("utf-8", "replace").rstrip() or f"it exited with status {child.returncode}"
        raise FailedInNewProcess(f"{output.splitlines()[-1]}\nThe case ran in a new process{seed}:\n{output}")


@contextlib.contextmanager
def forbid_oversized_allocations() -> Iterator[None]:
    """Fail if the body requests over 2 GiB, even if it catches the MemoryError. The process is unfit for other work."""
    refusals: list[MemoryError] = []

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        frame.f_trace_lines = False
        if event == "exception" and isinstance(argument[1], MemoryError) and argument[2].tb_next is None:
            if frame.f_code.co_code[frame.f_lasti] != opcode.opmap["RAISE_VARARGS"]:
                refusals.append(argument[1])
        return trace

    _limit_address_space()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(None)
        if refusals or tracemalloc.get_traced_memory()[1] > _MAX_ALLOCATION:
            raise FailedInNewProcess("it requested more than 2 GiB") from next(iter(refusals), None)


def _limit_address_space() -> None:
    """Make such a request fail at once. Only Linux can, so on other systems it is granted, and measured."""
    if sys.platform != "linux":
        tracemalloc.start()
        return
    import resource  # Windows lacks it.

    with open("/proc/self/statm") as statistics:
        used = int(statistics.read().split()[0]) * resource.getpagesize()
    # The margin covers what the case frees before its request.
    limit, hard_limit = used + _MAX_ALLOCATION * 15 // 16, resource.getrlimit(resource.RLIMIT_AS)[1]
    if hard_limit == resource.RLIM_INFINITY or limit < hard_limit:
        resource.setrlimit(resource.RLIMIT_AS, (limit, hard_limit))

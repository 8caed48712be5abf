"""Keeps a case from blocking or ending a stock interpreter. `chef export` copies what follows the imports."""

import faulthandler
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import NoReturn


class Stopped(BaseException):
    """The code hung, tried to end the process or requested too much memory. `except Exception` lets it through."""


def call_with_guards(call: Callable[[], object]) -> None:
    """Make a call, which fails if it takes over CHEF_CASE_SECONDS or ends the process."""
    __tracebackhide__ = True
    timeout = float(os.environ.get("CHEF_CASE_SECONDS") or 10)
    stops: list[Stopped] = []

    def handle_timeout(_: int, frame: FrameType | None) -> None:
        __tracebackhide__ = True
        if frame and frame.f_code is not call_with_guards.__code__:
            stops[:] = [Stopped(f"did not finish in {timeout:g} seconds")]
            raise stops[0]

    def handle_exit(status: int) -> NoReturn:
        stops[:] = [Stopped(f"the process exited with status {status}")]
        raise stops[0]

    has_alarm = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if has_alarm:
        handler = signal.signal(signal.SIGALRM, handle_timeout)
        # It repeats, since a bare `except` may swallow it.
        timer = signal.setitimer(signal.ITIMER_REAL, timeout, 0.001)
    else:
        faulthandler.dump_traceback_later(timeout, exit=True, file=sys.__stderr__ or 2)
    real_exit, os._exit = os._exit, handle_exit
    try:
        call()
    except BaseException:
        if not stops:
            raise
    finally:
        os._exit = real_exit
        if has_alarm:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)
        else:
            faulthandler.cancel_dump_traceback_later()
    if stops:
        raise stops[0]

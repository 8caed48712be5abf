"""What packages-under-test/xlrd_test.py does, for a stock interpreter."""

import io
import signal
import sys

import xlrd


def open_workbook(data):
    sys.settrace(None)  # a long run would take minutes under the caller's tracer
    xlrd.open_workbook(file_contents=data, logfile=io.StringIO())


def open_briefly(data):
    """Raise TimeoutError after a tenth of the processor time that a hang stands for."""

    def give_up(number, frame):
        raise TimeoutError

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, 0.2)
    try:
        open_workbook(data)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)

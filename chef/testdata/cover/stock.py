"""Prints the lines that subject.run runs on an argument."""

import os
import sys

import subject


def trace(frame, event, _):
    name = os.path.basename(frame.f_code.co_filename)
    if event == "line" and name in ("subject.py", "lazy.py"):
        print(f"{name}:{frame.f_lineno}")
    return trace


sys.settrace(trace)
subject.run(int(sys.argv[1]))

"""stock.py MODULE FUNCTION: calls it on each line of standard input, and prints its trace's number and its error."""

import importlib
import os
import sys
import traceback

sys.path.insert(0, os.getcwd())
function = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])
trace = []
numbers = {}


def follow(frame, event, argument):
    frame.f_trace_opcodes = True
    if event == "opcode":
        trace.append((frame.f_code.co_qualname, frame.f_code.co_firstlineno, frame.f_lasti))
    return follow


def run(literal):
    value, failure = eval(literal), None
    trace.clear()
    sys.settrace(follow)
    try:
        function(value)
    except Exception as error:
        failure = error
    sys.settrace(None)
    number = numbers.setdefault(tuple(trace), len(numbers))
    return number, traceback.TracebackException.from_exception(failure, limit=0).exc_type_str if failure else ""


literals = sys.stdin.readlines()
# The first call of a function under a tracer may miss its opcodes.
for literal in literals:
    run(literal)
for literal in literals:
    print(*run(literal))

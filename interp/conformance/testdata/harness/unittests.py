"""Makes one test of the module of CPython's suite that FILE names. Its argument chooses a case."""

import builtins
import gc
import importlib
import os
import sys
import types
import unittest

import _chef
import chef
import pinning
from test import support
from test.support import threading_helper

NAME, PINNED = "test." + os.environ.pop("FILE"), os.environ.pop("PINNED") == "true"
# CPython's modules for testing its C API, which the image does not have.
C_HELPERS = ("_testcapi", "_testinternalcapi", "_testlimitedcapi", "_testsinglephase")
ZEROS = 4000


def skip(*arguments):
    raise unittest.SkipTest("it needs a module for testing the C API")


def import_leniently():
    """Import a module that fails as a whole on what only some of its cases need."""
    for name in C_HELPERS:
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__getattr__ = lambda name: getattr(None, name) if name.startswith("__") else skip
    support.requires_working_socket = lambda module=False: None if module else unittest.skip("it needs a socket")
    support.has_subprocess_support = True
    importlib.import_module("test.test_tools")
    support.has_subprocess_support = False
    module = importlib.import_module(NAME)
    for name in C_HELPERS:
        del sys.modules[name]
    return module


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


class Result(unittest.TestResult):
    """Keeps the first exception, so that Chef can judge it as it would a user's."""

    error = None

    def addError(self, test, error):
        self.error = self.error or error[1]

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(test, error)


def pin_literals():
    """Make literals symbolic from now on, until the draws run out."""
    plan = _chef.compile(("integer", (), 0, 3))
    shared, remaining = _chef.draw(plan), iter(range(ZEROS))

    def zero():
        return 0 if next(remaining, None) is None else _chef.draw(plan) + shared

    def pin(location, literal):
        if not pinning.is_due(location):
            return literal
        if type(literal) is not bytes or len(literal) > pinning.LONGEST:
            return pinning.pin(literal, zero)
        offset = zero()
        return bytes([byte + offset for byte in literal])

    builtins._pin = pin


def exit_with_line(error):
    """The VM returns no message, so the exit status is the line."""
    line, entry = 1, error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename.startswith("/suite/"):
            line = entry.tb_lineno
        entry = entry.tb_next
    os._exit(line)


support.use_resources, support.verbose = [], 0
# The sandbox lacks these, so the cases that need one skip themselves.
support.has_subprocess_support = support.has_fork_support = support.has_socket_support = False
threading_helper.can_start_thread = False
# These would ask the missing modules.
support.has_no_debug_ranges, support.get_c_recursion_limit = lambda: False, lambda: 10_000
os.chdir("/tmp")
if PINNED:
    builtins._pin = lambda location, literal: literal
try:
    module = importlib.import_module(NAME)
except (ImportError, unittest.SkipTest):
    module = import_leniently()
cases = list(flatten(unittest.defaultTestLoader.loadTestsFromModule(module)))
for case in cases:
    print("case:", case.id().removeprefix(NAME + "."), file=sys.__stdout__)
# The driver is about to freeze every object. Only a collection before that can untrack a constant tuple.
gc.collect()


@chef.given(chef.integers(0, len(cases) - 1))
def test_case(index):
    suite, result = unittest.TestSuite([cases[index]]), Result()
    if PINNED:
        pin_literals()
    suite.run(result)
    chef.assume(not isinstance(result.error, ImportError) or result.error.name not in C_HELPERS)
    if result.error and PINNED:
        exit_with_line(result.error)
    elif result.error:
        raise result.error
    assert not result.unexpectedSuccesses
    chef.assume(not result.skipped)

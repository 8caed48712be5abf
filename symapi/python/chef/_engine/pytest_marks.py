"""The marks of pytest and unittest that skip a test, or expect it to fail."""

from __future__ import annotations

import unittest
from typing import Any

import _chef
import pytest
from _pytest import skipping

from .._state import Rejected

# Unlike the package's own code, this is logged. So an expected failure has an edge of its own, and is kept as a case.
_log_expected_failure = eval(compile("lambda: None", "<expected failure>", "eval"))


class ExpectedFailure:
    """`raises` is that of `xfail`: None for any error, a class, a tuple of classes, or a matcher of pytest's."""

    # The errors that the test allows without the mark.
    allowed_types: tuple[type[BaseException], ...] = ()

    def __init__(self, reason: str, is_strict: bool, raises: Any = None) -> None:
        self.reason, self.is_strict = f"it is expected to fail: {reason}".removesuffix(": "), is_strict
        self._matcher = raises if hasattr(raises, "matches") and not isinstance(raises, type) else None
        if raises is None:
            raises = Exception, SystemExit, BaseExceptionGroup, pytest.fail.Exception
        elif self._matcher:
            raises = Exception
        self.types: tuple[type[BaseException], ...] = raises if isinstance(raises, tuple) else (raises,)

    def _is_candidate(self, error: BaseException) -> bool:
        is_failure = not isinstance(error, (Rejected, *self.allowed_types)) and not _chef.is_skip(error)
        return is_failure and isinstance(error, self.types)

    def matches(self, error: BaseException) -> bool:
        return self._is_candidate(error) and (not self._matcher or self._matcher.matches(error))

    def check_error(self, error: BaseException) -> None:
        """Take an error that ends a call. If only the matcher rejects it, raise one that is not among `types`."""
        if self.matches(error):
            _log_expected_failure()
        elif self._is_candidate(error):
            raise pytest.fail.Exception(f"xfail does not expect this {type(error).__name__}") from error


def evaluate_marks(item: Any) -> ExpectedFailure | None:
    """Raise SkipTest if a test is skipped, or passes however it ends."""
    owners = item.cls, item.obj
    for owner in owners:
        if getattr(owner, "__unittest_skip__", False):
            raise unittest.SkipTest(owner.__unittest_skip_why__)
    if skip := skipping.evaluate_skip_marks(item):
        raise unittest.SkipTest(skip.reason)
    if any(getattr(owner, "__unittest_expecting_failure__", False) for owner in owners):
        return ExpectedFailure("", is_strict=True)
    xfail = None if item.config.option.runxfail else skipping.evaluate_xfail_marks(item)
    if not xfail:
        return None
    expected = ExpectedFailure(xfail.reason, xfail.strict, xfail.raises)
    if not xfail.run or xfail.raises is None and not xfail.strict:
        raise unittest.SkipTest(expected.reason)
    return expected

"""A test for each row, in which each value has a path of its own."""

from canonical import format_value
from hypothesis import given
from rows import *  # noqa: F403
from rows import LARGE, SMALL


def _create_test(row):
    @given(row[0] if isinstance(row, tuple) else row)
    def test(value):
        for byte in format_value(value).encode():
            for bit in range(7):
                if byte >> bit & 1:
                    continue

    return test


for _prefix, _table in ("small", SMALL), ("large", LARGE):
    globals().update({f"test_{_prefix}_{name}": _create_test(row) for name, row in _table.items()})

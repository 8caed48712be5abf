"""A SortedList agrees with sorted."""

import chef
from sortedcontainers import SortedList


@chef.given(chef.lists(chef.integers(0, 100), max_size=5))
def test_add(data):
    values = SortedList()
    for value in data:
        values.add(value)
    assert list(values) == sorted(data)

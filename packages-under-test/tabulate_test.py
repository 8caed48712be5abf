"""Any text can be a cell."""

import chef
import tabulate


@chef.given(chef.text(max_size=12))
def test_format(data):
    tabulate.tabulate([[data, 1]], headers=["a", "b"])

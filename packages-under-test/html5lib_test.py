"""HTML has no fatal errors."""

import chef
import html5lib


@chef.given(chef.text(max_size=12))
def test_parse(data):
    html5lib.parse(data)

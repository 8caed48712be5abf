"""A bad duration raises only ISO8601Error."""

import chef
import isodate


@chef.given(chef.text(max_size=12))
@chef.allow(isodate.ISO8601Error)
def test_parse(data):
    isodate.parse_duration(data)

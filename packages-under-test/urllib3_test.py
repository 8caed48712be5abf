"""A bad URL raises only LocationParseError."""

import chef
import urllib3


@chef.given(chef.text(max_size=12))
@chef.allow(urllib3.exceptions.LocationParseError)
def test_parse(data):
    urllib3.util.parse_url(data)

"""Headers come from clients, so parsing one raises nothing."""

import chef
from werkzeug import http


@chef.given(chef.text(max_size=12))
def test_parse(data):
    http.parse_options_header(data)

"""Parsing An+B gives None for invalid text, and never raises."""

import chef
import tinycss2.nth


@chef.given(chef.text(max_size=8))
def test_parse_nth(data):
    tinycss2.nth.parse_nth(data)

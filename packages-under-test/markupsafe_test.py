"""Unescaping undoes escaping."""

import chef
import markupsafe


@chef.given(chef.text(max_size=12))
def test_round_trip(data):
    assert markupsafe.escape(data).unescape() == data

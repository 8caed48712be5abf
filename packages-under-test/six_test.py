"""Bytes that are UTF-8 survive a trip through text."""

import chef
import six


@chef.given(chef.binary(max_size=12))
@chef.allow(UnicodeDecodeError)
def test_round_trip(data):
    assert six.ensure_binary(six.ensure_text(data)) == data

"""Decoding JSON raises no error but JSONDecodeError."""

import chef
import simplejson


@chef.given(chef.text(max_size=16))
@chef.allow(simplejson.JSONDecodeError)
def test_loads(data):
    simplejson.loads(data)

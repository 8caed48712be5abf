"""A string comes back unchanged from being written as TOML and read."""

import chef
import toml


@chef.given(chef.text(max_size=8))
def test_round_trip(data):
    assert toml.loads(toml.dumps({"k": data}))["k"] == data

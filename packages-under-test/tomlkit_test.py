"""A document is written back as it was read."""

import chef
import tomlkit


@chef.given(chef.text(max_size=12))
@chef.allow(tomlkit.exceptions.TOMLKitError)
def test_round_trip(data):
    assert tomlkit.dumps(tomlkit.parse(data)) == data

"""A version equals its normal form."""

import chef
from packaging.version import InvalidVersion, Version


@chef.given(chef.text(max_size=12))
@chef.allow(InvalidVersion)
def test_parse(data):
    assert Version(str(Version(data))) == Version(data)

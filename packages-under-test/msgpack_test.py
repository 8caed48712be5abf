"""The pure-Python fallback raises only ValueError on bad data."""

import chef
import msgpack


@chef.given(chef.binary(max_size=12))
@chef.allow(ValueError)
def test_unpack(data):
    msgpack.unpackb(data)

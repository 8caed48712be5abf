"""A bad name raises only IDNAError."""

import chef
import idna


@chef.given(chef.text(max_size=12))
@chef.allow(idna.IDNAError)
def test_encode(data):
    idna.encode(data)

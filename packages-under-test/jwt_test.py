"""A bad token raises only InvalidTokenError."""

import chef
import jwt


@chef.given(chef.text(max_size=12))
@chef.allow(jwt.InvalidTokenError)
def test_parse(data):
    jwt.get_unverified_header(data)

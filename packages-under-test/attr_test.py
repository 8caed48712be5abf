"""A validator raises only ValueError, and an instance survives a trip through a dict."""

import attr
import chef


@attr.define
class User:
    name: str = attr.field(validator=attr.validators.matches_re(r"[a-z]\w*"))


@chef.given(chef.text(max_size=12))
@chef.allow(ValueError)
def test_round_trip(data):
    assert User(**attr.asdict(User(data))) == User(data)

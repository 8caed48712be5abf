"""The parser documents ParserError and OverflowError."""

import chef
from dateutil import parser


@chef.given(chef.text(max_size=12))
@chef.allow(parser.ParserError, OverflowError)
def test_parse(data):
    parser.parse(data)

"""Text that does not match raises only ParseException."""

import chef
import pyparsing

grammar = pyparsing.nested_expr(content=pyparsing.common.number | pyparsing.common.identifier)


@chef.given(chef.text(max_size=12))
@chef.allow(pyparsing.ParseException)
def test_parse(data):
    grammar.parse_string(data, parse_all=True)

"""A lexer loses no text."""

import chef
from pygments.lexers.data import JsonLexer


@chef.given(chef.text(max_size=12))
def test_lex(data):
    assert "".join(text for _, _, text in JsonLexer().get_tokens_unprocessed(data)) == data

"""The HTML parser accepts any markup, however invalid."""

from html.parser import HTMLParser

import chef


@chef.given(chef.text(max_size=16))
def test_feed(data):
    parser = HTMLParser()
    parser.feed(data)
    parser.close()

"""Any text is valid Markdown."""

import chef
import markdown


@chef.given(chef.text(max_size=16))
def test_markdown(data):
    markdown.markdown(data)

"""Any text is valid Markdown."""

import chef
import mistune


@chef.given(chef.text(max_size=16))
def test_html(data):
    mistune.html(data)

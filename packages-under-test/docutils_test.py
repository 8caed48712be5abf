"""Any text is a document."""

import chef
from docutils import frontend, utils
from docutils.parsers import rst

settings = frontend.get_default_settings(rst.Parser)


@chef.given(chef.text(max_size=12))
@chef.allow(utils.SystemMessage)
def test_parse(data):
    rst.Parser().parse(data, utils.new_document("text", settings))

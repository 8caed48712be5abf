"""Bad XML raises only ExpatError."""

from xml.parsers.expat import ExpatError

import chef
import xmltodict


@chef.given(chef.text(max_size=12))
@chef.allow(ExpatError)
def test_parse(data):
    xmltodict.parse("<a>" + data + "</a>")

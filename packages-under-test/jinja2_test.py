"""A bad template raises only TemplateSyntaxError."""

import chef
import jinja2

environment = jinja2.Environment()


@chef.given(chef.text(max_size=12))
@chef.allow(jinja2.TemplateSyntaxError)
def test_parse(data):
    environment.parse(data)

"""A bad selector raises only SelectorSyntaxError."""

import chef
import soupsieve


@chef.given(chef.text(max_size=12))
@chef.allow(soupsieve.SelectorSyntaxError, NotImplementedError)
def test_compile(data):
    soupsieve.compile(data)

"""A bad query raises only JMESPathError."""

import chef
import jmespath


@chef.given(chef.text(max_size=12))
@chef.allow(jmespath.exceptions.JMESPathError)
def test_search(data):
    jmespath.search(data, {"a": [1, {"b": "c"}]})

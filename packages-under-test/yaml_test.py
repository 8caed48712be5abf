"""Loading YAML raises no error but YAMLError."""

import chef
import yaml


@chef.given(chef.text(max_size=16))
@chef.allow(yaml.YAMLError)
def test_safe_load(data):
    yaml.safe_load(data)

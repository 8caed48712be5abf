"""Lines that do not parse are skipped."""

import io

import chef
import dotenv


@chef.given(chef.text(max_size=12))
def test_parse(data):
    dotenv.dotenv_values(stream=io.StringIO(data))

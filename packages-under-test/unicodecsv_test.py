"""Reading CSV fails only on bad CSV or bad UTF-8."""

import io

import chef
import unicodecsv


@chef.given(chef.binary(max_size=16))
@chef.allow(unicodecsv.Error, UnicodeDecodeError)
def test_read(data):
    list(unicodecsv.reader(io.BytesIO(data), encoding="utf-8"))

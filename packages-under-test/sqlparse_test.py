"""Formatting SQL raises no error but SQLParseError."""

import chef
import sqlparse


@chef.given(chef.text(max_size=12))
@chef.allow(sqlparse.exceptions.SQLParseError)
def test_format(data):
    sqlparse.format(data, strip_whitespace=True)

"""Decoding TOML raises no error but TOMLDecodeError."""

import tomllib

import chef


@chef.given(chef.text(max_size=16))
@chef.allow(tomllib.TOMLDecodeError)
def test_loads(data):
    tomllib.loads(data)

"""Parsing a network raises no error but ValueError."""

import ipaddress

import chef


@chef.given(chef.text(max_size=20))
@chef.allow(ValueError)
def test_network(data):
    str(ipaddress.ip_network(data))

"""Preparing a request for a bad URL raises only RequestException. Nothing is sent."""

import chef
import requests


@chef.given(chef.text(max_size=12))
@chef.allow(requests.RequestException)
def test_prepare(data):
    requests.Request("GET", "http://" + data).prepare()

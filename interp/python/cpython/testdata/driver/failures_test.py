"""Each test fails in a way that the driver must format."""

import json
import struct
import sys

import chef


class Broken(Exception):
    def __str__(self):
        raise ValueError


def deliver(error):
    raise error


def chain(depth):
    return chain(depth - 1) if depth else [][0]


@chef.given(chef.integers(0, 6))
def test_errors(case):
    if case == 0:
        struct.unpack("<I", b"")
    if case == 1:
        json.loads("{")
    if case == 2:
        sys.exit(3)
    if case == 3:
        exit("bye")
    if case == 4:
        chain(10)
    deliver(Broken() if case == 5 else KeyboardInterrupt('"\\\0\x1b é € 😀 \ud800'))

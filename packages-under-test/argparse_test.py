"""A parser refuses a conflicting argument with ArgumentError, and exits on a bad command line."""

import argparse

import chef

WORD = chef.text(max_size=4)


@chef.given(WORD, WORD, WORD, WORD)
@chef.allow(argparse.ArgumentError, SystemExit)
def test_parse(a, b, c, d):
    parser = argparse.ArgumentParser(prog="program")
    parser.add_argument(a)
    parser.add_argument(b)
    parser.parse_args([c, d])

"""A bad pattern raises only ValueError."""

import chef
import pathspec


@chef.given(chef.text(max_size=12))
@chef.allow(ValueError)
def test_match(data):
    pathspec.PathSpec.from_lines("gitwildmatch", [data]).match_file("a/b.py")

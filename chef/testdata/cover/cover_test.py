import subject

import chef


@chef.given(chef.integers(0, 9))
def test_run(n):
    subject.run(n)

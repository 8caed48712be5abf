"""Makes one test of the script of gpython's that FILE names."""

import os

import chef
from pinning import is_due, pin

file = "/suite/" + os.getenv("FILE")
code = compile(open(file).read(), file, "exec")
ZEROS = 500 if os.getenv("PINNED") == "true" else 0
zeros, taken, latest = [], 0, "0"


def zero():
    global taken
    taken += 1
    return zeros[taken % ZEROS]


def pin_at(place, literal):
    global latest
    latest = place
    return pin(literal, zero) if is_due(place) else literal


@chef.given(chef.integers(0, 3), chef.lists(chef.integers(0, 3), ZEROS, ZEROS))
def test_script(shared, draws):
    for draw in draws:
        zeros.append(draw + shared)
    names = {"__name__": "__main__", "__file__": file, "_pin": pin_at}
    try:
        exec(code, names, names)
    except BaseException as error:
        # A script that is to end in an error says so.
        if "err" not in names or type(error) is not type(names["err"]):
            if ZEROS:
                # The VM gives no message, so the exit status is the line of the latest literal.
                os._exit(int(latest.split(":")[0]))
            raise
    else:
        assert names["doc"] == "finished"

from hypothesis import example, given
from hypothesis import strategies as st

KEYS, COUNTS = st.integers(0, 2**62), st.integers(0, 9)


class Order:
    def __init__(self, count, key):
        self.count, self.key = count, key


@st.composite
def orders(draw):
    key = draw(KEYS)
    return Order(draw(COUNTS), key)


@st.composite
def rows(draw):
    return {"keys": [draw(KEYS) for _ in range(draw(st.integers(1, 4)))], "count": draw(COUNTS)}


@st.composite
def chains(draw):
    return draw(COUNTS), draw(chains()) if draw(st.booleans()) else draw(KEYS)


@example(Order(1, 12345))
@given(orders())
def test_attributes(order):
    assert (order.count, order.key) != (1, 12345)


@example({"keys": [12345, 678], "count": 3})
@given(rows())
def test_length(row):
    assert row != {"keys": [12345, 678], "count": 3}


@example((1, (2, 12345)))
@given(chains())
def test_recursion(chain):
    assert chain != (1, (2, 12345))


@example((12345, 1))
@given(KEYS.flatmap(lambda key: st.tuples(st.just(key), COUNTS)))
def test_flatmap(pair):
    assert pair != (12345, 1)

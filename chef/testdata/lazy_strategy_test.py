import functools

from hypothesis import given
from hypothesis import strategies as st


@functools.cache
def build_alphabet():
    return "".join(chr(point) for point in range(0x110000) if chr(point).encode("utf-8", "ignore"))


@st.composite
def words(draw):
    return draw(st.text(build_alphabet(), max_size=2))


@given(words())
def test_word(word):
    assert word != "ok"

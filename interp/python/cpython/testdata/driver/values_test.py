"""Each test checks its strategy's promise, then raises Seen with what it got."""

import dataclasses
import datetime
import decimal
import enum
import math
import typing
import unittest
from fractions import Fraction as Ratio
from unittest import mock

import chef


class Seen(Exception):
    pass


def show(value):
    if isinstance(value, float):
        return value.hex(), math.copysign(1, value)
    if isinstance(value, str):
        # A str stored wider than it needs is unequal to its copy.
        assert value == value.encode("utf-8", "surrogatepass").decode("utf-8", "surrogatepass")
        return value, value.isascii()
    if type(value) is int:
        return hex(value)
    if type(value) in (list, tuple):
        return type(value)(map(show, value))
    if type(value) in (set, frozenset):
        return type(value).__name__, sorted(ascii(show(item)) for item in value)
    if type(value) is dict:
        return [show(item) for item in value.items()]
    return value


def seen(*values):
    text = ascii(show(values))
    raise Seen(text[:300], sum(i * ord(c) for i, c in enumerate(text)))


class Color(enum.Enum):
    RED = 1
    GREEN = 2


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


@dataclasses.dataclass
class Point:
    x: int
    label: "str | None"
    color: Color = Color.RED


class Pair(typing.NamedTuple):
    left: bool
    right: bytes


class Opaque:
    def __init__(self, number):
        self.number = number


FIRST = Opaque(1)
MORE = [Opaque(2), Opaque(3)]
Name = typing.NewType("Name", str)
type Row = tuple[int, Name]


@chef.given(chef.text(), chef.text(min_size=2, max_size=3), chef.text("aé'\\\n\0€\ud800😀", max_size=4), chef.text(""))
def test_text(free, sized, listed, empty):
    assert len(free) <= 16 and free.encode() is not None
    assert 2 <= len(sized) <= 3 and set(listed) <= set("aé'\\\n\0€\ud800😀") and empty == ""
    seen(free, sized, listed)


@chef.given(chef.text(["é", "ü"], max_size=2), chef.text("€", max_size=1))
def test_text_without_ascii(latin, wide):
    assert set(latin) <= set("éü") and wide in ("", "€")
    seen(latin, wide)


@chef.given(chef.binary(), one=chef.binary(min_size=1, max_size=1), nothing=chef.binary(max_size=0))
def test_binary(free, /, one, *, nothing):
    assert len(free) <= 16 and len(one) == 1 and nothing == b""
    seen(free, one)


@chef.given(
    chef.integers(),
    chef.integers(-3, 3),
    chef.integers(0, 2**64 - 1),
    chef.integers(max_value=-5),
    chef.integers(2**90 - 5, 2**90 + 5),
    chef.integers(-(10**5000), -(10**4999)),
)
def test_integers(free, small, unsigned, negative, narrow, huge):
    assert abs(free) < 2**128 and -3 <= small <= 3 and 0 <= unsigned < 2**64 and negative <= -5
    assert abs(narrow - 2**90) <= 5 and -(10**5000) <= huge <= -(10**4999)
    seen(free, small, unsigned, negative, narrow, huge)


@chef.given(
    chef.floats(),
    chef.floats(-1, 2.5),
    chef.floats(min_value=0),
    chef.floats(allow_nan=False, allow_infinity=False),
    chef.floats(allow_infinity=False),
)
def test_floats(free, bounded, positive, finite, no_infinity):
    assert -1 <= bounded <= 2.5 and positive >= 0 and math.copysign(1, positive) > 0
    assert math.isfinite(finite) and not math.isinf(no_infinity)
    seen(free, bounded, positive, finite, no_infinity)


@chef.given(
    chef.lists(chef.booleans() | chef.none() | chef.tuples(chef.just(1.5)), min_size=1, max_size=3),
    chef.dictionaries(chef.integers(0, 2) | chef.booleans(), chef.text(max_size=1), min_size=2, max_size=4),
)
def test_collections(items, table):
    assert 1 <= len(items) <= 3 and 2 <= len(table) <= 4
    seen(items, table)


@chef.given(
    chef.sampled_from(Color),
    chef.sampled_from([Access.READ | Access.WRITE, decimal.Decimal("1.50"), Ratio(1, 3), (math.nan,), int, math.sin]),
    chef.sampled_from([FIRST, *MORE, Opaque(4), Opaque(5)]),
)
def test_sampled(color, named, opaque):
    seen(color, named, opaque.number)


@chef.given(
    chef.builds(Point, label=chef.text(max_size=1)),
    chef.builds(lambda a, **rest: (a, rest), chef.booleans(), **{"class": chef.none()}),
    chef.builds(datetime.date.fromordinal, chef.integers(1, 10**6)),
)
def test_builds(point, pair, day):
    seen(point, pair, day)


@chef.given
def test_annotations(
    a: "Later",
    b: typing.Optional[typing.Literal["x", 3]],
    c: dict[str, Row],
    d: set[bool],
    e: frozenset[Color],
    f: tuple[Pair, ...],
    g: typing.Annotated[bytearray, "note"],
    h: Opaque = FIRST,
):
    assert type(a) is Later and type(d) is set and type(e) is frozenset and h is FIRST
    seen(a, b, c, d, e, f, g)


@dataclasses.dataclass
class Later:
    point: Point


@chef.allow(KeyError)
@mock.patch("math.tau", 6)
@chef.example(number=3)
@chef.given(chef.integers(0, 3))
@chef.allow(ZeroDivisionError)
def test_decorators(number):
    assert math.tau == 6
    chef.assume(number != 2)
    seen({3: "three"}[3 // number * number * number // 3])


class TestPlain:
    @chef.given
    def test_method(self, flag: bool):
        seen(flag)


class Case(unittest.TestCase):
    def setUp(self):
        self.base = 10

    @chef.given(chef.integers(0, 9))
    def test_method(self, digit):
        seen(self.base + digit)

"""The rows of the strategies for the standard library's types. rows.py describes the two tables."""

import abc
import collections
import dataclasses
import datetime as dt
import decimal
import fractions
import ipaddress
import math
import pathlib
import re
import struct
import typing
import uuid
import zoneinfo

from hypothesis import provisional
from hypothesis import strategies as st


class Settings(typing.TypedDict, total=False):
    is_on: typing.Required[bool]
    mode: typing.Literal["r", "w"]


class Shape(abc.ABC):
    @abc.abstractmethod
    def __repr__(self): ...


class Square(Shape):
    def __init__(self, is_filled: bool, is_large: bool = None):
        self.is_filled, self.is_large = is_filled, is_large

    def __repr__(self):
        return f"Square({self.is_filled}, {self.is_large})"


@dataclasses.dataclass
class Chain:
    next: "Chain | None"


Digit = typing.NewType("Digit", int)
Bit = typing.TypeVar("Bit", type(None), bool)
st.register_type_strategy(Digit, st.integers(0, 3))
noon, tick = dt.datetime(2024, 2, 29, 12), dt.timedelta(microseconds=1)
oslo = zoneinfo.ZoneInfo("Europe/Oslo")
gap = dt.datetime(2024, 3, 31, 2)


def with_regex(pattern, fullmatch=False):
    compiled = re.compile(pattern)
    return st.from_regex(compiled, fullmatch=fullmatch), compiled.fullmatch if fullmatch else compiled.search


def fits_format(value, code):
    return math.isnan(value) or struct.unpack(code, struct.pack(code, value)) == (value,)


def is_domain(name):
    *labels, top_level = name.split(".")
    is_label = re.compile("(?!..--)[a-zA-Z]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?").fullmatch
    return all(map(is_label, labels)) and top_level.upper() in provisional.get_top_level_domains() and len(name) <= 255


def is_email(address):
    match = re.fullmatch(r"[-\w!#$%&'*+/=^`{|}~]{1,64}@(.*)", address, re.ASCII)
    return match and is_domain(match[1]) and len(address) <= 254


def is_url(url):
    characters = r"(?:[-\w$.+!*'(),~/%s]|%%[0-9A-F]{2})*"
    match = re.fullmatch(rf"https?://([^:/]+)(:[1-9]\d*)?/{characters % ''}(#{characters % '?'})?", url, re.ASCII)
    return match and is_domain(match[1]) and int((match[2] or ":1")[1:]) < 2**16


SMALL_LEAVES = {
    "characters": st.characters(
        min_codepoint=0x38, max_codepoint=0x42, categories=["Nd", "Lu"], include_characters="é"
    ),
    "characters_excluded": st.characters(
        min_codepoint=0x7C, codec="ascii", exclude_categories="C", exclude_characters="}"
    ),
    "characters_codec": st.characters(min_codepoint=0x2020, max_codepoint=0x2030, codec="cp1252"),
    "characters_surrogates": st.characters(min_codepoint=0xD7FF, max_codepoint=0xD801),
    "text_of_union": st.text(st.just("a") | st.characters(categories=["Zl"]), max_size=2),
    "text_of_map": st.text(st.sampled_from("ab").map(str.upper), min_size=1, max_size=2),
    "regex_anchors": st.from_regex("^a?$"),
    "regex_branches": st.from_regex("(ab|c){1,2}d??", fullmatch=True),
    "regex_cases": st.from_regex("(?i:[k-l])é(?i:é)", fullmatch=True),
    "regex_references": st.from_regex(r"([ab])(-)?\1(?(2)x|y)", fullmatch=True),
    "regex_spaces": st.from_regex(r"\s", fullmatch=True),
    "regex_bytes": st.from_regex(rb"\A[\s\xff]\Z"),
    "regex_alphabet": st.from_regex(r"[^a]\W|z", fullmatch=True, alphabet="ab-\n"),
    "regex_lookahead": st.from_regex("(?!b)[abc]", fullmatch=True),
    "floats_open": st.floats(-1e-323, 1e-323, exclude_min=True, exclude_max=True),
    "floats_excluded_zero": st.floats(-0.0, 1e-323, exclude_min=True),
    "floats_16": st.floats(-(2**-23), 2**-23, width=16),
    "floats_16_largest": st.floats(65440, 65504, width=16) | st.floats(65504, width=16, exclude_min=True),
    "floats_32": st.floats(-1 - 2**-22, -1, width=32, exclude_max=True),
    "floats_normal": st.floats(-0.0, 2**-1022, allow_subnormal=False),
    "complex": st.complex_numbers(max_magnitude=0).map(abs),
    "decimals": st.decimals("-0.15", "0.2", places=1, allow_nan=True),
    "decimals_one": st.decimals(100, 100),
    "fractions": st.fractions("-1/2", 1, max_denominator=3),
    "fractions_negative": st.fractions("-1/2", "-1/3", max_denominator=5),
    "dates": st.dates(dt.date(2100, 2, 27), dt.date(2100, 3, 2)),
    "dates_new_year": st.dates(dt.date(1999, 12, 30), dt.date(2000, 1, 2)),
    "times": st.times(dt.time(0, 59, 59, 999_999), dt.time(1, 0, 0, 1), timezones=st.sampled_from([None, dt.UTC])),
    "datetimes": st.datetimes(noon - tick, noon + tick),
    "datetimes_existing": st.datetimes(gap - tick, gap + tick, timezones=st.just(oslo), allow_imaginary=False),
    "timedeltas": st.timedeltas(-2 * tick, tick),
    "addresses": st.ip_addresses(network="10.0.0.252/30") | st.ip_addresses(v=6, network="2001:db8::/127"),
    "slices": st.slices(1),
    "typed_dict": st.from_type(Settings).map(lambda settings: sorted(settings.items())),
    "abstract_class": st.from_type(Shape),
    "registered_type": st.from_type(tuple[Digit]),
    "type_variable": st.from_type(tuple[Bit, Bit]),
    "annotated": st.from_type(typing.Annotated[int, st.integers(1, 2)]),
    "type_of_union": st.from_type(type[int | str]),
    "bare_types": st.from_type(list | dict | pathlib.PurePosixPath),
}

LARGE_LEAVES = {
    "characters": st.characters(exclude_categories=["L", "Cn"]),
    "text_of_characters": st.text(st.characters(categories=["Lu", "N"]), min_size=1),
    "text_of_long_alphabet": st.text("bcd" + "".join(map(chr, range(0, 900, 2)))),
    "regex_search": with_regex(r"\d+\.\w*[^\W\d]\S"),
    "regex_multiline": with_regex(r"(?m)^(?:[a-f]{2}:)+.$"),
    "regex_context": with_regex(r"(?i)\b([^k]{1,3}?)(?<!x)\1\b"),
    "regex_bytes": with_regex(rb"(?s)\W.(\D\w?)*", fullmatch=True),
    "floats_16": (st.floats(width=16), lambda value: fits_format(value, "e")),
    "floats_32": (
        st.floats(width=32, allow_infinity=False, allow_subnormal=False),
        lambda value: fits_format(value, "f") and not math.isinf(value) and not 0 < abs(value) < 2**-126,
    ),
    "floats_open": st.floats(-math.inf, 0, exclude_min=True, exclude_max=True),
    "complex": (
        st.complex_numbers(min_magnitude=1, max_magnitude=9, width=64),
        lambda value: 0.999 < abs(value) < 9.001,
    ),
    "decimals": (st.decimals(max_value="0.5"), lambda value: value.is_nan() or value <= decimal.Decimal("0.5")),
    "decimals_places": (st.decimals(1, 999, places=3), lambda value: 1 <= value <= 999 and str(value)[-4] == "."),
    "fractions": (st.fractions("1/3"), lambda value: type(value) is fractions.Fraction and 3 * value >= 1),
    "dates": st.dates(dt.date(1999, 4, 30), dt.date(2001, 2, 28)),
    "times": st.times(),
    "datetimes": st.datetimes(noon, gap),
    "datetimes_aware": (
        st.datetimes(noon.replace(tzinfo=oslo), gap.replace(tzinfo=dt.UTC)),
        lambda value: noon.replace(tzinfo=oslo) <= value.astimezone(dt.UTC) <= gap.replace(tzinfo=dt.UTC),
    ),
    "timedeltas": st.timedeltas(min_value=-tick),
    "timezones": (st.timezones(), lambda zone: zone is zoneinfo.ZoneInfo(zone.key)),
    "timezone_keys": (st.timezone_keys(allow_prefix=False), lambda key: key in zoneinfo.available_timezones()),
    "uuids": (st.uuids(version=3), lambda value: type(value) is uuid.UUID and value.version == 3),
    "distinct_uuids": (st.lists(st.uuids(), min_size=2), lambda values: len(set(values)) == len(values)),
    "addresses": (st.ip_addresses(), lambda value: value == ipaddress.ip_address(str(value))),
    "domains": (provisional.domains(), is_domain),
    "emails": (st.emails(), is_email),
    "urls": (provisional.urls(), is_url),
    "empty_slices": (st.slices(0), lambda value: value.start is value.stop is None and value.step != 0),
    "recursive_class": (st.from_type(tuple[Chain, int]), lambda pair: type(pair[0]) is Chain),
    "deque": (st.from_type(collections.deque[int]), lambda value: type(value) is collections.deque),
}

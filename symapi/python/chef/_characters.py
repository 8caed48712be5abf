"""Strategies for characters and text. An alphabet is a tuple of sorted, disjoint, inclusive ranges of code points."""

from __future__ import annotations

import sys

from . import _strategies as st

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    Alphabet = tuple[tuple[int, int], ...]

# A composite may pass one long string as an alphabet in each run.
_MIN_CACHED_LENGTH = 256

# These caches are plain dicts, as importing functools would slow the start of each test.
_string_alphabets: dict[str, Alphabet] = {}
_category_alphabets: dict[tuple[str, ...], Alphabet] = {}
_codec_alphabets: dict[str, Alphabet] = {"ascii": ((0, 0x7F),), "iso8859-1": ((0, 0xFF),)}
_codec_alphabets |= dict.fromkeys(("utf-8", "utf-16", "utf-32"), st.ALL_BUT_SURROGATES)


def characters(
    *,
    codec: str | None = None,
    min_codepoint: int | None = None,
    max_codepoint: int | None = None,
    categories: Collection[str] | None = None,
    exclude_categories: Collection[str] | None = None,
    exclude_characters: Collection[str] | None = None,
    include_characters: Collection[str] | None = None,
    whitelist_categories: Collection[str] | None = None,
    blacklist_categories: Collection[str] | None = None,
    whitelist_characters: Collection[str] | None = None,
    blacklist_characters: Collection[str] | None = None,
) -> st.Strategy[str]:
    """Strings of one character, by default any, even a surrogate. The last four parameters are older names."""
    categories = whitelist_categories if categories is None else categories
    exclude_categories = blacklist_categories if exclude_categories is None else exclude_categories
    included = create_alphabet("".join(include_characters or whitelist_characters or ""))
    excluded = create_alphabet("".join(exclude_characters or blacklist_characters or ""))
    if categories is not None and exclude_categories is not None:
        raise ValueError("categories cannot go with exclude_categories")
    if intersect_alphabets(included, excluded):
        raise ValueError("include_characters and exclude_characters have a character in common")
    alphabet = _create_range(min_codepoint, max_codepoint)
    if categories is not None:
        alphabet = intersect_alphabets(alphabet, get_category_alphabet(*categories))
    if exclude_categories:
        alphabet = subtract_alphabets(alphabet, get_category_alphabet(*exclude_categories))
    if codec is not None:
        encodable = _get_codec_alphabet(codec)
        if subtract_alphabets(included, encodable):
            raise ValueError(f"include_characters has a character that codec={codec!r} cannot encode")
        alphabet = intersect_alphabets(alphabet, encodable)
    alphabet = merge_ranges(subtract_alphabets(alphabet, excluded) + included)
    if not alphabet:
        raise ValueError("the arguments of characters() allow no character")
    return st.Text(st.Sizes(1, 1), alphabet)


def text(
    alphabet: Iterable[str] | st.Strategy[str] | None = None, *, min_size: int = 0, max_size: int | None = None
) -> st.Strategy[str]:
    """Strings, by default of up to 16 characters from all of Unicode but the surrogates."""
    sizes, ranges = st.Sizes(min_size, max_size), resolve_alphabet(alphabet)
    if ranges is None:
        assert isinstance(alphabet, st.Strategy)
        return st.Mapped(st.Collection(list, alphabet, sizes), _join_characters, list)
    if not ranges and min_size > 0:
        raise ValueError(f"an empty alphabet cannot fill min_size={min_size}")
    return st.Text(sizes, ranges)


def _join_characters(elements: list[str]) -> str:
    for element in elements:
        _check_character(element)
    return "".join(elements)


def resolve_alphabet(alphabet: object) -> Alphabet | None:
    """Return the characters of an `alphabet` argument, or None for a strategy whose characters are not known."""
    match alphabet:
        case None:
            return st.ALL_BUT_SURROGATES
        case st.Text() if alphabet.sizes.low == alphabet.sizes.high == 1:
            return alphabet.alphabet
        case st.Sampled():
            return create_alphabet(alphabet.values)
        case st.OneOf() | st.Named() | st.Lazy() | st.Nothing():
            parts = [resolve_alphabet(part) for part in alphabet.parts]
            return None if None in parts else merge_ranges(pair for part in parts for pair in part or ())
        case st.Strategy():
            return None
    if not hasattr(alphabet, "__iter__"):
        raise TypeError(f"alphabet must be a string, a collection or a strategy, not {type(alphabet).__name__}")
    return create_alphabet(alphabet)


def create_alphabet(elements: Iterable[object]) -> Alphabet:
    if not isinstance(elements, str) or len(elements) < _MIN_CACHED_LENGTH:
        return merge_ranges((point, point) for point in map(ord, map(_check_character, elements)))
    if elements not in _string_alphabets:
        from _operator import lt

        is_sorted = all(map(lt, elements, elements[1:]))
        _string_alphabets[elements] = _find_ranges(elements if is_sorted else sorted(dict.fromkeys(elements)))
    return _string_alphabets[elements]


def _find_ranges(ascending: Sequence[str]) -> Alphabet:
    """Bisect for the end of each range, so that no Python code runs for each of a million characters."""
    ranges, start = [], 0
    while start < len(ascending):
        low, last, limit = ord(ascending[start]), start, len(ascending) - 1
        while last < limit:
            middle = (last + limit + 1) // 2
            last, limit = (middle, limit) if ord(ascending[middle]) - low == middle - start else (last, middle - 1)
        ranges.append((low, ord(ascending[last])))
        start = last + 1
    return tuple(ranges)


def merge_ranges(ranges: Iterable[tuple[int, int]]) -> Alphabet:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return tuple(merged)


def complement_alphabet(alphabet: Alphabet) -> Alphabet:
    starts, ends = [0] + [high + 1 for _, high in alphabet], [low - 1 for low, _ in alphabet] + [sys.maxunicode]
    return tuple((start, end) for start, end in zip(starts, ends, strict=True) if start <= end)


def subtract_alphabets(first: Alphabet, second: Alphabet) -> Alphabet:
    return complement_alphabet(merge_ranges(complement_alphabet(first) + second)) if second else first


def intersect_alphabets(first: Alphabet, second: Alphabet) -> Alphabet:
    return subtract_alphabets(first, complement_alphabet(second))


def get_category_alphabet(*names: str) -> Alphabet:
    """Return the characters of some Unicode general categories, such as "Lu", or major classes, such as "L"."""
    if names not in _category_alphabets:
        from ._unicode_categories import BOUNDS

        for name in names:
            if not any(name in (category, category[0]) for category in BOUNDS):
                raise ValueError(f"{name!r} is not a Unicode category")
        selected = "".join(bounds for category, bounds in BOUNDS.items() if category.startswith(names))
        ranges = zip(map(ord, selected[::2]), map(ord, selected[1::2]), strict=True)
        _category_alphabets[names] = merge_ranges(ranges)
    return _category_alphabets[names]


def _get_codec_alphabet(codec: str) -> Alphabet:
    """Return the characters that a codec decodes to, which it can also encode."""
    import codecs

    try:
        name = codecs.lookup(codec).name.removesuffix("-sig").removesuffix("-le").removesuffix("-be")
        if name not in _codec_alphabets:
            encoded = "".join(map(chr, range(sys.maxunicode + 1))).encode(codec, "ignore")
            decoded = dict.fromkeys(encoded.decode(codec, "ignore"))
            _codec_alphabets[name] = create_alphabet(c for c in decoded if c.encode(codec, "ignore"))
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"codec={codec!r} is not supported: {error}") from None
    return _codec_alphabets[name]


def _create_range(min_codepoint: int | None, max_codepoint: int | None) -> Alphabet:
    low, high = min_codepoint or 0, sys.maxunicode if max_codepoint is None else max_codepoint
    st.check_type("min_codepoint", low, int)
    st.check_type("max_codepoint", high, int)
    if not 0 <= low <= min(high, sys.maxunicode):
        raise ValueError(f"min_codepoint={low} must be from 0 to max_codepoint={high}")
    return ((low, min(high, sys.maxunicode)),)


def _check_character(element: object) -> str:
    if not isinstance(element, str) or len(element) != 1:
        raise TypeError(f"alphabet must hold single characters, not {element!r:.60}")
    return element

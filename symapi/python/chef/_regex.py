"""The strategy for strings that match a regular expression.

Each node of the parsed pattern becomes a strategy for a *fragment*: a string, a sequence of fragments, or a function of
the captured groups that returns a fragment. A node with no value within the alphabet becomes None.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any, AnyStr

from . import _characters as characters
from . import _strategies as st
from ._leaves import name_strategy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._characters import Alphabet

# How many repetitions are added to the minimum at most: of a character, of a group, and of a group inside a repetition.
_EXTRA_CHARACTERS, _EXTRA_GROUPS, _EXTRA_NESTED_GROUPS = 64, 16, 4

_EMPTY = st.just("")
_NEWLINE = st.just("\n")
_BYTES = ((0, 0xFF),)
_ASCII = ((0, 0x7F),)
_CHARACTER_OPERATORS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
# The general categories of each class, and its other characters in Unicode and in ASCII.
_CLASSES = {
    "DIGIT": (("Nd",), "", ""),
    "WORD": (("L", "N"), "_", "_"),
    "SPACE": (("Z",), "\t\n\v\f\r\x1c\x1d\x1e\x1f\x85", "\t\n\v\f\r"),
}


def from_regex(
    regex: AnyStr | re.Pattern[AnyStr],
    *,
    fullmatch: bool = False,
    alphabet: Collection[str] | st.Strategy[str] | None = None,
) -> st.Strategy[AnyStr]:
    """Strings that contain a match of the pattern, or with `fullmatch` that match it as a whole."""
    try:
        pattern = re.compile(regex)
    except re.error as error:
        raise ValueError(f"regex={regex!r:.60} is invalid: {error}") from None
    if isinstance(pattern.pattern, bytes) and alphabet is not None:
        raise TypeError("alphabet cannot go with a pattern of bytes")
    ranges = _BYTES if isinstance(pattern.pattern, bytes) else characters.resolve_alphabet(alphabet)
    if ranges is None:
        raise TypeError("the alphabet of from_regex must be characters(), sampled_from(), or a union of those")
    strategy, limits = _create_matches(pattern, bool(fullmatch), ranges)
    options: dict[str, object] = {"fullmatch": True} if fullmatch else {}
    options |= {} if alphabet is None else {"alphabet": st.Text(st.Sizes(1, 1), ranges)}
    options |= {"flags": re.RegexFlag(pattern.flags)} if pattern.flags & ~re.UNICODE else {}
    return name_strategy(strategy, "from_regex", pattern.pattern, **options, **limits)


@functools.lru_cache(maxsize=256)
def _create_matches(pattern: re.Pattern[Any], fullmatch: bool, alphabet: Alphabet) -> tuple[Any, dict[str, int]]:
    """Return the strategy, and the limits on repetitions that apply to it."""
    is_bytes = isinstance(pattern.pattern, bytes)
    nodes, flags = list(_parser.parse(pattern.pattern, pattern.flags)), pattern.flags | (re.ASCII if is_bytes else 0)
    translator = _Translator(alphabet)
    start, end = _remove_anchor(nodes, 0, "AT_BEGINNING"), _remove_anchor(nodes, -1, "AT_END")
    fragments = translator.translate_sequence(nodes, flags)
    if fragments is None:
        raise ValueError(f"regex={pattern.pattern!r:.60} matches no string within the alphabet")
    if not fullmatch:
        fragments = st.tuples(translator.create_padding(start, flags), fragments, translator.create_padding(end, flags))

    def render_match(fragment: object) -> str | bytes:
        text = _render_fragment(fragment, {})
        return text.encode("latin-1") if is_bytes else text

    matches: st.Strategy[Any] = st.Mapped(fragments, render_match)
    if isinstance(fragments, st.Text) and not is_bytes:
        matches = fragments
    if translator.needs_check:
        matches = matches.filter(pattern.fullmatch if fullmatch else pattern.search)
    return matches, translator.limits


def _remove_anchor(nodes: list[tuple[Any, Any]], index: int, prefix: str) -> str:
    """Remove the node at `index` and return its name if that starts with `prefix`, and else return ""."""
    is_anchor = nodes and str(nodes[index][0]) == "AT" and str(nodes[index][1]).startswith(prefix)
    return str(nodes.pop(index)[1]) if is_anchor else ""


def _render_fragment(fragment: Any, groups: dict[int, str]) -> str:
    if isinstance(fragment, str):
        return fragment
    if callable(fragment):
        return _render_fragment(fragment(groups), groups)
    return "".join([_render_fragment(part, groups) for part in fragment])


class _Translator:
    """`needs_check` records that a node depends on its context, so that a rendered string may not match."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.needs_check = False
        self.limits: dict[str, int] = {}
        self._alphabet, self._repeat_depth = alphabet, 0

    def create_padding(self, anchor: str, flags: int) -> st.Strategy[Any]:
        """Return the text before or after a match that starts or ends with this anchor, or with none."""
        if anchor.endswith("_STRING"):
            return _EMPTY
        if anchor and not flags & re.MULTILINE:
            return _EMPTY | _NEWLINE if anchor == "AT_END" else _EMPTY
        text = st.Text(self._limit_repeats(0, _parser.MAXREPEAT, "characters", _EXTRA_CHARACTERS), self._alphabet)
        if not anchor:
            return text
        return _EMPTY | (st.tuples(_NEWLINE, text) if anchor == "AT_END" else st.tuples(text, _NEWLINE))

    def translate_sequence(self, nodes: Iterable[tuple[Any, Any]], flags: int) -> st.Strategy[Any] | None:
        parts: list[st.Strategy[Any]] = []
        for operator, operand in nodes:
            part = self._translate_node(str(operator), operand, flags)
            if part is None:
                return None
            if isinstance(part, st.Sampled) and parts and isinstance(parts[-1], st.Sampled):
                part = st.just(f"{parts.pop().values[0]}{part.values[0]}")  # type: ignore[attr-defined]
            parts.append(part)
        return parts[0] if len(parts) == 1 else st.tuples(*parts)

    def _translate_node(self, operator: str, operand: Any, flags: int) -> st.Strategy[Any] | None:
        if operator in _CHARACTER_OPERATORS:
            ranges = self._compute_alphabet(operator, operand, flags)
            if len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
                return st.just(chr(ranges[0][0]))
            return st.Text(st.Sizes(1, 1), ranges) if ranges else None
        self.needs_check |= operator not in ("BRANCH", "SUBPATTERN", "MAX_REPEAT", "MIN_REPEAT")
        match operator:
            case "BRANCH":
                branches = [self.translate_sequence(branch, flags) for branch in operand[1]]
                return st.one_of(filter(None, branches)) if any(branches) else None
            case "SUBPATTERN":
                return self._translate_group(flags, *operand)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                return self._translate_repeat(flags, *operand)
            case "ATOMIC_GROUP":
                return self.translate_sequence(operand, flags)
            case "GROUPREF":
                return st.tuples(st.just(lambda groups: groups.get(operand, "")))
            case "GROUPREF_EXISTS":
                branches = [self.translate_sequence(branch or (), flags) or _EMPTY for branch in operand[1:]]
                pairs = st.tuples(*filter(None, branches))
                return st.Mapped(pairs, lambda pair: lambda groups: pair[operand[0] not in groups])
        return _EMPTY  # An assertion consumes nothing: the check of the whole string enforces it.

    def _translate_group(
        self, flags: int, index: int | None, added: int, removed: int, nodes: Any
    ) -> st.Strategy[Any] | None:
        removed |= re.ASCII if added & re.UNICODE else 0
        inner = self.translate_sequence(nodes, (int(flags) | added) & ~int(removed))
        if index is None or inner is None:
            return inner

        def capture_group(fragment: object, groups: dict[int, str]) -> str:
            groups[index] = _render_fragment(fragment, groups)
            return groups[index]

        return st.Mapped(inner, lambda fragment: functools.partial(capture_group, fragment))

    def _translate_repeat(self, flags: int, low: int, high: int, nodes: Any) -> st.Strategy[Any] | None:
        if len(nodes) == 1 and str(nodes[0][0]) in _CHARACTER_OPERATORS:
            ranges = self._compute_alphabet(str(nodes[0][0]), nodes[0][1], flags)
            if ranges:
                return st.Text(self._limit_repeats(low, high, "characters", _EXTRA_CHARACTERS), ranges)
            return None if low else _EMPTY
        name, extra = ("nested_groups", _EXTRA_NESTED_GROUPS) if self._repeat_depth else ("groups", _EXTRA_GROUPS)
        self._repeat_depth += high > 1
        element = self.translate_sequence(nodes, flags)
        self._repeat_depth -= high > 1
        if element is None:
            return None if low else _EMPTY
        return st.Collection(list, element, self._limit_repeats(low, high, name, extra))

    def _limit_repeats(self, low: int, high: int, name: str, extra: int) -> st.Sizes:
        """A stated maximum is kept unless it is far above the limit."""
        if high <= low + 4 * extra:
            return st.Sizes(low, high)
        self.limits[f"max_extra_{name}"] = extra
        return st.Sizes(low, low + extra)

    def _compute_alphabet(self, operator: str, operand: Any, flags: int) -> Alphabet:
        """Return the characters that a node of one character matches."""
        if operator == "ANY":
            return characters.subtract_alphabets(self._alphabet, () if flags & re.DOTALL else ((10, 10),))
        items = [(str(kind), value) for kind, value in operand] if operator == "IN" else [("LITERAL", operand)]
        listed = characters.merge_ranges(
            (value, value) if kind == "LITERAL" else value for kind, value in items if kind in ("LITERAL", "RANGE")
        )
        if flags & re.IGNORECASE:
            self.needs_check = True
            listed = characters.merge_ranges(listed + _swap_cases(listed, flags))
        classes = [_get_class_alphabet(str(value), flags) for kind, value in items if kind == "CATEGORY"]
        listed = characters.merge_ranges(sum(classes, listed))
        if operator == "NOT_LITERAL" or items[0][0] == "NEGATE":
            return characters.subtract_alphabets(self._alphabet, listed)
        return characters.intersect_alphabets(self._alphabet, listed)


def _get_class_alphabet(name: str, flags: int) -> Alphabet:
    """Return the characters of a class such as CATEGORY_NOT_DIGIT."""
    categories, unicode_characters, ascii_characters = _CLASSES[name.rpartition("_")[2]]
    alphabet = characters.get_category_alphabet(*categories)
    if flags & re.ASCII:
        alphabet = tuple(pair for pair in alphabet if pair[1] < 0x80) + characters.create_alphabet(ascii_characters)
    else:
        alphabet += characters.create_alphabet(unicode_characters)
    alphabet = characters.merge_ranges(alphabet)
    return characters.complement_alphabet(alphabet) if "_NOT_" in name else alphabet


def _swap_cases(alphabet: Alphabet, flags: int) -> Alphabet:
    is_ascii = flags & re.ASCII or not alphabet or alphabet[-1][1] < 0x80
    cased = characters.intersect_alphabets(
        alphabet, _ASCII if is_ascii else characters.get_category_alphabet("Lu", "Ll")
    )
    swapped = (chr(point).swapcase() for low, high in cased for point in range(low, high + 1))
    return characters.create_alphabet(text for text in swapped if len(text) == 1)

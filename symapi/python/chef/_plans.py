"""Lowers strategies to the plans that the driver draws from; `_chef.pyi` lists their forms."""

from __future__ import annotations

from . import _strategies as st
from ._literals import Call
from ._state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ._literals import Writer

    Plan = tuple[Any, ...]

MAX_DRAWS = 2**23
MAX_DEPTH = 32

DIGIT_BITS = 30
_INT64 = 2**63
# The least and greatest character that calls for each way to store a str: ASCII, Latin-1, UCS-2, UCS-4.
_STORAGE = ((0, 0x7F), (0x80, 0xFF), (0x100, 0xFFFF), (0x10000, 0x10FFFF))

_MIN_CACHED_RANGES, _MAX_CACHED_ALPHABETS = 8, 64
# An entry holds its alphabet too, so that no other takes its id.
_cached_storages: dict[int, tuple[object, list[tuple[bytes, int, int]]]] = {}


def create_constant(value: object) -> Plan:
    return ("constant", (), value)


def create_call(target: Callable[..., object], parts: Iterable[Plan], keywords: Iterable[str] = ()) -> Plan:
    return ("call", tuple(parts), target, tuple(keywords))


def lower_all(strategies: Iterable[st.Strategy[object]], writer: Writer | None = None) -> tuple[Plan, ...]:
    """Return a plan for each strategy.

    With a writer, the plans make the same draws but call none of the user's code, and give values for that writer.
    That needs strategies for which `is_static` holds.
    """
    labels: dict[object, int] = {}

    def get_label(strategy: st.Strategy[object]) -> int:
        return labels.setdefault(_get_shape(strategy), len(labels))

    def lower(strategy: st.Strategy[object], depth: int) -> Plan:
        if depth > MAX_DEPTH:
            raise ValueError(f"its strategies are nested more than {MAX_DEPTH} deep")
        parts = tuple(lower(part, depth + (not isinstance(strategy, st.Wrapper))) for part in strategy.parts)
        return lower_strategy(strategy, parts, get_label, writer)

    plans = tuple(lower(strategy, 1) for strategy in strategies)
    draws = sum(map(_count_draws, plans))
    if draws > MAX_DRAWS:
        raise ValueError(f"its inputs take up to {draws:,} values, and the limit is {MAX_DRAWS:,}: lower a size")
    return plans


def is_static(strategy: st.Strategy[object]) -> bool:
    """Report whether the literal of each value follows from the draws, with no call of the user's code."""
    if isinstance(strategy, (st.Mapped, st.Filtered, st.Dynamic)):
        return False
    return not (isinstance(strategy, st.Collection) and strategy.keys) and all(map(is_static, strategy.parts))


def lower_strategy(
    strategy: st.Strategy[object],
    parts: tuple[Plan, ...],
    get_label: Callable[[st.Strategy[object]], int],
    writer: Writer | None = None,
) -> Plan:
    """Return the plan of a strategy, given those of its parts. Spans with equal labels can replace each other."""
    if isinstance(strategy, st.Collection):
        element = strategy.parts[0]
        if not writer and (constants := _get_distinct_constants(strategy)):
            parts = (("integer", (), 0, len(constants) - 1),)
        # Each element of a list has a span.
        parts = parts if _has_span(element) else (("span", parts, get_label(element), False),)
    plan = _lower_node(strategy, parts, writer)
    if isinstance(strategy, st.Dynamic):
        return ("span", (plan,), compute_label(strategy, ()), False)
    if parts and not isinstance(strategy, st.Wrapper):
        return ("span", (plan,), get_label(strategy), isinstance(strategy, st.Collection))
    return plan


def compute_label(strategy: st.Strategy[object], part_labels: Iterable[int]) -> int:
    """Return a label that is the same in every run, and does not depend on bounds, which may be symbolic."""
    code = getattr(getattr(strategy, "function", None), "__code__", None)
    label = sum(type(strategy).__name__.encode()) + (code.co_firstlineno << 12 if code else 0)
    for part_label in part_labels:
        label = label * 1021 + part_label
    return label % 0x3FFFFFFF


def _has_span(strategy: st.Strategy[object]) -> bool:
    if isinstance(strategy, st.Wrapper):
        return _has_span(strategy.parts[0])
    return bool(strategy.parts) or isinstance(strategy, st.Dynamic)


def _get_shape(strategy: st.Strategy[object]) -> object:
    """Return a key that is equal for two strategies if the draws of one suit the other."""
    fields = [getattr(strategy, name, None) for name in ("low", "high", "alphabet")]
    if isinstance(strategy, st.Dynamic):
        return compute_label(strategy, ())
    return type(strategy), *fields, len(getattr(strategy, "values", ())), *map(_get_shape, strategy.parts)


def _lower_node(strategy: st.Strategy[object], parts: tuple[Plan, ...], writer: Writer | None) -> Plan:
    match strategy:
        case st.Booleans():
            return ("boolean", ())
        case st.Integers():
            return _create_choice(list_integer_classes(strategy), prefer_first=True)
        case st.Floats():
            return ("float", (), strategy.low, strategy.high, strategy.nan)
        case st.Binary():
            sizes = strategy.sizes
            return ("bytes", (), sizes.low, sizes.high) if sizes.high else create_constant(b"")
        case st.Text():
            return _create_choice(list_text_classes(strategy) or [create_constant("")], prefer_first=True)
        case st.Sampled():
            if writer:
                for value in strategy.values:
                    writer.pin(value)
            return _create_choice(map(create_constant, strategy.values))
        case st.OneOf():
            return _create_choice(parts)
        case st.Tuples():
            return ("tuple", parts)
        case st.Collection():
            return _lower_collection(strategy, ("list", parts, strategy.sizes.low, strategy.get_max_length()), writer)
        case st.Builds() if writer:
            writer.pin(strategy.target)
            return create_call(Call, [create_constant(strategy.target), create_constant(strategy.keywords), *parts])
        case st.Builds():
            return create_call(strategy.target, parts, strategy.keywords)
        case st.Mapped():
            return create_call(strategy.function, parts)
        case st.Filtered():
            return create_call(strategy.check_value, parts)
        case st.Wrapper():
            return parts[0]
        case st.Dynamic():
            from ._engine.drawing import ENGINE_SOURCE

            return create_call(strategy.draw_from, [create_constant(ENGINE_SOURCE)])
    error = TypeError(f"{type(strategy).__name__} is not one of Chef's strategies")
    if state.has_started:
        st.Invalid(error).raise_limit()
    raise error


def _lower_collection(strategy: st.Collection, elements: Plan, writer: Writer | None) -> Plan:
    if strategy.is_unique and not writer:
        from _chef import assume_canonical

        if constants := _get_distinct_constants(strategy):
            elements = create_call(_select_constants, [elements, *map(create_constant, (constants, assume_canonical))])
        return create_call(strategy.collect, [elements, create_constant(assume_canonical)])
    return elements if strategy.kind is list else create_call(strategy.kind, [elements])


def _get_distinct_constants(strategy: st.Collection) -> tuple[object, ...]:
    """Return the constants of a collection that takes each at most once, if it has several. It draws indices."""
    (element,) = strategy.parts
    is_sampled = isinstance(element, st.Sampled) and len(element.values) > 1
    return element.values if is_sampled and strategy.is_unique else ()  # type: ignore[attr-defined]


def _select_constants(
    indices: list[int], constants: tuple[object, ...], assume_canonical: Callable[[bool], bool]
) -> list[object]:
    """Rule out a repeated index while it is symbolic. A choice of a constant would fork on every sequence first."""
    for position, index in enumerate(indices):
        assume_canonical(index not in indices[:position])
    return [constants[index] for index in indices]


def _create_choice(parts: Iterable[Plan], prefer_first: bool = False) -> Plan:
    parts = tuple(parts)
    return parts[0] if len(parts) == 1 else ("choice", parts, prefer_first)


def is_narrow(strategy: st.Integers) -> bool:
    """Report whether one draw gives the integer."""
    return -_INT64 <= strategy.low and strategy.high < _INT64


def list_integer_classes(strategy: st.Integers) -> list[Plan]:
    """Return a plan for each way to store the integers."""
    low, high = strategy.low, strategy.high
    if is_narrow(strategy):
        return [("integer", (), low, high)]
    digit = 2**DIGIT_BITS
    narrow = [(1 - digit, digit - 1), (digit, _INT64 - 1), (-_INT64, -digit)]
    cuts = [(max(low, first), min(high, last)) for first, last in narrow]
    classes: list[Plan] = [("integer", (), first, last) for first, last in cuts if first <= last]
    if high >= _INT64:
        classes.append(("wide", (), max(low, _INT64), high))
    if low < -_INT64:
        classes.append(("wide", (), min(high, -_INT64 - 1), low))
    return classes


def list_text_classes(strategy: st.Text) -> list[Plan]:
    """Return a plan for each way to store the texts, or none if the only text is empty."""
    low, high = strategy.sizes.low, strategy.sizes.high
    return [("text", (), low, high, *storage) for storage in _get_storages(strategy.alphabet)] if high else []


def _get_storages(alphabet: tuple[tuple[int, int], ...]) -> list[tuple[bytes, int, int]]:
    """Cache those of an alphabet with many ranges by its identity, as a composite may name it in each run."""
    if len(alphabet) < _MIN_CACHED_RANGES:
        return _ALL_STORAGES if alphabet is st.ALL_BUT_SURROGATES else _list_storages(alphabet)
    if id(alphabet) not in _cached_storages:
        if len(_cached_storages) == _MAX_CACHED_ALPHABETS:
            _cached_storages.clear()
        _cached_storages[id(alphabet)] = alphabet, _list_storages(alphabet)
    return _cached_storages[id(alphabet)][1]


def _list_storages(alphabet: tuple[tuple[int, int], ...]) -> list[tuple[bytes, int, int]]:
    """Return the last fields of those plans."""
    storages: list[tuple[bytes, int, int]] = []
    for least, greatest in _STORAGE:
        ranges = [(low, min(high, greatest)) for low, high in alphabet if low <= greatest]
        if ranges and ranges[-1][1] >= least:
            packed = b"".join([bound.to_bytes(4, "little") for pair in ranges for bound in pair])
            storages.append((packed, least if storages else 0, greatest))
    return storages


_ALL_STORAGES = _list_storages(st.ALL_BUT_SURROGATES)


def _count_draws(plan: Plan) -> int:
    """Return the most values that a plan can draw. An element counts even if it draws none."""
    kind, parts, *fields = plan
    inner = [_count_draws(part) for part in parts]
    match kind:
        case "boolean" | "integer" | "float":
            return 1
        case "wide":
            return int(fields[1].bit_length()) // DIGIT_BITS + 1
        case "bytes" | "text":
            return 1 + int(fields[1])
        case "choice":
            return 1 + max(inner)
        case "list":
            return 1 + int(fields[1]) * max(1, inner[0])
    return sum(inner)

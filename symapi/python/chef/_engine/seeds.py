"""Serves the requests that turn literals and sample files into draws, and back."""

from __future__ import annotations

import _chef

from .. import _plans as plans
from .. import _samples
from .. import _strategies as st
from .._encoding import Encoder, OutOfBoundsError
from .._state import Rejected
from .errors import RequestError, explain_error
from .growth import grow_sizes
from .inversion import InvertingEncoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .._literals import Writer
    from .test import Test


def fit_examples(strategies: list[st.Strategy[object]], examples: Iterable[list[object]], writer: Writer) -> bool:
    """Grow the sizes, and report whether any has grown. An example that cannot fit still runs as it is."""
    has_grown = False
    for values in examples:
        encoder = Encoder(writer)
        try:
            encoder.add_all(strategies, values)
            if encoder.overflows:
                grow_sizes(strategies, encoder.overflows)
                has_grown = True
        except (OutOfBoundsError, ValueError):
            continue
    return has_grown


def fit_samples(test: Test, length: int) -> None:
    """Grow the size of the parameter that takes samples, unless it is stated."""
    string = _samples.find_string_strategy(test.strategies[_get_sample_index(test)])
    if string and not string.sizes.is_stated and length > string.sizes.high:
        try:
            grow_sizes(test.strategies, [(string.sizes, length)])
        except ValueError as error:
            raise RequestError(f"{test.name}: {error}") from None
        test.has_grown = True
        test.compile_plans()


def encode_literals(test: Test, literals: list[str]) -> dict[str, object]:
    return _encode(test, test.strategies, _evaluate_literals(test, literals))


def encode_sample(test: Test, data: bytes) -> dict[str, object]:
    index = _get_sample_index(test)
    try:
        value = _samples.convert_sample(test.strategies[index], data)
    except UnicodeDecodeError as error:
        return {"mismatch": f"it is not UTF-8, at byte {error.start}"}
    earlier = test.strategies[:index]
    try:
        writer = test.writer if all(map(plans.is_static, earlier)) else None
        _chef.draw(_chef.compile(("tuple", plans.lower_all(earlier, writer))))
    except (Exception, Rejected):
        return {"mismatch": "the simplest draws give no values for the parameters before it"}
    return _encode(test, [test.strategies[index]], [value])


def extract_sample(test: Test, literals: list[str]) -> dict[str, object]:
    value = _evaluate_literals(test, literals)[_get_sample_index(test)]
    if isinstance(value, str):
        value = value.encode("utf-8", "surrogatepass")
    return {"data": value.hex()} if isinstance(value, (bytes, bytearray)) else {}


def _get_sample_index(test: Test) -> int:
    if test.sample_index is None:
        raise RequestError(f"{test.name} has no parameter that takes text or bytes")
    return test.sample_index


def _encode(test: Test, strategies: list[st.Strategy[object]], values: list[object]) -> dict[str, object]:
    encoder = InvertingEncoder(test.writer)
    try:
        encoder.add_all(strategies, values)
    except OutOfBoundsError as error:
        return {"mismatch": str(error)}
    return {"draws": encoder.format_draws()}


def _evaluate_literals(test: Test, literals: list[str]) -> list[object]:
    test.check_arity(literals)
    targets = [target for target in _list_targets(test.strategies) if target is not bytearray]
    try:
        return [_evaluate_literal(test, index, literal, targets) for index, literal in enumerate(literals)]
    except Exception as error:
        raise RequestError(f"cannot evaluate the arguments: {explain_error(error)}") from None


def _evaluate_literal(test: Test, index: int, literal: str, targets: list[object]) -> object:
    if literal.startswith("__example__("):
        return eval(literal, {"__example__": test.list_example_values(index).__getitem__})
    if not targets:
        return eval(literal, test.writer.namespace)
    from .calls import parse_literal

    return parse_literal(literal, "<literal>", test.writer.namespace, targets)


def _list_targets(strategies: Iterable[st.Strategy[object]]) -> Iterator[object]:
    for strategy in strategies:
        if isinstance(strategy, st.Builds):
            yield strategy.target
        yield from _list_targets(strategy.parts)

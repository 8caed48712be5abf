"""Creates the harnesses of round trips and of hashes."""

from __future__ import annotations

from . import inputs
from .discovery import EntryPoint, is_async
from .harness import Harness, name_parameters
from .inference import Argument, Call, infer_call, is_required, list_parameters
from .probing import run_probe

# The domains of a round trip, the widest first.
_DOMAINS = [
    inputs.JSON_VALUE,
    inputs.SHORT_TEXT,
    inputs.BYTES,
    inputs.GUESSES["dict"].mark_guessed(),
    inputs.INTEGER,
    inputs.create_list(inputs.INTEGER),
]


def create_hash_harness(call: Call) -> Harness | None:
    call = call.drop_empty_options()
    first, second = name_parameters(call, (), "_1"), name_parameters(call, (), "_2")
    statements = [f"{call.format(row)} == {call.format(row)}; hash({call.format(row)})" for row in call.list_samples()]
    probe = run_probe(statements, call.list_modules())
    body = [
        f"first, second = {call.format([*first])}, {call.format([*second])}",
        'assert first != second or hash(first) == hash(second), "equal objects have different hashes"',
    ]
    return Harness(first | second, body, [call], [probe], []) if first and probe.has_returned else None


def _format_round_trip(entry: EntryPoint, encoding: str) -> list[str]:
    return [
        f"encoded = {encoding}",
        "try:",
        f"    decoded = {entry.inverse}(encoded)",
        "except Exception as error:",
        f'    raise AssertionError("{entry.inverse} fails on a result of {entry.path}") from error',
        f'assert decoded == original, "{entry.inverse} does not invert {entry.path}"',
    ]


def create_round_trip_harness(entry: EntryPoint) -> Harness | None:
    """Take the widest domain on whose samples the round trip holds."""
    if is_async(entry.value) or sum(map(is_required, list_parameters(entry.value))) != 1:
        return None
    for domain in _DOMAINS:
        statements = [f"assert {entry.inverse}({entry.path}({sample})) == {sample}" for sample in domain.samples]
        probes = [run_probe([statement], [entry.module]) for statement in statements]
        if all(probe.has_returned for probe in probes):
            call = Call(entry.path, (Argument("original", "", domain),), (entry.module,))
            body = _format_round_trip(entry, f"{entry.path}(original)")
            return Harness({"original": domain.strategy}, body, [call], probes, [])
    return None


def create_method_round_trip_harness(entry: EntryPoint) -> Harness | None:
    """The round trip must hold for each sample that the constructor accepts."""
    class_path, _, method = entry.path.rpartition(".")
    if not (call := infer_call(Call(class_path, (), (entry.module,)), entry.value)):
        return None
    call = call.drop_empty_options()
    check = f"assert {entry.inverse}(original.{method}()) == original"
    rows = [row for row in call.list_rows() if call.probe([row]).has_returned]
    probes = [run_probe([f"original = {call.format(row)}; {check}"], call.list_modules()) for row in rows]
    strategies = {
        name: strategy.replace("chef.floats()", "chef.floats(allow_nan=False)")
        for name, strategy in name_parameters(call, call.examples).items()
    }
    body = [f"original = {call.format([*strategies])}", *_format_round_trip(entry, f"original.{method}()")]
    holds = strategies and probes and all(probe.has_returned for probe in probes)
    return Harness(strategies, body, [call], probes, [*call.examples]) if holds else None

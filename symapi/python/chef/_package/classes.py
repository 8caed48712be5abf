"""Creates the harness of a class: a constructor, and a sequence of methods."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from . import inputs
from .discovery import get_code, list_methods, list_operators, package
from .harness import MAX_METHODS, Harness, format_statement, name_parameters
from .inference import Call, infer_call
from .probing import FAILED, Probe, run_probe
from .recording import MAX_METHOD_CALLS, novel_calls, recorded_calls

_MAX_SEQUENCES, _MAX_WRITERS = 128, 2


class Sequence(NamedTuple):
    """The row of a constructor, and the name and the row of each method that is then called."""

    first_row: tuple[str, ...]
    steps: tuple[tuple[str, tuple[str, ...]], ...]


def _list_recorded_sequences(cls: type, constructor: Call, methods: dict[str, Call]) -> Iterator[Sequence]:
    """Yield what the project's tests did with an instance, up to each call that reached a new line."""
    names = {get_code(getattr(cls, name)): name for name in methods}
    for call in [call for code in names if code for call in novel_calls.get(code, ())]:
        if call.history and call.history[0].code is get_code(cls):
            steps = [(names[step.code], step) for step in (*call.history[1:], call) if step.code in names]
            rows = tuple((name, methods[name].create_row(step)) for name, step in steps)
            yield Sequence(constructor.create_row(call.history[0]), rows)


def _format_set_up(constructor: Call, row: tuple[str, ...], is_entered: bool) -> str:
    return f"instance = {constructor.format(row)}" + "; instance.__enter__()" * is_entered


def _probe_sequence(sequence: Sequence, constructor: Call, methods: dict[str, Call], is_entered: bool) -> Probe:
    statements = [_format_set_up(constructor, sequence.first_row, is_entered)]
    statements += [f"result = {methods[name].format(row)}" for name, row in sequence.steps]
    modules = [module for call in [constructor, *methods.values()] for module in call.list_modules()]
    return run_probe(["; ".join(statements)], modules)


def _infer_methods(cls: type, constructor: Call, set_up: str) -> dict[str, Call]:
    """Take first the methods that the project's tests call. Only those tests can tell the operand of an operator."""
    public = list_methods(cls)
    tested = [name for name in public + list_operators(cls) if get_code(getattr(cls, name)) in recorded_calls]
    names = [*dict.fromkeys(tested + public)][: 2 * MAX_METHODS]
    methods: dict[str, Call] = {}
    base = Call("", (), (*constructor.list_modules(),), f"{set_up}; ")
    for name in names:
        call = base._replace(callee=f"instance.{name}")
        if len(methods) < MAX_METHODS and (inferred := infer_call(call, getattr(cls, name), True)):
            methods[name] = inferred
    # A method that fails on a new instance may need the data that another adds.
    writers = [call for call in methods.values() if len(call.arguments) > 1 and call.probe().has_returned]
    for name, writer in itertools.product([name for name in names if name not in methods], writers[:_MAX_WRITERS]):
        setup = f"{base.setup}{writer.format(writer.list_rows()[0])}; "
        call = Call(f"instance.{name}", (), (*writer.list_modules(),), setup)
        is_due = name not in methods and len(methods) < MAX_METHODS
        inferred = infer_call(call, getattr(cls, name), True) if is_due else None
        if inferred and inferred.probe().has_returned and inferred._replace(setup=base.setup).probe().fitness >= FAILED:
            methods[name] = inferred
    return methods


def create_class_harness(constructor: Call, cls: type, is_factory: bool = False) -> Harness | None:
    """The methods of a context manager are called in a `with` statement."""
    first_row = next((row for row in constructor.list_rows() if constructor.probe([row]).has_returned), None)
    if not first_row or (is_factory and cls not in constructor.probe([first_row]).result_classes):
        return None
    is_entered = package.defines(getattr(cls, "__exit__", None))
    is_entered = (
        is_entered
        and run_probe([_format_set_up(constructor, first_row, True)], constructor.list_modules()).has_returned
    )
    methods = _infer_methods(cls, constructor, _format_set_up(constructor, first_row, is_entered))
    if not methods:
        return None
    sequences = (
        [] if is_factory else [*dict.fromkeys(_list_recorded_sequences(cls, constructor, methods))][:_MAX_SEQUENCES]
    )
    sequences += [Sequence(first_row, ((name, row),)) for name, call in methods.items() for row in call.examples]
    sequences += [Sequence(row, ()) for row in constructor.examples]
    lines: set[tuple[int, int]] = set()
    probes = {sequence: _probe_sequence(sequence, constructor, methods, is_entered) for sequence in sequences}
    probes = {sequence: probe for sequence, probe in probes.items() if probe.extend_lines(lines)}
    constructor = constructor.add_options(sequence.first_row[-1] for sequence in probes).drop_empty_options()
    steps = [step for sequence in probes for step in sequence.steps]
    for name, call in methods.items():
        methods[name] = call.add_options(row[-1] for other, row in steps if other == name).drop_empty_options()
    harness = _format_class_harness(constructor, methods, probes)
    if is_entered:
        harness.body[1:] = ["with instance:", *("    " + line for line in harness.body[1:])]
    return harness


def _format_class_harness(constructor: Call, methods: dict[str, Call], probes: dict[Sequence, Probe]) -> Harness:
    strategies = name_parameters(constructor, [sequence.first_row for sequence in probes])
    harness = Harness(strategies, [], [constructor, *methods.values()], [constructor.probe(), *probes.values()], [])
    harness.body.extend([f"instance = {constructor.format([*strategies])}", "for method, *arguments in calls:"])
    choices: list[str] = []
    for name, call in methods.items():
        harness.probes.append(call.probe([*call.examples[:4]]))
        statement = format_statement(call, (f"arguments[{i}]" for i in range(len(call.arguments))), harness.probes[-1])
        harness.body.extend([f"    {'elif' if choices else 'if'} method == {name!r}:", f"        {statement}"])
        rows = [row for sequence in probes for other, row in sequence.steps if other == name]
        parts = [f"chef.just({name!r})", *name_parameters(call, rows).values()]
        choices.append(f"            chef.tuples({', '.join(parts)}),\n")
    for first_row, steps in probes:
        calls = [inputs.format_tuple([repr(name), *row[: len(methods[name].arguments)]]) for name, row in steps]
        harness.examples.append((*first_row[: len(constructor.arguments)], f"[{', '.join(calls)}]"))
    choice = f"chef.one_of(\n{''.join(choices)}        )"
    strategies["calls"] = f"chef.lists(\n        {choice},\n        max_size={MAX_METHOD_CALLS},\n    )"
    return harness

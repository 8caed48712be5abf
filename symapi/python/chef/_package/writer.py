"""Writes the source of the test for one entry point."""

from __future__ import annotations

from collections.abc import Iterator

from .classes import create_class_harness
from .discovery import (
    EntryPoint,
    estimate_reach,
    get_code,
    is_async,
    is_internal,
    list_methods,
    list_properties,
    package,
    reads_stream,
)
from .harness import MAX_METHODS, Harness, format_statement, name_parameters
from .inference import Call, infer_call, is_required, list_parameters
from .probing import FAILED, HELPER_MODULES, HELPERS, Probe, list_helpers, run_probe
from .properties import create_hash_harness, create_method_round_trip_harness, create_round_trip_harness


def _probe_result_members(call: Call, probe: Probe) -> Iterator[tuple[str, Probe]]:
    """Yield the properties of a call's result, and its methods that need no argument, if they do more than return."""
    for cls, statement in list(probe.result_classes.items())[:2]:
        methods = [
            name
            for name in list_methods(cls)
            if not is_async(method := getattr(cls, name)) and not any(map(is_required, list_parameters(method, True)))
        ]
        call_lines = run_probe([statement], call.list_modules()).lines
        for name in [*methods, *list_properties(cls)][:MAX_METHODS]:
            member_probe = run_probe([f"{statement}; use_member(result, {name!r})"], call.list_modules())
            is_usable = member_probe.fitness >= FAILED and not member_probe.accesses_system
            if is_usable and len(member_probe.lines - call_lines) > 1:
                yield name, member_probe


def _create_function_harness(call: Call, should_probe: bool) -> Harness | None:
    call = call.drop_empty_options()
    strategies, probe = name_parameters(call, call.examples), call.probe() if should_probe else Probe()
    if not strategies:
        return None
    members = {} if probe.is_lazy else dict(_probe_result_members(call, probe))
    if not members:
        return Harness(strategies, [format_statement(call, strategies, probe)], [call], [probe], [*call.examples])
    # An index forks only where it is used, after the call. A choice of names would fork before it.
    body = [f"result = {call.format([*strategies])}", f"use_member(result, {[*members]}[member_index])"]
    strategies["member_index"] = f"chef.integers(0, {len(members) - 1})"
    return Harness(strategies, body, [call], [probe, *members.values()], [(*row, "0") for row in call.examples])


def _create_harness(entry: EntryPoint, should_probe: bool) -> Harness | None:
    if not should_probe and entry.kind not in ("function", "class"):
        return None
    if entry.kind == "round_trip":
        is_method = isinstance(entry.value, type)
        return create_method_round_trip_harness(entry) if is_method else create_round_trip_harness(entry)
    call = infer_call(Call(entry.path, (), (entry.module,)), entry.value, should_probe=should_probe)
    if not call:
        return None
    if entry.kind == "hash":
        return create_hash_harness(call)
    if entry.kind == "factory":
        return create_class_harness(call, entry.value.__self__, is_factory=True)
    harness = create_class_harness(call, entry.value) if entry.kind == "class" and should_probe else None
    return harness or _create_function_harness(call, should_probe)


def write_harness(name: str, entry: EntryPoint, should_probe: bool) -> dict[str, object]:
    """Return the reply to the request `package write`."""
    if is_internal(entry):
        return {"is_internal": True}
    harness = _create_harness(entry, should_probe)
    functions = [code for probe in harness.probes for code in probe.functions.values()] if harness else []
    if not harness or (should_probe and not functions):
        return {}
    guessed_types = sorted({name for call in harness.calls for name in call.list_guessed_types()})
    lines = [
        "@chef.given(",
        *(f"    {parameter}={strategy}," for parameter, strategy in harness.strategies.items()),
        ")",
        *(f"@chef.example({', '.join(example)})" for example in dict.fromkeys(harness.examples)),
        f"@chef.allow_rejections({package.name!r}{f', guessed_types={guessed_types}' if guessed_types else ''})",
        f"def {name}({', '.join(harness.strategies)}):",
        *("    " + line for line in harness.body),
    ]
    helpers = list_helpers(harness.body)
    modules = [module for call in harness.calls for module in call.list_modules()]
    modules += ["chef", *(module for helper in helpers for module in HELPER_MODULES[helper])]
    own_code = get_code(entry.value)
    reach = {f"{code.co_filename}:{code.co_firstlineno}": len(code.co_code) for code in functions}
    if should_probe and reads_stream(entry) and not any(probe.has_returned for probe in harness.probes):
        reach[name] = estimate_reach(entry.value)  # The samples have not passed the check of a header.
    return {
        "source": "\n".join(lines),
        "imports": [f"import {module}" for module in modules],
        "helpers": [HELPERS[helper] for helper in helpers],
        "reach": reach,
        "function": f"{own_code.co_filename}:{own_code.co_firstlineno}" if own_code else "",
        "kind": entry.kind.replace("factory", "class"),
        "is_exported": entry.is_exported,
    }

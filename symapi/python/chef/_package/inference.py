"""Chooses the arguments of a call: from annotations, else from recorded calls, else by probing guesses."""

from __future__ import annotations

import collections.abc
import functools
import inspect
import pathlib
import re
import typing
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .._annotations import evaluate_annotation
from . import inputs
from .discovery import find_path, get_code, is_async, is_parser_name, is_public, list_classes
from .inputs import Input
from .probing import FAILED, Probe, run_probe
from .recording import RecordedCall, list_calls

_MAX_GUESSED_PARAMETERS, _MAX_OPTIONS, _MAX_FLAGS, _MAX_CONSTRUCTOR_DEPTH = 4, 4, 16, 2
# How many recorded calls are probed, besides those that reached a new line.
_MAX_OTHER_CALLS = 32
# The optional parameters that hold a function's input, and those that must keep their defaults.
_DATA_NAME = re.compile(r"(.*_)?(contents?|data|bytes|buffer|text|string|source|stream|markup|iterable|items)")
_FIXED_NAME = re.compile(r"_.*|.*(debug|verbos|encoding|errors|charset|flags|mode|path|file|dir).*")
_SHAPELESS_LITERALS = "None", "[]", "{}"

_constructors: dict[type, Input | None] = {}
_open_constructors: list[type] = []


class Argument(NamedTuple):
    """`prefix` is "" for a positional argument, "name=" or "**"."""

    name: str
    prefix: str
    source: Input


class Call(NamedTuple):
    """`setup` holds the statements that define what `callee` names. Each example has a literal for each argument.

    `defaults` has the literal of each parameter's default. The last argument of a call with defaults is its options: a
    choice among dictionaries of keywords.
    """

    callee: str
    arguments: tuple[Argument, ...]
    modules: tuple[str, ...]
    setup: str = ""
    examples: tuple[tuple[str, ...], ...] = ()
    defaults: dict[str, str | None] | None = None
    is_async: bool = False

    def format(self, data: list[str] | tuple[str, ...]) -> str:
        pairs = zip(self.arguments, data, strict=True)
        call = f"{self.callee}({', '.join(item.prefix + item.source.format_argument(text) for item, text in pairs)})"
        return f"run_async({call})" if self.is_async else call

    def list_samples(self) -> list[tuple[str, ...]]:
        columns = [argument.source.samples for argument in self.arguments]
        row_count = min(max(map(len, columns), default=1), 5)
        return [tuple(column[i % len(column)] for column in columns) for i in range(row_count)]

    def list_rows(self) -> list[tuple[str, ...]]:
        return [*self.examples, *self.list_samples()]

    def list_modules(self) -> list[str]:
        return [*self.modules, *(name for argument in self.arguments for name in argument.source.modules)]

    def list_guessed_types(self) -> list[str]:
        return [name for argument in self.arguments for name in argument.source.guessed_types]

    def probe(self, rows: list[tuple[str, ...]] | None = None) -> Probe:
        rows = rows or [*self.examples] or self.list_samples()
        return run_probe([f"{self.setup}result = {self.format(row)}" for row in rows], self.list_modules())

    def replace_source(self, index: int, source: Input) -> Call:
        argument = self.arguments[index]._replace(source=source)
        return self._replace(arguments=(*self.arguments[:index], argument, *self.arguments[index + 1 :]))

    def create_row(self, recorded: RecordedCall) -> tuple[str, ...]:
        """Return the literals that come closest to a recorded call. Its other plain arguments are the options."""
        row, values = [], {name: value for name, value in recorded.arguments.items() if name not in ("self", "cls")}
        for name, _, source in self.arguments[:-1]:
            value = values.pop(name).source if name in values else None
            row.append(value.samples[0] if isinstance(value, Input) and source.includes(value) else source.samples[0])
        defaults = self.defaults or {}
        keywords = [f"{name!a}: {text}" for name, (_, text) in values.items() if text and text != defaults.get(name)]
        return (*row, "{" + ", ".join(keywords) + "}")

    def add_options(self, literals: Iterable[str]) -> Call:
        options = inputs.create_choice([*self.arguments[-1].source.samples, *literals])
        return self.replace_source(len(self.arguments) - 1, options)

    def drop_empty_options(self) -> Call:
        """Leave out the options if there is no choice. A row then has one literal less."""
        if self.defaults is None or len(self.arguments[-1].source.samples) > 1:
            return self
        examples = tuple(example[:-1] for example in self.examples)
        return self._replace(arguments=self.arguments[:-1], examples=examples, defaults=None)


def list_parameters(function: Any, skips_receiver: bool = False) -> list[inspect.Parameter]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []
    return (
        parameters[1:]
        if skips_receiver and parameters and parameters[0].kind != parameters[0].VAR_POSITIONAL
        else parameters
    )


def is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in (
        parameter.VAR_POSITIONAL,
        parameter.VAR_KEYWORD,
    )


def _construct(cls: type) -> Input | None:
    """Return an input that gives an instance of a class of the package."""
    path = find_path(cls)
    if (
        cls not in _constructors
        and path
        and len(_open_constructors) < _MAX_CONSTRUCTOR_DEPTH
        and cls not in _open_constructors
    ):
        _open_constructors.append(cls)
        try:
            call = infer_call(Call(path[0], (), path[1:]), cls)
            call = call and call.drop_empty_options()
        finally:
            _open_constructors.pop()
        _constructors[cls] = call and inputs.create_tuple([argument.source for argument in call.arguments])._replace(
            template=call.format([f"$[{i}]" for i in range(len(call.arguments))]), modules=tuple(call.list_modules())
        )
    return _constructors.get(cls)


@functools.cache
def _collect_type_names() -> dict[str, object]:
    """Return the names that modules often import only under `TYPE_CHECKING`."""
    classes = {cls.__name__: cls for cls in list_classes()}
    standard = {name: getattr(module, name) for module in (typing, collections.abc) for name in module.__all__}
    return standard | {"Path": pathlib.Path} | classes


def _read_annotation(function: Any, name: str) -> Input | None:
    try:
        source = inputs.read_annotation(evaluate_annotation(function, name, _collect_type_names())[0], _construct)
    except Exception:  # It may name what only a type checker imports.
        return None
    return inputs.fit_to_name(source, name) if source and source.samples and source != inputs.NONE else None


def _get_shape(source: Input) -> tuple[str, str]:
    return source.strategy.partition("sampled_from")[0], source.template


def _list_recorded_inputs(name: str, calls: list[RecordedCall]) -> Iterator[Input]:
    """Yield an input for each of the most frequent shapes of a parameter's values."""
    groups = collections.defaultdict[object, list[Any]](list)
    values = [call.arguments[name] for call in calls if name in call.arguments]
    for source in (value.source for value in values if value.literal not in _SHAPELESS_LITERALS):
        groups[source if isinstance(source, type) else _get_shape(source)].append(source)
    for first, *others in sorted(groups.values(), key=len, reverse=True)[:3]:
        if isinstance(first, type):
            yield from filter(None, [_construct(first)])
            continue
        samples = tuple(dict.fromkeys(source.samples[0] for source in [first, *others]))
        if "sampled_from" in first.strategy:
            yield inputs.create_choice(samples, tuple(name for source in [first, *others] for name in source.modules))
        else:
            yield inputs.fit_to_name(inputs.limit_number(first._replace(samples=samples[:5])), name)


def _select_data_parameters(parameters: list[inspect.Parameter]) -> list[inspect.Parameter]:
    """Return the required parameters, or else the optional one that holds the input."""
    named = [p for p in parameters if p.kind != p.VAR_KEYWORD and _DATA_NAME.fullmatch(p.name)]
    variadic = [p for p in parameters[:1] if p.kind == p.VAR_POSITIONAL]
    return [p for p in parameters if is_required(p)] or (named + variadic)[:1]


def _search_candidates(call: Call, candidates: list[list[Input]]) -> Call | None:
    """Return the call whose arguments fit best, changing one at a time. The result is None if none fits."""
    best, attempts = (call, call.probe()), []

    def try_call(other: Call) -> None:
        nonlocal best
        attempts.append(probe := other.probe())
        # Code that rejects a collection may take more lines for that than it does for text.
        is_collection = not {"list", "dict"}.isdisjoint(other.list_guessed_types())
        is_plausible = probe.has_returned or not is_collection or probe.fitness > best[1].fitness
        best = (other, probe) if is_plausible and probe.is_better(best[1]) else best

    guessed_indexes = [i for i, sources in enumerate(candidates) if len(sources) >= len(inputs.GUESSES)]
    for key in ("int", "bytes", "float", "integers") if len(guessed_indexes) > 1 and not best[1].has_accepted else ():
        uniform_call = call
        for i in guessed_indexes:
            uniform_call = uniform_call.replace_source(
                i, inputs.fit_to_name(inputs.GUESSES[key], call.arguments[i].name)
            )
        try_call(uniform_call)
    for i, sources in enumerate(candidates):
        for source in sources:
            if source != best[0].arguments[i].source:
                try_call(best[0].replace_source(i, source))
    if any(probe.accesses_system for probe in [best[1], *attempts]):
        return None
    is_known = bool(candidates) and not guessed_indexes
    # If every sample fails, the types count only if they are not one of several that fail alike.
    tie_count = sum(probe.fitness >= FAILED and probe is not best[1] for probe in attempts)
    is_parser = is_parser_name(call.callee) or any(
        "bytes" in argument.source.guessed_types or argument.source.template != "$" for argument in best[0].arguments
    )
    fits = best[1].fitness >= FAILED and (best[1].has_accepted or (is_parser and tie_count <= 1))
    return best[0] if fits or (is_known and best[1].fitness > 0) else None


def _list_keyword_flags(name: str, probe: Probe) -> Iterator[tuple[str, bool]]:
    """Yield the flags that the code reads from its `**name`, as in `name.get("strict", False)`, with their defaults."""
    for code in [code for code in probe.functions.values() if name in code.co_varnames]:
        for method, key, default in inputs.list_following_instructions(name, code):
            is_look_up = method.argval in ("get", "pop") and key.opname == default.opname == "LOAD_CONST"
            if is_look_up and is_public(key.argval) and isinstance(default.argval, bool):
                yield key.argval, default.argval


def _is_option(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY) and not is_required(parameter)


def _extend_call(call: Call, argument: Argument, fitness: float) -> Call | None:
    """Return `call` with one more argument, if the function accepts that."""
    if any(argument.name == other.name for other in call.arguments):
        return None
    extended_call = call._replace(arguments=(*call.arguments, argument))
    probe = extended_call.probe()
    return extended_call if probe.fitness >= min(fitness, FAILED) and not probe.accesses_system else None


def _add_optional_arguments(call: Call, function: Any, parameters: list[inspect.Parameter]) -> Call:
    """Add each optional argument that the function accepts, other than its flags."""
    fitness, max_count = call.probe().fitness, len(call.arguments) + _MAX_OPTIONS
    for parameter in parameters:
        if _is_option(parameter) and type(parameter.default) is not bool and len(call.arguments) < max_count:
            source = _read_annotation(function, parameter.name)
            if not source and type(parameter.default) is int and len(parameters) <= 3:
                source = inputs.COUNT.mark_guessed("int")
            if source and inputs.INTEGER.strategy in source.strategy:  # An option is a width, a limit or the like.
                source = source._replace(
                    strategy=source.strategy.replace(inputs.INTEGER.strategy, inputs.COUNT.strategy)
                )
            if source and type(parameter.default) is int and parameter.default > 0:
                source = source._replace(strategy=source.strategy.replace("integers(0, ", "integers(1, "))
            if _FIXED_NAME.fullmatch(parameter.name) and not (source and "sampled_from" in source.strategy):
                continue
            call = (
                source and _extend_call(call, Argument(parameter.name, parameter.name + "=", source), fitness) or call
            )
    return call


def _list_flag_sets(call: Call, parameters: list[inspect.Parameter]) -> list[str]:
    """Return literals of keywords that invert each flag, and then all. Drawing each flag would multiply the paths."""
    probe, flags = call.probe(), {}
    defaults = {p.name: p.default for p in parameters if _is_option(p) and type(p.default) is bool}
    for parameter in parameters[-1:]:
        defaults.update(_list_keyword_flags(parameter.name, probe) if parameter.kind == parameter.VAR_KEYWORD else ())
    for name, default in list(defaults.items())[:_MAX_FLAGS]:
        argument = Argument(name, name + "=", inputs.create_choice([repr(not default)]))
        if not _FIXED_NAME.fullmatch(name) and _extend_call(call, argument, probe.fitness):
            flags[name] = not default
    return [*(ascii({name: value}) for name, value in flags.items()), ascii(flags)]


def _add_recorded_shapes(call: Call, candidates: list[list[Input]]) -> Call:
    """Let each argument have the other recorded shapes too, unless the tests pass those only to see them rejected."""
    for i, sources in enumerate(candidates):
        chosen = call.arguments[i].source
        if len(sources) < len(inputs.GUESSES) and chosen.template == "$":
            others = [item for item in sources if item != chosen and call.replace_source(i, item).probe().has_returned]
            call = call.replace_source(i, inputs.create_union([chosen, *others]) or chosen)
    return call


def _add_examples(call: Call, parameters: list[inspect.Parameter], calls: list[RecordedCall]) -> Call:
    """Add the recorded calls that reach new lines. Their other plain arguments and the flags become the options."""
    options = inputs.create_choice(["{}", *_list_flag_sets(call, parameters)])
    defaults = {p.name: inputs.format_literal(p.default) for p in parameters}
    call = call._replace(arguments=(*call.arguments, Argument("options", "**", options)), defaults=defaults)
    lines: set[tuple[int, int]] = set()
    rows = dict.fromkeys(map(call.create_row, calls))
    examples = tuple(row for row in rows if call.probe([row]).extend_lines(lines))
    return call.add_options(example[-1] for example in examples)._replace(examples=examples)


def infer_call(call: Call, function: Any, is_method: bool = False, should_probe: bool = True) -> Call | None:
    """Return `call` with the arguments of `function`, or None if no input suits one of them."""
    code, parameters = get_code(function), list_parameters(function, is_method)
    calls = list_calls(code, _MAX_OTHER_CALLS)
    arguments, candidates = [], []
    for parameter in _select_data_parameters(parameters):
        annotated = _read_annotation(function, parameter.name)
        sources = [annotated] if annotated else [*_list_recorded_inputs(parameter.name, calls)]
        if annotated and annotated.strategy.startswith("chef.text") and re.search("path|file", parameter.name):
            sources.append(inputs.FILE_PATH)
        sources = sources or inputs.list_guesses(parameter.name, code)
        candidates.append([inputs.widen_count(source, parameter.name, code) for source in sources])
        is_positional = parameter.kind != parameter.KEYWORD_ONLY and (
            is_required(parameter) or parameter is parameters[0]
        )
        arguments.append(Argument(parameter.name, "" if is_positional else parameter.name + "=", candidates[-1][0]))
    call = call._replace(arguments=tuple(arguments), is_async=is_async(function))
    if sum(len(sources) >= len(inputs.GUESSES) for sources in candidates) > _MAX_GUESSED_PARAMETERS:
        return None
    if not should_probe:
        return call
    found = _search_candidates(call, candidates)
    if not found:
        return None
    found = _add_recorded_shapes(found, candidates)
    if not _open_constructors:  # The settings of an argument's class have their own harness.
        found = _add_optional_arguments(found, function, parameters)
    return _add_examples(found, parameters, calls)

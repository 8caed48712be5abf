"""Runs a test on a stock interpreter, as pytest or unittest calls it: on its examples and saved cases."""

from __future__ import annotations

import contextlib
import functools
import json
import sys
import traceback
import unittest
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _bounds, _samples, _saved
from ._declaration import Declaration, Rejected, get_declaration
from ._encoding import Encoder, OutOfBoundsError
from ._fixtures import Fixtures, collect_item, is_test_case, set_up_test
from ._guard import call_with_guards
from ._isolation import forbid_oversized_allocations, run_in_new_process
from ._literals import Writer
from ._pytest_session import get_item_name
from ._replay import evaluate_literals
from ._signatures import Signature, unwrap
from ._test_module import create_test_module


def call_test(declaration: Declaration, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
    """Call the function as it is if the caller gives its input, and else once for each case."""
    __tracebackhide__ = True
    signature = Signature(declaration.function)
    if declaration.given is None or {*declaration.list_drawn_names()} & {*signature.positional[: len(args)], *kwargs}:
        declaration.function(*args, **kwargs)
        return
    receiver = args[0] if args and signature.positional[:1] in (["self"], ["cls"]) else None
    item = _find_running_item(declaration)
    name, namespace = (get_item_name(item), vars(item.module)) if item else _identify_test(declaration, receiver)
    fixtures = Fixtures(item, item.instance if item else receiver if _is_run_by_unittest(receiver) else None)

    def function(*drawn_args: object, **drawn_kwargs: object) -> None:
        __tracebackhide__ = True
        fixtures.renew()
        renewed = {name: value for name, value in fixtures.get_arguments().items() if name in kwargs}
        declaration.function(*args, *drawn_args, **kwargs | renewed, **drawn_kwargs)

    writer = Writer(namespace, f"{name.partition('[')[0].replace('::', '.')}.__chef__.constants")
    examples = declaration.list_examples()
    for values in examples:
        with _note_case(declaration, _saved.Case([writer.pin(value) for value in values], [], None, None, None)):
            _run_call(declaration, function, values)
    sample_count = _run_samples(declaration, function, writer)
    cases = _read_cases(declaration, name, writer)
    for case in cases:
        with _note_case(declaration, case):
            needs_new_process = case.earlier_calls or case.hash_seed is not None or case.kind == "memory"
            if not needs_new_process:
                _run_call(declaration, function, evaluate_literals(declaration, case.args, namespace, receiver))
            # What this process has run may hide a finding, as with a bug of the first call.
            if needs_new_process or case.kind:
                request = json.dumps([namespace["__file__"], name, bool(item), case])
                run_in_new_process(["-c", f"import {__name__} as stock; stock.serve_case()"], case.hash_seed, request)
    if not examples and not sample_count and not cases:
        raise unittest.SkipTest("it has no examples and no saved cases; `chef test` finds some")


def _run_samples(declaration: Declaration, function: Callable[..., object], writer: Writer) -> int:
    """Run the sample files of a test with one parameter, and return their number. Only an engine can draw others."""
    __tracebackhide__ = True
    strategies, sample_count = list(declaration.get_strategies().values()), 0
    if len(strategies) != 1 or _samples.find_sample_index(strategies) is None:
        return 0
    for path in declaration.corpus_paths:
        for file in _list_files(Path(writer.namespace.get("__file__", "")).parent / path):
            try:
                value = _samples.convert_sample(strategies[0], file.read_bytes())
                Encoder(writer).add(strategies[0], value)
            except (OutOfBoundsError, UnicodeDecodeError) as error:
                warnings.warn(f"left out the sample {file}: {error}", stacklevel=1)
                continue
            sample_count += 1
            try:
                _run_call(declaration, function, [value])
            except BaseException as error:
                error.add_note(f"Chef's sample: {file}")
                raise
    return sample_count


def _list_files(path: Path) -> list[Path]:
    """Return the path itself, or the files below a directory, but for those whose names start with a dot."""
    if not path.is_dir():
        return [path]
    return [file for child in sorted(path.iterdir()) if not child.name.startswith(".") for file in _list_files(child)]


def serve_case() -> None:
    """Run the case that standard input describes. This is the new process of `call_test`."""
    file, name, uses_pytest, fields = json.load(sys.stdin)
    path, case = Path(file).absolute(), _saved.Case(*fields)
    if uses_pytest:
        item = collect_item(path, name, ())
        with set_up_test(item) as function:
            _run_case(item.obj, function, case, item.module)
        return
    module, execute = create_test_module(path)
    sys.modules[module.__name__] = module
    execute()
    *class_names, function_name = name.split("::")
    owner: Any = functools.reduce(getattr, class_names, module)
    if class_names and is_test_case(owner):
        _run_case_with_unittest(owner(function_name), function_name, case, module)
    else:
        test = getattr(owner() if class_names else owner, function_name)
        _run_case(test, test, case, module)


def _run_case_with_unittest(instance: unittest.TestCase, name: str, case: _saved.Case, module: ModuleType) -> None:
    method, fixtures = getattr(instance, name), Fixtures(None, instance)

    def call(*args: object, **kwargs: object) -> None:
        fixtures.renew()
        method(*args, **kwargs)

    setattr(instance, name, lambda: _run_case(method, call, case, module))
    unittest.TestSuite([instance]).debug()


def _run_case(test: object, function: Callable[..., object], case: _saved.Case, module: ModuleType) -> None:
    """Make the calls of a case. `function` calls `test` with its fixtures."""
    declaration = get_declaration(test)
    assert declaration, f"{test} lacks @chef.given"
    is_limited = case.kind == "memory" and not issubclass(MemoryError, declaration.allowed)
    with forbid_oversized_allocations() if is_limited else contextlib.nullcontext():
        for literals in [*case.earlier_calls, case.args]:
            values = evaluate_literals(declaration, literals, vars(module), getattr(test, "__self__", None))
            _run_call(declaration, function, values)


def _find_running_item(declaration: Declaration) -> Any:
    """Return pytest's test if pytest is calling this function as one, or else None."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name == "pytest_runtest_call" and frame.f_globals["__name__"] == "_pytest.runner":
            item = frame.f_locals["item"]
            return item if hasattr(item, "obj") and unwrap(item.obj) is unwrap(declaration.function) else None
    return None


def _is_run_by_unittest(receiver: object) -> bool:
    return getattr(receiver, "_outcome", None) is not None and is_test_case(type(receiver))


def _run_call(declaration: Declaration, function: Callable[..., object], values: Iterable[object]) -> None:
    __tracebackhide__ = True
    parameters, positional_only = list(declaration.get_strategies()), Signature(declaration.function).positional_only
    tolerated: tuple[type[BaseException], ...] = (Rejected, *declaration.allowed)

    def call() -> None:
        __tracebackhide__ = True
        try:
            named = dict(zip(parameters, values, strict=True))
            function(*[named.pop(name) for name in positional_only if name in named], **named)
        except tolerated:
            pass

    call_with_guards(call)


@contextlib.contextmanager
def _note_case(declaration: Declaration, case: _saved.Case) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except BaseException as error:
        calls = (zip(declaration.get_strategies(), call, strict=True) for call in [*case.earlier_calls, case.args])
        shown = "; then ".join(", ".join(f"{name}={literal}" for name, literal in call) for call in calls)
        error.add_note(f"Chef's case {case.get_id()}: {shown}")
        raise


def _read_cases(declaration: Declaration, name: str, writer: Writer) -> list[_saved.Case]:
    """Return the saved cases that are within the test's present bounds."""
    if "__file__" not in writer.namespace:
        return []
    strategies = declaration.get_strategies().values()
    # A case that was found after a size had grown has the bounds as they are stated.
    bounds_ids = [
        _saved.compute_id([_bounds.describe_bounds(strategy, writer, fills_sizes) for strategy in strategies])
        for fills_sizes in (True, False)
    ]
    cases = _saved.read_cases(Path(writer.namespace["__file__"]).absolute(), name)
    examples = [[writer.pin(value) for value in values] for values in declaration.list_examples()]

    def is_within_bounds(case: _saved.Case) -> bool:
        calls = [*case.earlier_calls, case.args]
        is_example = case.bounds_id == "example" and any(call in examples for call in calls)
        has_arity = all(len(call) == len(strategies) for call in calls)
        return has_arity and (is_example or case.bounds_id in (None, *bounds_ids))

    # An example has run already, but not in the way that its finding may need.
    cases = [case for case in cases if case.bounds_id != "example" or (case.kind and is_within_bounds(case))]
    within = [case for case in cases if is_within_bounds(case)]
    if len(within) < len(cases):
        message = f"{name}: left out {len(cases) - len(within)} of the saved cases, which had other bounds"
        warnings.warn(message, stacklevel=1)
    return within


def _identify_test(declaration: Declaration, receiver: object) -> tuple[str, dict[str, Any]]:
    """Return the name that Chef knows a test by, and the globals of its module."""
    function = unwrap(declaration.function)
    if receiver is not None:
        owner = receiver if isinstance(receiver, type) else type(receiver)
        class_name = owner.__qualname__.rpartition("<locals>.")[2].replace(".", "::")
        return f"{class_name}::{function.__name__}", vars(sys.modules[owner.__module__])
    names = (name for name, value in function.__globals__.items() if get_declaration(value) is declaration)
    return next(names, function.__qualname__.replace(".", "::")), function.__globals__

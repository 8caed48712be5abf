"""Makes the one test of `chef check`, for a function or a script, and that of `chef diff`."""

from __future__ import annotations

import builtins
import os

import chef

from .. import _strategies as st
from .._event_loop import wrap_coroutine_function
from .._literals import Writer
from .._signatures import Signature
from . import imports, script_inputs
from .collect import ASYNC, GENERATOR, get_code_flags
from .errors import RequestError
from .script import Script
from .test import Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

_DEFAULT_ARGUMENTS = 2
# A program's arguments cannot hold NUL.
_ARGUMENT_ALPHABET = ((1, 0xD7FF), (0xE000, 0x10FFFF))


class _Spec:
    """The flags of the command, one `name=value` a line."""

    def __init__(self, text: str) -> None:
        self.kinds: list[str] = []
        self.named_kinds: dict[str, str] = {}
        self.allowed: list[str] = []
        self.against: str | None = None
        self.allows_rejections = False
        self.sizes: dict[str, int] = {}
        for line in filter(None, text.split("\n")):
            name, _, value = line.partition("=")
            parameter, _, kind = value.partition("=")
            if name == "arg" and kind and parameter.isidentifier():
                self.named_kinds[parameter] = kind
            elif name == "arg":
                self.kinds.append(value)
            elif name == "allow":
                self.allowed.append(value)
            elif name == "allow-rejections":
                self.allows_rejections = value == "true"
            elif name == "against":
                self.against = value
            elif name not in ("max-size", "args", "arg-size", "stdin-size"):
                raise RequestError(f"--{name} does not apply to Python")
            elif value.isdecimal() and int(value) <= st.MAX_SIZE:
                self.sizes[name] = int(value)
            else:
                raise RequestError(f"--{name} needs a number from 0 to {st.MAX_SIZE}, not {value!r}")

    def get_size(self, name: str) -> int | None:
        return self.sizes.get(name, self.sizes.get("max-size"))


def create_check_test(target: str, flags: str, roots: list[str]) -> Test:
    make = _create_script_test if target.startswith("/") else _create_function_test
    return make(target, _Spec(flags), roots)


def _create_function_test(target: str, spec: _Spec, roots: list[str]) -> Test:
    imports.set_roots(roots)
    function, namespace = _resolve_target(target)
    signature, receiver_class = Signature(function), _find_receiver_class(target, namespace)
    try:
        strategies = _choose_strategies(function, signature, spec, namespace, receiver_class)
    except (TypeError, ValueError) as error:
        raise RequestError(f"{target}: {error}") from None
    # The function that it is compared with may have other names for its parameters.
    leading = next((i for i, name in enumerate(signature.positional) if name not in strategies), None)
    by_position = max(len(spec.kinds) + bool(receiver_class), len(signature.positional[:leading]))
    if spec.against:
        from .comparison import create_located_comparison

        other, others = _resolve_target(spec.against)
        scopes = namespace | others, others | namespace
        allowed = tuple(_find_exception(name, scope) for name in spec.allowed for scope in scopes)
        function = create_located_comparison(function, other, allowed)
    else:
        allowed = tuple(_find_exception(name, namespace) for name in spec.allowed)
        function = _wrap_generator(function) if get_code_flags(function) & GENERATOR else function
        if spec.allows_rejections:
            from .._rejections import RejectionRule

            function = RejectionRule().wrap(function)
    try:
        return Test(target.partition(":")[2], function, strategies, by_position, allowed, Writer(namespace))
    except (TypeError, ValueError) as error:
        raise RequestError(f"{target}: {error}") from None


def _resolve_target(target: str) -> tuple[Callable[..., object], dict[str, Any]]:
    """Return the function of MODULE:FUNCTION, and the module's globals."""
    module_name, _, path = target.partition(":")
    if not all(name.isidentifier() for name in path.split(".")) or not all(module_name.split(".")):
        raise RequestError(f"{target}: expected MODULE:FUNCTION or a script")
    module = imports.import_module(module_name)
    function = _get_nested_attribute(module, path.split("."))
    if not callable(function):
        raise RequestError(f"{target}: {module_name} has no function {path}")
    function = wrap_coroutine_function(function)
    if get_code_flags(function) & ASYNC:
        raise RequestError(f"{target}: an async generator needs a test that drives it")
    return function, vars(module)


def _find_receiver_class(target: str, namespace: dict[str, Any]) -> type | None:
    """Return the class of MODULE:CLASS.METHOD, if that method takes an instance."""
    first, *names = target.partition(":")[2].split(".")
    owner = _get_nested_attribute(namespace.get(first), names[:-1])
    if not names or not isinstance(owner, type):
        return None
    member = next((vars(base)[names[-1]] for base in owner.__mro__ if names[-1] in vars(base)), None)
    return owner if isinstance(member, type(_find_receiver_class)) else None


def _create_receiver_strategy(owner: type, size: int | None) -> st.Strategy[object]:
    from .._annotations import Reader

    signature = Signature(owner)
    try:
        arguments = Reader(size).read_parameters(owner, signature.required)
    except TypeError as error:
        raise ValueError(f"cannot create an instance: {error}; check a function that makes one") from None
    return st.Builds(owner, tuple(arguments.values()), tuple(arguments)[len(signature.positional_only) :])


def _choose_strategies(
    function: Callable[..., object], signature: Signature, spec: _Spec, namespace: dict[str, Any], receiver: type | None
) -> dict[str, st.Strategy[object]]:
    """Give a method a `receiver`, parameters the kinds that the flags name, and the rest their annotations."""
    size = spec.get_size("max-size")
    receiver_names = signature.positional[: bool(receiver)]
    positional = signature.positional[len(receiver_names) :]
    if signature.names and len(spec.kinds) > len(positional) and not signature.takes_any_position:
        raise TypeError(f"it takes at most {len(positional)} arguments, and --arg gives {len(spec.kinds)}")
    names = positional + [f"arg{i + 1}" for i in range(len(positional), len(spec.kinds))]
    kinds = dict(zip(names, spec.kinds, strict=False))
    for name in spec.named_kinds:
        if name not in signature.names or name in kinds:
            raise TypeError(f"--arg names {name!r}, which is not one of its remaining parameters")
    strategies = {name: _read_kind(kind, size, namespace) for name, kind in (kinds | spec.named_kinds).items()}
    if receiver and receiver_names and receiver_names[0] not in strategies:
        strategies[receiver_names[0]] = _create_receiver_strategy(receiver, size)
    for name in signature.required if spec.kinds else signature.names:
        if name not in strategies:
            from .._annotations import Reader

            try:
                strategies |= Reader(size).read_parameters(function, [name])
            except TypeError as error:
                advice = f"name its kind with --arg {name}=KIND, or write a test that builds it with chef.builds"
                raise TypeError(f"{error}; {advice}") from None
    if not strategies:
        raise TypeError("it has no annotated parameter; name the kind of each with --arg")
    return {name: strategies[name] for name in [*receiver_names, *kinds, *signature.names] if name in strategies}


def _read_kind(kind: str, size: int | None, namespace: dict[str, Any]) -> st.Strategy[object]:
    """Return the strategy for a value of --arg: a short name, or an annotation in the function's module."""
    short_names: dict[str, Callable[[], st.Strategy[object]]] = {
        "text": lambda: chef.text(max_size=size),
        "bytes": lambda: chef.binary(max_size=size),
        "int": chef.integers,
        "float": lambda: chef.floats(),
        "bool": chef.booleans,
    }
    if kind in short_names:
        return short_names[kind]()
    from .._annotations import Reader

    try:
        return Reader(size, namespace).read_annotation(eval(kind, {}, _ImportingScope(namespace)))
    except Exception as error:
        expected = f"{', '.join(short_names)}, or an annotation such as list[decimal.Decimal]"
        raise ValueError(f"--arg takes one of {expected}, not {kind!r}: {error}") from None


class _ImportingScope(dict[str, object]):
    """A module's globals, and then the built-ins, and then each module that can be imported."""

    def __missing__(self, name: str) -> object:
        return getattr(builtins, name) if hasattr(builtins, name) else imports.import_module(name)


def _wrap_generator(generator: Callable[..., Any]) -> Callable[..., None]:
    def drain(*args: object, **kwargs: object) -> None:
        for _ in generator(*args, **kwargs):
            pass

    return drain


def _create_script_test(file: str, spec: _Spec, roots: list[str]) -> Test:
    if not os.path.isfile(file):
        raise RequestError(f"{file}: no such file")
    if spec.allows_rejections:
        raise RequestError("--allow-rejections is for a function; a script rejects its input with an exit status")
    if spec.kinds or spec.named_kinds:
        raise RequestError("--arg is for a function; a script takes --args, --arg-size and --stdin-size")
    imports.set_roots([os.path.dirname(file), *roots])
    script = Script(file)
    # The script defines its own exceptions anew in each run, so those go by name.
    names = [name.removeprefix("__main__.") for name in spec.allowed]
    script.allowed = [name for name in names if name in script.code.co_names and not hasattr(builtins, name)]
    allowed = [_find_exception(name, {}) for name in names if name not in script.allowed]
    argument = st.Text(st.Sizes(0, spec.get_size("arg-size")), _ARGUMENT_ALPHABET)
    argument_count, size = spec.sizes.get("args", _DEFAULT_ARGUMENTS), spec.get_size("stdin-size")
    strategies: dict[str, st.Strategy[object]] = {
        "argv": st.lists(argument, max_size=argument_count),
        "stdin": st.binary(max_size=size),
    }
    if files := script_inputs.create_file_strategy(script.code, argument_count, spec.get_size("arg-size"), size):
        strategies["files"], script.pending_files = files, script_inputs.PendingFiles()
    if variables := script_inputs.create_variable_strategy(script.source, argument):
        strategies["environ"] = variables
    try:
        return Test(os.path.basename(file), script.run, strategies, 2, (SystemExit, *allowed), Writer({}))
    except ValueError as error:
        raise RequestError(f"{file}: {error}") from None


def _find_exception(name: str, namespace: dict[str, Any]) -> type[BaseException]:
    """Find an exception by its name in the namespace, among the built-ins, or from its module's."""
    first, *rest = names = name.split(".")
    found = _get_nested_attribute(namespace.get(first, getattr(builtins, first, None)), rest)
    for end in range(1, len(names)):
        if found is None and all(names):
            try:
                found = _get_nested_attribute(imports.import_module(".".join(names[:end])), names[end:])
            except ImportError:
                break
    if not (isinstance(found, type) and issubclass(found, BaseException)):
        raise RequestError(f"--allow {name}: no such exception class")
    return found


def _get_nested_attribute(value: Any, attributes: Iterable[str]) -> Any:
    for attribute in attributes:
        value = getattr(value, attribute, None)
    return value

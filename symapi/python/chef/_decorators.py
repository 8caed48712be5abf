"""The decorators that declare a test, and `assume`."""

from __future__ import annotations

from ._declaration import Declaration, Example
from ._state import IS_STOCK, Rejected, state
from ._strategies import check_strategies, is_constructor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from os import PathLike
    from typing import Any, NoReturn, overload

    from ._sources import Source
    from ._strategies import Strategy

    Function = Callable[..., object]
    Decorator = Callable[[Function], Callable[..., None]]

# The attribute in which a test keeps its settings of Hypothesis.
SETTINGS_ATTRIBUTE = "_hypothesis_internal_use_settings"


def assume(condition: object) -> bool:
    """Discard this input unless the condition is true."""
    if not condition:
        raise Rejected
    return True


def reject() -> NoReturn:
    """Discard this input."""
    raise Rejected


def note(value: object) -> None:
    """Add a line to the report of a finding."""
    if state.add_note:
        state.add_note(value if isinstance(value, str) else state.format_value(value))


def declare(function: Function) -> Declaration:
    """Return a new declaration of a function, with its wrapper. `_stock` is imported late, as Chef never needs it."""
    declaration = Declaration(function)

    def wrapper(*args: object, **kwargs: object) -> None:
        __tracebackhide__ = True
        if declaration.is_hypothesis:
            _call_hypothesis_test(declaration, args, kwargs)
        elif IS_STOCK:
            from ._stock import call_test

            call_test(declaration, args, kwargs)
        else:
            declaration.function(*args, **kwargs)

    for name in "__module__", "__name__", "__qualname__", "__doc__":
        if hasattr(function, name):
            setattr(wrapper, name, getattr(function, name))
    vars(wrapper).update(getattr(function, "__dict__", {}), __wrapped__=declaration.function, __chef__=declaration)
    if getattr(getattr(function, "hypothesis", None), "wrapper", None) is function:
        vars(wrapper)["hypothesis"] = declaration
    declaration.wrapper = wrapper
    return declaration


def get_test_source(callee: str) -> Source:
    """Return the source for the draws of a callee that the running test has called."""
    if state.test_source is None:
        from ._engine.errors import Unsupported

        raise Unsupported(f"Chef runs {callee} only from a plain test whose own code names it")
    state.has_inner_call = True
    return state.test_source


def _call_hypothesis_test(declaration: Declaration, args: tuple[Any, ...], kwargs: dict[str, object]) -> None:
    """Call a test, and check how it ends, as Hypothesis does. It draws the arguments that `kwargs` lacks."""
    __tracebackhide__ = True
    example_index, state.example_index = state.example_index, None
    if not all(map(kwargs.__contains__, declaration.drawn_names)):
        source = get_test_source("a function with @given")
        kwargs = kwargs | {name: source.draw(strategy) for name, strategy in declaration.get_strategies().items()}
        if state.add_note:
            shown = [f"{name}={state.format_value(kwargs[name])}" for name in declaration.get_strategies()]
            state.add_note(f"{declaration.function.__name__}({', '.join(shown)})")
    if example_index is not None:
        from ._hypothesis.checks import check_example

        check_example(declaration.examples[example_index], lambda: _execute_test(declaration, args, kwargs))
    elif (result := _execute_test(declaration, args, kwargs)) is not None:
        from ._hypothesis.checks import reject_return_value

        reject_return_value(declaration.wrapper, result, getattr(declaration.wrapper, SETTINGS_ATTRIBUTE, None))


def _execute_test(declaration: Declaration, args: tuple[Any, ...], kwargs: dict[str, object]) -> object:
    """Call a test, through the executor of its class if that has one."""
    __tracebackhide__ = True
    runner = args[0] if args else None
    if hasattr(runner, "execute_example"):
        return args[0].execute_example(lambda: declaration.function(*args, **kwargs))
    token = args[0].setup_example() if hasattr(runner, "setup_example") else None
    try:
        return declaration.function(*args, **kwargs)
    finally:
        if hasattr(runner, "teardown_example"):
            args[0].teardown_example(token)


if TYPE_CHECKING:

    @overload
    def given(function: Function, /) -> Callable[..., None]: ...
    @overload
    def given(*strategies: Strategy[object], **named: Strategy[object]) -> Decorator: ...


def given(*strategies: Any, **named: Any) -> Any:
    """Make a function a test, with a strategy for each parameter.

    Positional strategies go to the last parameters. With no strategies, the annotations give them.
    """
    if len(strategies) == 1 and not named:
        first = strategies[0]
        if callable(first) and not isinstance(first, type) and not is_constructor(first):
            return given()(first)
    check_strategies("given", [*strategies, *named.values()])

    def decorate(function: Function) -> Callable[..., None]:
        declaration = declare(function)
        if declaration.given is not None:
            raise TypeError("a test takes only one @chef.given")
        declaration.given = strategies, named
        if IS_STOCK:
            declaration.hide_drawn_parameters()
        return declaration.wrapper

    return decorate


def example(*args: object, **kwargs: object) -> Decorator:
    """Run the test on these arguments before exploring."""
    return lambda function: add_example(function, Example(args, kwargs))


def add_example(function: Function, example: Example) -> Callable[..., None]:
    declaration = declare(function)
    declaration.examples = (example, *declaration.examples)
    return declaration.wrapper


def corpus(*paths: str | PathLike[str], dictionary: str | PathLike[str] | None = None) -> Decorator:
    """Start the search from these sample files and directories, and with the tokens of a libFuzzer dictionary.

    A relative path starts from the directory of the test's file.
    """
    corpus_paths = tuple(map(_convert_path, paths))
    dictionary_paths = () if dictionary is None else (_convert_path(dictionary),)

    def decorate(function: Function) -> Callable[..., None]:
        declaration = declare(function)
        declaration.corpus_paths = corpus_paths + declaration.corpus_paths
        declaration.dictionary_paths = dictionary_paths + declaration.dictionary_paths
        return declaration.wrapper

    return decorate


def _convert_path(path: str | PathLike[str]) -> str:
    text = path.__fspath__() if hasattr(path, "__fspath__") else path
    if not isinstance(text, str):
        raise TypeError(f"corpus needs paths, not {path!r:.60}")
    return text


def allow(*exceptions: type[BaseException]) -> Decorator:
    """Let the test raise these exceptions, and their subclasses, without failing."""
    for exception in exceptions:
        if not (isinstance(exception, type) and issubclass(exception, BaseException)):
            raise TypeError(f"allow needs exception classes, not {exception!r:.60}")

    def decorate(function: Function) -> Callable[..., None]:
        declaration = declare(function)
        declaration.allowed += exceptions
        return declaration.wrapper

    return decorate


def allow_rejections(package: str = "", *, guessed_types: Iterable[str] = ()) -> Decorator:
    """Let the test raise the errors with which a package rejects its input: by default, the package that it calls.

    `guessed_types` names the types of the arguments that are a guess. An error that is due to one is allowed too.
    """
    if not isinstance(package, str):
        raise TypeError(f"allow_rejections needs the name of a package, or empty parentheses, not {package!r:.60}")

    def decorate(function: Function) -> Callable[..., None]:
        from ._rejections import wrap_test

        declaration = declare(function)
        declaration.function = wrap_test(declaration.function, package, guessed_types)
        vars(declaration.wrapper)["rejection_rule"] = vars(declaration.function)["rejection_rule"]
        return declaration.wrapper

    return decorate

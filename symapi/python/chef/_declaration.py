"""What the decorators have said about one test, and how that binds to its parameters."""

from __future__ import annotations

from ._event_loop import wrap_coroutine_function
from ._signatures import Signature, unwrap
from ._state import Rejected as Rejected
from ._strategies import Builds, Sampled, check_strategies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from ._strategies import Strategy


class Example:
    """The arguments of one call. `expected_errors`, unless it is empty, holds the types of which it must raise one."""

    def __init__(self, args: tuple[object, ...], kwargs: dict[str, object], expected_errors: Any = ()) -> None:
        self.args, self.kwargs, self.expected_errors = args, kwargs, expected_errors


class Declaration:
    """Kept as `__chef__` on a wrapper, so that the decorated function itself stays as it was.

    It starts from the declaration that the function already has, which other decorators
    hand on through `functools.wraps`. So decorators work in any order.
    """

    given: tuple[tuple[Any, ...], dict[str, Any]] | None = None
    examples: tuple[Example, ...] = ()
    allowed: tuple[type[BaseException], ...] = ()
    corpus_paths: tuple[str, ...] = ()
    dictionary_paths: tuple[str, ...] = ()
    wrapper: Callable[..., None]
    # Whether `given` is Hypothesis's, which has its own rules and default sizes.
    is_hypothesis = False
    drawn_names: tuple[str, ...] = ()

    def __init__(self, function: Callable[..., object]) -> None:
        if not callable(function) or isinstance(function, (type, staticmethod)):
            raise TypeError(f"Chef's decorators go on a function, not on a {type(function).__name__}")
        earlier = get_declaration(function)
        if earlier:
            self.given, self.examples, self.allowed = earlier.given, earlier.examples, earlier.allowed
            self.corpus_paths, self.dictionary_paths = earlier.corpus_paths, earlier.dictionary_paths
            self.is_hypothesis, self.drawn_names = earlier.is_hypothesis, earlier.drawn_names
        self.function = wrap_coroutine_function(earlier.get_inner_function(function) if earlier else function)

    @property
    def inner_test(self) -> Callable[..., object]:
        """Hypothesis's name for `function`. Plugins replace it through the wrapper's attribute `hypothesis`."""
        return self.function

    @inner_test.setter
    def inner_test(self, function: Callable[..., object]) -> None:
        self.function = function

    def get_inner_function(self, function: Callable[..., object]) -> Callable[..., object]:
        """Return what to call for `function`, without our own wrapper if that is the outermost."""
        return self.function if function is self.wrapper else function

    def list_drawn_names(self) -> list[str]:
        """Return the parameters that `given` supplies. It reads no annotation, which may name what is defined later."""
        if self.is_hypothesis:
            return list(self._bind_hypothesis_strategies())
        if self.given == ((), {}):
            return self._list_annotated_names()
        return list(self.get_strategies())

    def _list_annotated_names(self) -> list[str]:
        """Leave out the parameters with no annotation, which are fixtures."""
        names = [name for name in Signature(self.function).names if name not in ("self", "cls")]
        try:
            return [name for name in names if name in getattr(unwrap(self.function), "__annotations__", names)]
        except NameError:  # From Python 3.14, reading them evaluates them.
            return names

    def hide_drawn_parameters(self) -> None:
        """Take the drawn parameters out of the wrapper's signature, where pytest would see fixtures."""
        import inspect

        signature, drawn = inspect.signature(self.function), self.list_drawn_names()
        rest = [parameter for parameter in signature.parameters.values() if parameter.name not in drawn]
        vars(self.wrapper)["__signature__"] = signature.replace(parameters=rest)

    def _bind_hypothesis_strategies(self) -> dict[str, Any]:
        """Return what `given` has for each parameter, which may be `...`."""
        assert self.given
        positional, named = self.given
        signature = Signature(self.function)
        if positional == (...,) and not named:
            return {name: ... for name in signature.names if name not in ("self", "cls")}
        if bool(positional) == bool(named):
            raise TypeError("@given needs either positional strategies or named ones")
        if len(positional) > len(signature.positional):
            raise TypeError(
                f"@given has {len(positional)} positional strategies for {len(signature.positional)} parameters"
            )
        for name in named:
            if name not in signature.names and not signature.takes_any_keyword:
                raise TypeError(f"@given names {name!r}, which is not a parameter")
        bound = dict(zip(reversed(signature.positional), reversed(positional), strict=False)) | named
        return {name: bound[name] for name in [*signature.names, *named] if name in bound}

    def _get_hypothesis_strategies(self) -> dict[str, Strategy[object]]:
        strategies = self._bind_hypothesis_strategies()
        if inferred := [name for name, strategy in strategies.items() if strategy is ...]:
            from ._annotations import Reader  # It imports `typing`, which is slow.

            strategies |= Reader().read_parameters(self.function, inferred)
        check_strategies("given", strategies.values())
        return strategies

    def get_strategies(self) -> dict[str, Strategy[object]]:
        """Return the strategy of each drawn parameter, in source order."""
        if self.given is None:
            raise TypeError("it lacks @chef.given")
        if self.is_hypothesis:
            return self._get_hypothesis_strategies()
        positional, named = self.given
        signature = Signature(self.function)
        receiver = [name for name in signature.positional[:1] if name in ("self", "cls")]
        names = signature.names[len(receiver) :]
        if not positional and not named:
            from ._annotations import Reader  # It imports `typing`, which is slow.

            return Reader().read_parameters(self.function, self._list_annotated_names())
        for name in named:
            if name not in names and not signature.takes_any_keyword:
                raise TypeError(f"@chef.given names {name!r}, which is not a parameter")
        free = [name for name in signature.positional[len(receiver) :] if name not in named]
        if len(positional) > len(free):
            raise TypeError(f"@chef.given has {len(positional)} positional strategies for {len(free)} parameters")
        bound = dict(zip(reversed(free), reversed(positional), strict=False)) | named
        return {name: bound[name] for name in [*names, *named] if name in bound}

    def list_examples(self) -> list[list[object]]:
        """Return the arguments of each example, in the order of the drawn parameters."""
        parameters, examples = list(self.get_strategies()) if self.examples else [], []
        for example in self.examples:
            args, kwargs = example.args, example.kwargs
            free = [name for name in parameters if name not in kwargs]
            if len(args) != len(free) or len(args) + len(kwargs) != len(parameters):
                raise TypeError(f"@chef.example needs one value for each of ({', '.join(parameters)})")
            bound = dict(zip(free, args, strict=True)) | kwargs
            examples.append([bound[name] for name in parameters])
        return examples

    @property
    def constants(self) -> list[object]:
        """The objects that the declaration holds. A literal indexes this for one that has no other name."""
        examples = [value for values in self.list_examples() for value in values]
        return [*_list_constants(self.get_strategies().values()), *examples]


def get_declaration(value: object) -> Declaration | None:
    """Return the declaration of a decorated function, or None for any other object."""
    try:
        declaration = getattr(value, "__chef__", None)
    except Exception:  # A lazy proxy may refuse every attribute.
        return None
    return declaration if isinstance(declaration, Declaration) else None


def _list_constants(strategies: Iterable[Strategy[object]]) -> Iterator[object]:
    for strategy in strategies:
        if isinstance(strategy, Sampled):
            yield from strategy.values
        elif isinstance(strategy, Builds):
            yield strategy.target
        yield from _list_constants(strategy.parts)

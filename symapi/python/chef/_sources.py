"""Sources of values for strategies that draw in Python code. That of the engine is in _engine/drawing.py."""

from __future__ import annotations

from . import _strategies as st
from ._state import MAX_DRAW_CALLS, MAX_DRAW_DEPTH, Rejected, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, NoReturn, TypeVar

    T = TypeVar("T")


class Source:
    """Draws the values of strategies."""

    def draw(self, strategy: st.Strategy[T], label: object = None) -> T:
        """Draw a value within the limits of a run. This is the `draw` of a composite."""
        state.draw_count += 1
        if state.draw_count > MAX_DRAW_CALLS or state.draw_depth >= MAX_DRAW_DEPTH:
            raise Rejected
        state.draw_depth += 1
        try:
            return self.draw_value(strategy)  # type: ignore[no-any-return]
        finally:
            state.draw_depth -= 1

    def draw_value(self, strategy: st.Strategy[object]) -> Any:
        raise NotImplementedError

    def draw_index(self, count: int) -> int:
        """Draw a number below `count` that selects an alternative."""
        raise NotImplementedError

    def create_data(self) -> DataObject:
        return DataObject(self)

    def start_span(self, label: int, is_list: bool) -> None:
        """Mark the start of one value's draws, as docs/engines.md describes."""

    def end_span(self) -> None:
        pass


class DataObject:
    """The value of `data()`, which draws while the test runs."""

    def __init__(self, source: Source) -> None:
        self.source, self._draw_count = source, 0

    def __repr__(self) -> str:
        return "data(...)"

    @property
    def conjecture_data(self) -> NoReturn:
        st.Invalid(TypeError("Chef does not support DataObject.conjecture_data")).raise_limit()

    def draw(self, strategy: st.Strategy[T], label: object = None) -> T:
        """Return a value of the strategy. A finding lists it, with the label."""
        value = self.source.draw(strategy)
        if state.add_note:
            self._draw_count += 1
            suffix = "" if label is None else f" ({label})"
            state.add_note(f"Draw {self._draw_count}{suffix}: {state.format_value(value)}")
        return value


class ChoiceSource(Source):
    """Builds a value from *choices*, as the plans of _plans.py do from draws.

    A choice is the value of a strategy with no parts, a length, or the index of an alternative or a constant.
    """

    def choose_value(self, strategy: st.Strategy[object]) -> Any:
        raise NotImplementedError

    def choose_integer(self, low: int, high: int) -> int:
        return int(self.choose_value(st.Integers(low, high)))

    def draw_index(self, count: int) -> int:
        return self.choose_integer(0, count - 1) if count > 1 else 0

    def choose_length(self, collection: st.Collection) -> int:
        return self.choose_integer(collection.sizes.low, collection.get_max_length())

    def call_function(self, function: Callable[..., object], keywords: tuple[str, ...], arguments: list[object]) -> Any:
        positional_count = len(arguments) - len(keywords)
        return function(*arguments[:positional_count], **dict(zip(keywords, arguments[positional_count:], strict=True)))

    def draw_value(self, strategy: st.Strategy[object]) -> Any:
        st.check_strategies("draw", [strategy])
        match strategy:
            case st.Dynamic():
                return strategy.draw_from(self)
            case st.Sampled():
                return strategy.values[self.draw_index(len(strategy.values))]
            case st.OneOf():
                return self.draw_value(strategy.parts[self.draw_index(len(strategy.parts))])
            case st.Tuples():
                return tuple(self._draw_all(strategy.parts))
            case st.Collection():
                return strategy.collect(self._draw_all(strategy.parts * self.choose_length(strategy)), bool)
            case st.Builds():
                return self.call_function(strategy.target, strategy.keywords, self._draw_all(strategy.parts))
            case st.Mapped():
                return self.call_function(strategy.function, (), self._draw_all(strategy.parts))
            case st.Filtered():
                return strategy.check_value(self.draw_value(strategy.parts[0]))
            case st.Wrapper():
                return self.draw_value(strategy.parts[0])
        return self.choose_value(strategy)

    def _draw_all(self, strategies: Iterable[st.Strategy[object]]) -> list[object]:
        return [self.draw_value(strategy) for strategy in strategies]


class ReplaySource(ChoiceSource):
    """Takes given choices. The run is rejected if they are too few, or if the strategy does not have one."""

    def __init__(self, *choices: object) -> None:
        self._choices = iter(choices)

    def choose_value(self, strategy: st.Strategy[object]) -> Any:
        from ._encoding import has_value

        choice = next(self._choices, None)
        if not has_value(strategy, choice):
            raise Rejected
        return choice

    def choose_length(self, collection: st.Collection) -> int:
        # The choices may be from a run in which a size had grown.
        high = collection.sizes.high if collection.sizes.is_stated else st.MAX_SIZE
        return self.choose_integer(collection.sizes.low, high)


class ValueSource(Source):
    """Gives these values in order, whatever the strategies, and then rejects the run."""

    def __init__(self, *values: object) -> None:
        self._values = list(reversed(values))

    def draw_value(self, strategy: st.Strategy[object]) -> Any:
        if not self._values:
            raise Rejected
        return self._values.pop()


def evaluate_literal(literal: Any, namespace: dict[str, Any], strategy: st.Strategy[object], examples: Any = ()) -> Any:
    """Return the argument for a literal's source or code. `examples` holds the parameter's value in each example.

    docs/python.md describes the three names that it adds to the namespace.
    """

    def get_example(index: int) -> object:
        state.example_index = index
        return examples[index]

    forms = {
        "__choices__": lambda *choices: ReplaySource(*choices).draw_value(strategy),
        "__draws__": lambda *values: DataObject(ValueSource(*values)),
        "__example__": get_example,
    }
    return eval(literal, namespace, forms)

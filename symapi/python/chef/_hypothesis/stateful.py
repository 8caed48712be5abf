"""hypothesis.stateful. A machine's test has one parameter, whose value draws the steps while they run."""

from __future__ import annotations

from .. import _strategies as st
from .._decorators import get_test_source
from .._dynamic import TestSource
from .._state import Rejected, state
from .checks import reject_return_value
from .core import given
from .errors import InvalidDefinition
from .settings import settings as Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, TypeVar

    from .._bounds import Formatter
    from .._sources import Source

    F = TypeVar("F", bound=Callable[..., Any])

__all__ = [
    "Bundle",
    "RuleBasedStateMachine",
    "consumes",
    "initialize",
    "invariant",
    "multiple",
    "precondition",
    "rule",
    "run_state_machine_as_test",
]

_RULE, _INVARIANT, _PRECONDITIONS = "__chef_rule__", "__chef_invariant__", "__chef_preconditions__"
_STEPS_LABEL, _STEP_LABEL = 0x3FFFFFFF, 0x40000000


class Bundle(st.Dynamic):
    """The values that rules have returned to it, as a strategy."""

    def __init__(self, name: str, *, consume: bool = False) -> None:
        self.name, self._is_consumed = name, consume

    def draw_from(self, source: Source) -> object:
        execution = state.shared_values.get(_Execution)
        if not isinstance(execution, _Execution):
            raise InvalidDefinition(f"the bundle {self.name} is drawn outside a rule")
        values = execution.get_bundle(self.name)
        if not values:
            raise Rejected
        # The last value is the simplest, so that a step keeps its meaning when an earlier one is removed.
        index = -1 - source.draw_index(len(values))
        variable = values.pop(index) if self._is_consumed else values[index]
        execution.drawn_variables.append(variable)
        return variable[1]

    def format_bounds(self, formatter: Formatter) -> str:
        return self.name


def consumes(bundle: Bundle) -> Bundle:
    """Return a strategy that removes its value from the bundle."""
    st.check_type("bundle", bundle, Bundle)
    return Bundle(bundle.name, consume=True)


class _Results:
    def __init__(self, values: tuple[object, ...]) -> None:
        self.values = values

    def __iter__(self) -> Iterator[object]:
        return iter(self.values)


def multiple(*values: object) -> _Results:
    """Return this from a rule to add any number of values to its targets."""
    return _Results(values)


class _Rule:
    def __init__(self, targets: Iterable[Bundle], arguments: dict[str, Any], is_initial: bool) -> None:
        self.target_names = [target.name for target in targets]
        self.arguments, self.is_initial = arguments, is_initial
        self.bundle_names = [strategy.name for strategy in arguments.values() if isinstance(strategy, Bundle)]


def _mark_function(attribute: str, value: object) -> Callable[[F], F]:
    """Return a decorator that sets an attribute on a copy, as a subclass may decorate an inherited function again."""

    def decorate(function: F) -> F:
        def wrapper(*args: object, **kwargs: object) -> object:
            return function(*args, **kwargs)

        wrapper.__name__ = function.__name__
        vars(wrapper).update(vars(function), __wrapped__=function)
        vars(wrapper)[attribute] = value
        return wrapper  # type: ignore[return-value]

    return decorate


def rule(*, targets: Iterable[Bundle] = (), target: Bundle | None = None, **kwargs: Any) -> Callable[[F], F]:
    """Make a method a step, with a strategy for each argument. Its result is added to the targets."""
    return _mark_function(_RULE, _Rule([target] if target else targets, kwargs, is_initial=False))


def initialize(*, targets: Iterable[Bundle] = (), target: Bundle | None = None, **kwargs: Any) -> Callable[[F], F]:
    """Make a method a step that runs once, before the rules, in any order with others of its kind."""
    return _mark_function(_RULE, _Rule([target] if target else targets, kwargs, is_initial=True))


def invariant(*, check_during_init: bool = False) -> Callable[[F], F]:
    """Make a method run after each step."""
    return _mark_function(_INVARIANT, check_during_init)


def precondition(precond: Callable[[Any], object]) -> Callable[[F], F]:
    """Let a rule or an invariant run only if the function is true of the machine."""

    def decorate(function: F) -> F:
        return _mark_function(_PRECONDITIONS, (*getattr(function, _PRECONDITIONS, ()), precond))(function)

    return decorate


class _TestCaseAttribute:
    """Creates the unittest.TestCase of a machine's class when that is first used."""

    def __get__(self, instance: object, owner: type[RuleBasedStateMachine]) -> type:
        if "_test_case" not in vars(owner):
            owner._test_case = _create_test_case(owner)
        return owner._test_case


class RuleBasedStateMachine:
    """A test that is a sequence of its rules."""

    TestCase = _TestCaseAttribute()
    _test_case: type

    def teardown(self) -> None:
        """Runs after the last step, even if that failed."""


class _Steps(TestSource):
    def __init__(self, machine: type, get_step_count: Callable[[], int]) -> None:
        self._machine, self._get_step_count = machine, get_step_count

    def validate(self) -> None:
        for _, definition in _list_marked(self._machine, _RULE):
            for strategy in st.check_strategies("rule", definition.arguments.values()):
                strategy.validate()

    def format_bounds(self, formatter: Formatter) -> str:
        rules = [formatter.format_call(f.__name__, **d.arguments) for f, d in _list_marked(self._machine, _RULE)]
        return f"up to {self._get_step_count()} of {' | '.join(rules)}"


def _create_test_case(machine: type[RuleBasedStateMachine]) -> type:
    from unittest import TestCase

    def get_step_count() -> int:
        return int(vars(test_case)["settings"].stateful_step_count)

    def runTest(self: object, steps: list[Source]) -> None:
        _Execution(machine(), steps[0], vars(test_case)["settings"]).run_steps()

    test = given(steps=_Steps(machine, get_step_count))(runTest)
    members = {"runTest": test, "settings": Settings(deadline=None), "__module__": machine.__module__}
    test_case = type(f"{machine.__name__}.TestCase", (TestCase,), members)
    return test_case


def run_state_machine_as_test(
    state_machine_factory: Callable[[], RuleBasedStateMachine], *, settings: Settings | None = None
) -> None:
    """Run one sequence of steps, which the running test draws."""
    source = get_test_source("run_state_machine_as_test")
    machine = state_machine_factory()
    _Execution(machine, source, settings or vars(type(machine).TestCase)["settings"]).run_steps()


def _list_marked(machine: type, attribute: str) -> list[tuple[Any, Any]]:
    """Return each function of a class that has an attribute, with the attribute's value, in source order."""
    members = {name: member for base in reversed(machine.__mro__) for name, member in vars(base).items()}
    marks = [(member, getattr(member, "__dict__", {})) for member in members.values() if callable(member)]
    return [(member, attributes[attribute]) for member, attributes in marks if attribute in attributes]


class _Execution:
    """One run of a machine."""

    def __init__(self, machine: RuleBasedStateMachine, source: Source, settings: Settings) -> None:
        self._machine, self._source, self._settings = machine, source, settings
        rules = _list_marked(type(machine), _RULE)
        self._initial_rules = [pair for pair in rules if pair[1].is_initial]
        self._rules = [pair for pair in rules if not pair[1].is_initial]
        self._invariants = _list_marked(type(machine), _INVARIANT)
        # A variable is a value's name in the steps of a finding, and the value.
        self._bundles: dict[str, list[tuple[str, object]]] = {}
        self._variable_count = 0
        self.drawn_variables: list[tuple[str, object]] = []

    def get_bundle(self, name: str) -> list[tuple[str, object]]:
        return self._bundles.setdefault(name, [])

    def run_steps(self) -> None:
        source, initial_count = self._source, len(self._initial_rules)
        max_step_count = self._settings.stateful_step_count
        state.shared_values[_Execution], state.get_runner = self, lambda: self._machine
        _add_step(f"state = {type(self._machine).__name__}()")
        try:
            self._check_invariants()
            while self._initial_rules:
                self._run_rule(*self._initial_rules.pop(source.draw_index(len(self._initial_rules))))
            source.start_span(_STEPS_LABEL, True)
            try:
                self._run_rules(st.Integers(0 if initial_count else 1, max(max_step_count - initial_count, 0)))
            finally:
                source.end_span()
        finally:
            _add_step("state.teardown()")
            self._machine.teardown()

    def _run_rules(self, counts: st.Integers) -> None:
        # The count stays symbolic, so sequences share the paths of their common steps.
        count, index = self._source.draw(counts), 0
        while index < count:
            index += 1
            enabled = [pair for pair in self._rules if self._is_enabled(*pair)]
            if not enabled:
                raise InvalidDefinition("no rule can run: each has a false precondition or an empty bundle")
            self._source.start_span(_STEP_LABEL, False)
            try:
                self._run_rule(*enabled[self._source.draw_index(len(enabled))])
            finally:
                self._source.end_span()

    def _is_enabled(self, function: object, definition: _Rule) -> bool:
        return all(map(self._bundles.get, definition.bundle_names)) and self._meets_preconditions(function)

    def _meets_preconditions(self, function: object) -> bool:
        return all(condition(self._machine) for condition in getattr(function, _PRECONDITIONS, ()))

    def _run_rule(self, function: Callable[..., object], definition: _Rule) -> None:
        self.drawn_variables.clear()
        arguments = {name: self._source.draw(strategy) for name, strategy in definition.arguments.items()}
        call = f"state.{function.__name__}({self._format_arguments(arguments)})" if state.add_note else ""
        try:
            if not definition.target_names:
                _add_step(call)
            result = function(self._machine, **arguments)
            if result is not None and not definition.target_names:
                reject_return_value(function, result, self._settings)
            values = tuple(result) if isinstance(result, _Results) else (result,)
            if definition.target_names and values:
                names = [self._add_variable(value, definition.target_names) for value in values]
                call = f"{', '.join(names)}{',' * (isinstance(result, _Results) and len(names) == 1)} = {call}"
        finally:
            if definition.target_names:
                _add_step(call)
        self._check_invariants()

    def _add_variable(self, value: object, bundle_names: list[str]) -> str:
        self._variable_count += 1
        name = f"v{self._variable_count}"
        for bundle_name in bundle_names:
            self.get_bundle(bundle_name).append((name, value))
        return name

    def _format_arguments(self, arguments: dict[str, object]) -> str:
        names = {id(value): name for name, value in self.drawn_variables}
        return ", ".join(
            f"{key}={names.get(id(value)) or state.format_value(value)}" for key, value in arguments.items()
        )

    def _check_invariants(self) -> None:
        for function, checks_during_init in self._invariants:
            if (checks_during_init or not self._initial_rules) and self._meets_preconditions(function):
                try:
                    if (result := function(self._machine)) is not None:
                        reject_return_value(function, result, self._settings)
                except Exception:
                    _add_step(f"state.{function.__name__}()")
                    raise


def _add_step(line: str) -> None:
    if state.add_note:
        state.add_note(line)

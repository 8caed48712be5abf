"""A loaded test: what the driver needs to run it, and to report on it."""

from __future__ import annotations

import _chef

from .. import _bounds, _samples
from .. import _plans as plans
from .._signatures import unwrap
from .._state import CHEF_SIZES, HYPOTHESIS_SIZES, DefaultSizes, state
from . import errors, stubs
from .growth import copy_strategy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from types import CodeType

    from .._literals import Writer
    from .._strategies import Strategy
    from .description import Description

# Frames with this name are left out of logs and stacks, as it is inside the package.
_LITERAL_FILE = "/chef/lib/chef/<literal>"
# The literals that only Chef can evaluate.
_FORMS = ("__choices__(", "__draws__(", "__example__(")
_OUTCOMES = ("passed", "rejected", "failed", "unsupported")


class Test:
    """The first `by_position` parameters are passed by position, and the others by name."""

    corpus_paths: tuple[str, ...] = ()
    dictionary_paths: tuple[str, ...] = ()
    is_harness = False
    # Reports whether an allowed error is one that the test is marked to raise.
    is_expected_failure: Callable[[BaseException], bool] | None = None

    def __init__(
        self,
        name: str,
        function: Callable[..., object],
        strategies: dict[str, Strategy[object]],
        by_position: int,
        allowed: tuple[type[BaseException], ...],
        writer: Writer,
        examples: Sequence[list[object]] = (),
        is_hypothesis: bool = False,
    ) -> None:
        self.name, self.parameters, self.allowed = name, list(strategies), allowed
        self._function, self._keywords, self.writer = function, self.parameters[by_position:], writer
        self._is_hypothesis, self._example_values = is_hypothesis, examples
        self._sizes = state.sizes = HYPOTHESIS_SIZES if is_hypothesis else CHEF_SIZES
        self.strategies = list(strategies.values())
        self._fit_limits()  # It checks the depth, which the rest relies on.
        for strategy in self.strategies:
            strategy.validate()
        self.sample_index = _samples.find_sample_index(self.strategies)
        self.strategies = list(map(copy_strategy, self.strategies))
        self.examples = [[self._write_example(value, i) for value in values] for i, values in enumerate(examples)]
        self.has_grown = False
        if examples:
            from .seeds import fit_examples

            self.has_grown = fit_examples(self.strategies, examples, writer)
        self.compile_plans()

    def _fit_limits(self) -> None:
        """Halve the default sizes of a Hypothesis test until its plans are within the limits, or raise ValueError."""
        while True:
            try:
                plans.lower_all(self.strategies)
                return
            except ValueError:
                sizes = self._sizes
                if not self._is_hypothesis or sizes.collection_size == 1:
                    raise
                self._sizes = state.sizes = DefaultSizes(sizes.string_size // 2, sizes.collection_size // 2, 1)

    def _write_example(self, value: object, index: int) -> str:
        try:
            return self.writer.pin(value)
        except TypeError:
            return f"__example__({index})"

    def list_example_values(self, parameter_index: int) -> list[object]:
        return [values[parameter_index] for values in self._example_values]

    def select(self) -> None:
        """Make this the test whose default sizes apply."""
        state.sizes = self._sizes

    def compile_plans(self) -> None:
        self._description = self._compile_description()
        self.plan = self._compile(plans.lower_all(self.strategies))

    def _compile_description(self) -> _chef.Plan | None:
        """Return the plan that gives the literals, if there is one that calls none of the user's code."""
        try:
            if all(map(plans.is_static, self.strategies)):
                return _chef.compile(("tuple", plans.lower_all(self.strategies, self.writer)))
        except TypeError:  # A constant has no literal.
            pass
        return None

    def summarize(self) -> dict[str, object]:
        self.select()
        bounds = [_bounds.describe_bounds(strategy, self.writer) for strategy in self.strategies]
        stated_bounds = [_bounds.describe_bounds(strategy, self.writer, False) for strategy in self.strategies]
        return {
            "name": self.name,
            "parameters": self.parameters,
            "bounds": bounds,
            "stated_bounds": stated_bounds,
            "has_grown": self.has_grown,
            "examples": self.examples,
            "sample_parameter": "" if self.sample_index is None else self.parameters[self.sample_index],
            "corpus": list(self.corpus_paths),
            "dictionaries": list(self.dictionary_paths),
            "is_dynamic": self._description is None,
            "has_notes": self._is_hypothesis or self._description is None,
            "is_harness": self.is_harness,
        }

    def describe(self, last_reply_count: int = 0) -> dict[str, object]:
        if self._description:
            return {"args": [self.writer.write(value) for value in _chef.draw(self._description)]}
        from .description import Description

        description = Description(self.writer, last_reply_count)
        outcome, _ = _chef.run(self._compile_call(self._record_run, [plans.create_constant(description)]), ())
        return {} if _OUTCOMES[outcome] == "rejected" else description.format_reply()

    def _record_run(self, description: Description) -> None:
        values = description.draw_arguments(self.strategies)
        if description.has_data:
            count = len(values) - len(self._keywords)
            self._function(*values[:count], **dict(zip(self._keywords, values[count:], strict=True)))

    def show(self, literals: list[str]) -> dict[str, object]:
        from .description import record_notes

        notes = []
        if self._is_hypothesis and not any(literal.startswith(_FORMS) for literal in literals):
            notes.append(f"@example({', '.join(map(self.writer.label_argument, self.parameters, literals))})")
        record_notes(notes, self.writer, lambda: self.call(literals))
        return {"notes": notes}

    def run(self) -> dict[str, object]:
        return self._run_plan(self.plan)

    def call(self, literals: list[str]) -> dict[str, object]:
        return self._run_plan(self._compile_literals(literals))

    def bind(self, literals: list[str]) -> None:
        """Make the test's plan evaluate these literals, and draw no arguments."""
        self.plan = self._compile_literals(literals)

    def check_arity(self, literals: list[str]) -> None:
        if len(literals) != len(self.parameters):
            raise errors.RequestError(f"{self.name} takes {len(self.parameters)} arguments, not {len(literals)}")

    def _compile_literals(self, literals: list[str]) -> _chef.Plan:
        self.check_arity(literals)
        sources = [(index, literal, _compile_literal(literal)) for index, literal in enumerate(literals)]
        return self._compile(
            plans.create_call(self._evaluate, map(plans.create_constant, source)) for source in sources
        )

    def _compile(self, arguments: Iterable[plans.Plan]) -> _chef.Plan:
        return self._compile_call(self._function, list(arguments), self._keywords)

    def _compile_call(
        self, function: Callable[..., object], arguments: list[plans.Plan], keywords: Sequence[str] = ()
    ) -> _chef.Plan:
        """Compile a call, which first resets the state of the run if its strategies or its code may use that."""
        if arguments and (self._is_hypothesis or not self._description):
            start = plans.create_call(state.start_run, map(plans.create_constant, (self._sizes, self.get_runner)))
            arguments[0] = plans.create_call(_get_second, [start, arguments[0]])
        return _chef.compile(plans.create_call(function, arguments, keywords))

    def compile_last_call(self) -> _chef.Plan:
        """Return the plan of a call that ends with the teardown of the shared fixtures."""
        mark = plans.create_call(setattr, map(plans.create_constant, (state, "is_last_call", True)))
        return _chef.compile(plans.create_call(_get_second, [mark, ("compiled", (), self.plan)]))

    def get_runner(self) -> object:
        """Return the instance that the test is a method of, or None."""
        return getattr(self._function, "__self__", None)

    def _evaluate(self, index: int, literal: str, code: CodeType) -> object:
        try:
            if not literal.startswith(_FORMS):
                return eval(code, self.writer.namespace)
            from .._sources import evaluate_literal

            examples = self.list_example_values(index)
            return evaluate_literal(code, self.writer.namespace, self.strategies[index], examples)
        except (NameError, AttributeError, ImportError, LookupError) as error:
            # What the target of a `builds` raises is the test's failure. A stale literal is not.
            if any(errors.list_entries(error)):
                raise
            raise _create_literal_error(literal, error) from None

    def _run_plan(self, plan: _chef.Plan) -> dict[str, object]:
        outcome, error = _chef.run(plan, self.allowed)
        if isinstance(error, errors.RequestError):
            raise error
        if error is not None and stubs.is_stub_error(error):
            return {
                "outcome": "unsupported",
                "message": f"{errors.explain_error(error)}: --stub has replaced that value",
            }
        result: dict[str, object] = {"outcome": _OUTCOMES[outcome]}
        if error is not None:
            result |= errors.describe_skip(error)
        if error is not None and result["outcome"] == "passed":
            result["type"] = errors.get_type_name(error)
            if self.is_expected_failure and self.is_expected_failure(error):
                result["is_expected_failure"] = True
        if error is not None and result["outcome"] in ("failed", "unsupported"):
            result["message"] = errors.get_message(error)
            if result["outcome"] == "failed":
                result |= self._describe_failure(error)
        return result

    def _describe_failure(self, error: BaseException) -> dict[str, object]:
        stack, cause = _chef.get_stack(error) or self._get_definition(), _chef.find_cause(error)
        failure: dict[str, object] = {"type": errors.get_type_name(error), "stack": stack}
        if type(error).__module__ == "chef" and "variant" in vars(type(error)):  # a Difference
            fields = vars(type(error))
            failure["variant"] = fields["variant"]
            if stack and not _chef.get_stack(error):
                stack[-1]["line"] = fields["return_line"] or stack[-1]["line"]
        if rule := getattr(self._function, "rejection_rule", None):
            failure["class"] = rule.classify(error)
            for frame in stack:  # A standard module that is under test holds the location of its failures.
                if frame["file"].startswith((f"/chef/lib/{rule.package}.py", f"/chef/lib/{rule.package}/")):
                    frame.pop("role", None)
        if cause is not None:
            failure["cause"] = {"type": errors.get_type_name(cause), "stack": _chef.get_stack(cause)}
        return failure

    def _get_definition(self) -> list[_chef.Frame]:
        """Stand in for the stack of an error that no Python frame of the user's saw."""
        code = getattr(unwrap(self._function), "__code__", None)
        if code is None or not _chef.is_shown(code):
            return []
        return [{"file": code.co_filename, "line": code.co_firstlineno, "function": code.co_name}]


def _get_second(_: object, value: object) -> object:
    return value


def _compile_literal(literal: str) -> CodeType:
    try:
        return compile(literal, _LITERAL_FILE, "eval", dont_inherit=True)
    except SyntaxError as error:
        raise _create_literal_error(literal, error) from None


def _create_literal_error(literal: str, error: Exception) -> errors.RequestError:
    return errors.RequestError(f"cannot evaluate {literal:.80}: {errors.explain_error(error)}")

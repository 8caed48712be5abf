"""The built-in module of the cpython engine's driver, interp/python/cpython/driver/module.c."""

from collections.abc import Callable, Mapping
from types import CodeType, ModuleType
from typing import Any, NotRequired, TypedDict, final

@final
class Plan: ...

class Frame(TypedDict):
    file: str
    line: int
    function: str
    role: NotRequired[str]

def compile(plan: tuple[Any, ...], /) -> Plan:
    """Prepare a plan: a kind, a tuple of inner plans, then the kind's own fields.

    ("constant", (), value)
    ("boolean", ())
    ("integer", (), low, high)                    both fit 64 bits
    ("wide", (), nearest, farthest)               from zero; of one sign, and past 64 bits
    ("float", (), low, high, nan)                 with NaN there are no bounds but on the infinities
    ("bytes", (), min_size, max_size)             max_size is at least 1
    ("text", (), min_size, max_size, ranges, least, greatest)
                                                  stored as `greatest` needs; one character is at least `least`
    ("choice", plans, prefer_first)
    ("list", (plan,), min_size, max_size)
    ("span", (plan,), label, is_list)             marks the draws of the plan as one value
    ("tuple", plans)
    ("call", plans, target, keywords)             the last plans go by keyword
    ("compiled", (), plan)                        one that this function has returned
    """

def draw(plan: Plan, /) -> Any: ...
def draw_integer(low: int, high: int, /) -> int:
    """Draw as an "integer" plan does."""

def draw_index(count: int, /) -> int:
    """Draw the index that a "choice" of so many plans does. One plan needs no draw."""

def start_span(label: int, is_list: bool, /) -> None: ...
def end_span() -> None: ...
def assume_canonical(condition: bool, /) -> bool:
    """Return the condition. The VM leaves out the inputs where it is false, so others must give the same values."""

def reply(response: Mapping[str, object], /) -> None:
    """Set the response that the request has if it is interrupted."""

def run(call: Plan, allowed: tuple[type[BaseException], ...], /) -> tuple[int, BaseException | None]:
    """Run a test as chef_run does, and return the outcome and the exception."""

def install(tests: list[tuple[Plan, tuple[type[BaseException], ...]]], /) -> None:
    """Set the tests that chef_run indexes."""

def set_fixture_hooks(set_up: Callable[[], None], tear_down: Callable[[], None], /) -> None:
    """Call `set_up` before each run, and `tear_down` after each that passes. Neither is logged."""

def is_skip(error: BaseException, /) -> bool:
    """Report whether pytest or unittest raises this to skip a test, or for an expected failure."""

def abandon(error: BaseException, /) -> None:
    """Make this the exception of the running test, whatever it catches, raises or returns from now on."""

def configure(
    rejected: type[BaseException],
    unsupported: type[BaseException],
    find_limit: Callable[[BaseException], str | None],
    create_stand_in: Callable[[str, str], object],
    /,
) -> None: ...
def set_runner_depth(frame_count: int, /) -> None:
    """Make so many frames count as being below each later test."""

def resume_loading() -> None:
    """Make the rest of this run count as loading, until it runs a test."""

def add_linux_constants(module: ModuleType, /) -> None: ...
def get_entry(code: CodeType, /) -> tuple[int, int]:
    """Return the HLPC of the first instruction, and the size in bytes of those that only enter the function."""

# Failures

def is_shown(code: CodeType, /) -> bool:
    """Report whether frames of this code belong in a stack."""

def get_stack(error: BaseException, /) -> list[Frame]: ...
def find_cause(error: BaseException, /) -> BaseException | None:
    """Return the exception that the code under test caught, and raised this one for."""

def find_limit(error: BaseException, /) -> str | None:
    """Return the limit that an exception is if it ends a test."""

# The project's interpreter

def set_version(minor: int, /) -> None: ...
def create_version_getter(values: Mapping[str, tuple[object, object]], /) -> Callable[[str], object]:
    """Return a sys.__getattr__ for names that each have a value here and one in the project. A read is unmodeled."""

def get_version() -> int:
    """Return the project's minor version."""

def find_missing_name(name: str, /) -> tuple[str | None, bool]:
    """Look up a dotted name that the image lacks.

    Return its limit if the project's version has it, and whether any version has it.
    """

# Unmodeled operations; port/unmodeled.h and port/names.h describe these.

def report_limit(name: str, /) -> None: ...
def should_simulate(name: str, /) -> bool: ...
def should_simulate_probe(name: str, /) -> bool: ...
def simulate_or_raise(name: str, /) -> bool: ...
def raise_unsimulated(name: str, /) -> None: ...
def note_stand_in() -> None: ...

# os.environ calls these.

def should_simulate_variable(name: bytes, /) -> bool:
    """Record the read of a variable that the sandbox lacks. True in a simulation, if the user has set it."""

def draw_variable_value() -> str: ...
def forget_variable(name: bytes, /) -> None:
    """Record that the code has deleted a variable, which is then unset on any machine."""

def list_simulated_variables() -> list[bytes]:
    """Record a listing. The first one of a simulation gets the names of the user's variables that the sandbox lacks."""

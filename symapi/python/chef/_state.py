"""The state of one run of a test, which strategies that draw in Python code share."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ._sources import Source

IS_STOCK = "_chef" not in sys.builtin_module_names

# A run is rejected if its calls of `draw` pass either limit. The bounds of its test state them.
MAX_DRAW_DEPTH = 32
MAX_DRAW_CALLS = 4096


class Rejected(BaseException):
    """Ends a run whose input `assume` ruled out. `except Exception` lets it through."""

    __module__ = "chef._decorators"  # Exported tests recognize it by this name.


class DefaultSizes:
    """Chooses each `max_size` that is left out: a base size, plus `min_size` times a factor."""

    def __init__(self, string_size: int, collection_size: int, min_size_factor: int) -> None:
        self.string_size, self.collection_size, self.min_size_factor = string_size, collection_size, min_size_factor

    def compute_max_size(self, min_size: int, is_string: bool) -> int:
        base_size = self.string_size if is_string else self.collection_size
        return max(min_size, base_size + min_size * self.min_size_factor)


CHEF_SIZES = DefaultSizes(16, 16, 0)
# Hypothesis's lengths are geometric, with a mean of min_size + 5 or of twice min_size.
HYPOTHESIS_SIZES = DefaultSizes(128, 32, 3)


class _State:
    sizes = CHEF_SIZES
    has_started = False
    # Returns the instance of a test that is a method, or None.
    get_runner: Callable[[], object] = type(None)
    # The source for the calls of Hypothesis's tests that a plain test makes.
    test_source: Source | None = None
    has_inner_call = False
    # Set if the arguments are those of an example, until the test is called.
    example_index: int | None = None
    # Whether the run is the last of its case, and ends with the teardown of the fixtures that runs share.
    is_last_call = False
    draw_depth = draw_count = 0
    shared_values: dict[object, object] = {}
    # These are set only while a finding is shown. They take a line of its report, and return a value's source.
    add_note: Callable[[str], None] | None = None
    format_value: Callable[[object], str] = repr

    def start_run(self, sizes: DefaultSizes, get_runner: Callable[[], object]) -> None:
        self.sizes, self.get_runner, self.has_started = sizes, get_runner, True
        self.draw_depth = self.draw_count = 0
        self.shared_values, self.test_source, self.example_index = {}, None, None


state = _State()

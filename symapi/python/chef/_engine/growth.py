"""Raises each `max_size` that a test has left out, to fit its examples and samples."""

from __future__ import annotations

from .. import _plans as plans
from .. import _strategies as st

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def copy_strategy(strategy: st.Strategy[object]) -> st.Strategy[object]:
    """Return a copy whose sizes can grow. Tests may share the original."""
    if isinstance(strategy, st.Dynamic):
        return strategy
    copy = object.__new__(type(strategy))
    vars(copy).update(vars(strategy), parts=tuple(map(copy_strategy, strategy.parts)), compiled=st.Strategy.compiled)
    if isinstance(copy, (st.Binary, st.Text, st.Collection)) and not copy.sizes.is_stated:
        copy.sizes = st.Sizes(copy.sizes.low, None, copy.sizes.high)
    return copy


def grow_sizes(strategies: Iterable[st.Strategy[object]], overflows: list[tuple[st.Sizes, int]]) -> None:
    """Raise each size to a power of two that is at least a quarter above its length.

    Raise ValueError, and change nothing, if the strategies would then pass a limit.
    """
    earlier = [(sizes, sizes.high) for sizes, _ in overflows]
    for sizes, length in overflows:
        sizes.fixed_high = max(sizes.high, length, min(1 << (length + length // 4 - 1).bit_length(), st.MAX_SIZE))
    try:
        if any(length > st.MAX_SIZE for _, length in overflows):
            raise ValueError(f"a length is above the limit of {st.MAX_SIZE:,}")
        plans.lower_all(strategies)
    except ValueError:
        for sizes, high in earlier:
            sizes.fixed_high = high
        raise

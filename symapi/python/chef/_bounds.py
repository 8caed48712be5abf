"""Describes the values of a strategy, like the call that makes it and with its defaults filled in."""

from __future__ import annotations

from . import _strategies as st
from ._state import MAX_DRAW_CALLS, MAX_DRAW_DEPTH, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._literals import Writer


def describe_bounds(strategy: st.Strategy[object], writer: Writer, fills_sizes: bool = True) -> str:
    """Without `fills_sizes`, a `max_size` that was left out stays out."""
    formatter = Formatter(writer, fills_sizes)
    text = formatter.format(strategy)
    return f"{text} [{_format_defaults()}]" if formatter.has_hidden_draws and fills_sizes else text


def _format_defaults() -> str:
    """List the bounds that Chef chooses for the draws that a function makes."""
    sizes = state.sizes
    extra = f", plus {sizes.min_size_factor} * min_size" if sizes.min_size_factor else ""
    return (
        f"unless stated: strings up to {sizes.string_size} and collections up to {sizes.collection_size}{extra}; "
        f"{st.DEFAULT_INTEGER_BITS}-bit integers; {MAX_DRAW_CALLS} draws, {MAX_DRAW_DEPTH} deep; "
        "the documented defaults of other strategies"
    )


class Formatter:
    """Writes strategies, and the arguments of the calls that make them."""

    has_hidden_draws = False

    def __init__(self, writer: Writer, fills_sizes: bool) -> None:
        self._writer, self._fills_sizes = writer, fills_sizes

    def format(self, value: object) -> str:
        """Return the text of a strategy or a constant. It holds no address, as saved cases depend on it."""
        if isinstance(value, st.Strategy):
            return self._format_strategy(value)
        try:
            return self._writer.pin(value)
        except TypeError:
            return self.get_name(value)

    def format_call(self, name: str, /, *args: object, **kwargs: object) -> str:
        return _join_call(name, *map(self.format, args), *(f"{key}={self.format(arg)}" for key, arg in kwargs.items()))

    def format_method(self, base: st.Strategy[object], name: str, function: object) -> str:
        receiver = f"({self.format(base)})" if isinstance(base, st.OneOf) else self.format(base)
        return f"{receiver}.{name}({self.get_name(function)})"

    def get_name(self, value: object) -> str:
        name = getattr(value, "__name__", None)
        return name if isinstance(name, str) else f"<{type(value).__name__}>"

    def _format_strategy(self, strategy: st.Strategy[object]) -> str:
        match strategy:
            case st.Booleans():
                return "booleans()"
            case st.Integers():
                return _join_call("integers", self._format_integer(strategy.low), self._format_integer(strategy.high))
            case st.Floats() if strategy.nan:
                return "floats()" if strategy.high == st.INFINITY else "floats(allow_infinity=False)"
            case st.Floats():
                return self.format_call("floats", strategy.low, strategy.high)
            case st.Binary():
                return _join_call("binary", *self._format_sizes(strategy.sizes))
            case st.Text() if strategy.alphabet == st.ALL_BUT_SURROGATES:
                return _join_call("text", *self._format_sizes(strategy.sizes))
            case st.Text():
                return _join_call("text", _format_alphabet(strategy.alphabet), *self._format_sizes(strategy.sizes))
            case st.Sampled() if len(strategy.values) == 1:
                return self.format_call("just", strategy.values[0])
            case st.Sampled():
                return _join_call("sampled_from", "[" + ", ".join(map(self.format, strategy.values)) + "]")
            case st.OneOf():
                return " | ".join(map(self.format, strategy.parts))
            case st.Tuples():
                return self.format_call("tuples", *strategy.parts)
            case st.Collection():
                options = self._format_sizes(strategy.sizes) + ["unique=True"] * bool(strategy.keys)
                elements = _join_call("lists", self.format(strategy.parts[0]), *options)
                return elements if strategy.kind is list else _join_call(strategy.kind.__name__, elements)
            case st.Builds():
                count = len(strategy.parts) - len(strategy.keywords)
                named = dict(zip(strategy.keywords, strategy.parts[count:], strict=True))
                return self.format_call("builds", strategy.target, *strategy.parts[:count], **named)
            case st.Mapped():
                return self.format_method(strategy.parts[0], "map", strategy.function)
            case st.Filtered():
                return self.format_method(strategy.parts[0], "filter", strategy.function)
            case st.Named():
                return strategy.format_bounds(self, strategy.parts[0])
            case st.Wrapper():
                return self.format(strategy.parts[0])
            case st.Dynamic():
                self.has_hidden_draws |= strategy.is_opaque
                return strategy.format_bounds(self)
        raise TypeError(f"{type(strategy).__name__} is not one of Chef's strategies")

    def _format_sizes(self, sizes: st.Sizes) -> list[str]:
        minimum = [f"min_size={sizes.low}"] if sizes.low else []
        return [*minimum, f"max_size={sizes.high}"] if sizes.is_stated or self._fills_sizes else minimum

    def _format_integer(self, bound: int) -> str:
        bits = bound.bit_length()
        if bits > 32 and abs(bound) == 2**bits - 1:
            return f"2**{bits} - 1" if bound > 0 else f"-2**{bits} + 1"
        return self._writer.write(bound)


def _join_call(name: str, *arguments: str) -> str:
    return f"{name}({', '.join(arguments)})"


def _format_alphabet(ranges: tuple[tuple[int, int], ...]) -> str:
    """Write the characters out, or if they are many, their ranges."""
    if sum(high - low + 1 for low, high in ranges) <= 100:
        return repr("".join(chr(point) for low, high in ranges for point in range(low, high + 1)))
    return "[" + ", ".join(f"{chr(low)!r}..{chr(high)!r}" for low, high in ranges) + "]"

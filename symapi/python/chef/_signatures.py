"""The parameters of a callable. Plain functions are read without `inspect`, which is slow to import."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_CO_VARARGS = 0x04
_CO_VARKEYWORDS = 0x08


def unwrap(function: Callable[..., object]) -> Callable[..., object]:
    """Return the function beneath any decorators."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function


class Signature:
    """Names of parameters, each list in source order. All are empty for a built-in that declares none."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.names: list[str] = []
        self.positional: list[str] = []
        self.positional_only: list[str] = []
        self.required: list[str] = []
        self.takes_any_position = self.takes_any_keyword = False
        plain = unwrap(function)
        if type(function) is type(plain) is type(unwrap):
            self._read_code(plain)
        else:
            self._inspect(function)

    def _read_code(self, function: Callable[..., object]) -> None:
        code = function.__code__
        self.names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        self.positional = self.names[: code.co_argcount]
        self.positional_only = self.names[: code.co_posonlyargcount]
        self.required = self.names[: code.co_argcount - len(function.__defaults__ or ())]
        self.required += [
            name for name in self.names[code.co_argcount :] if name not in (function.__kwdefaults__ or ())
        ]
        self.takes_any_position = bool(code.co_flags & _CO_VARARGS)
        self.takes_any_keyword = bool(code.co_flags & _CO_VARKEYWORDS)

    def _inspect(self, function: Callable[..., object]) -> None:
        import inspect

        try:
            every = inspect.signature(function).parameters.values()
        except ValueError:
            return
        named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self.names = [p.name for p in named]
        self.positional = [p.name for p in named if p.kind != p.KEYWORD_ONLY]
        self.positional_only = [p.name for p in named if p.kind == p.POSITIONAL_ONLY]
        self.required = [p.name for p in named if p.default is p.empty]
        self.takes_any_position = any(p.kind == p.VAR_POSITIONAL for p in every)
        self.takes_any_keyword = any(p.kind == p.VAR_KEYWORD for p in every)

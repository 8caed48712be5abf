"""The API of Atheris, and the loader of a harness. `chef export` copies what follows the imports."""

import builtins
import contextlib
import os
import sys
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any, NoReturn

from ._provider import ALL_REMAINING, FuzzedDataProvider


class FuzzingStarted(BaseException):
    """Unwinds a harness from its call of `Fuzz`, which never returns."""


class Atheris(ModuleType):
    """The `atheris` module. Its instrumenting calls do nothing, since the interpreter logs each instruction."""

    target: Callable[[bytes], object] | None = None

    def __init__(self) -> None:
        super().__init__("atheris")
        self.ALL_REMAINING, self.FuzzedDataProvider = ALL_REMAINING, FuzzedDataProvider
        self.enabled_hooks: set[str] = set()
        self.arguments: list[str] = []

    def Setup(self, arguments: list[str], target: Callable[[bytes], object], /, **options: object) -> list[str]:
        """Record the fuzz target, and return the arguments that are not flags of libFuzzer."""
        if self.target is not None:
            raise RuntimeError("atheris.Setup() must not be called more than once")
        if not callable(target):
            raise TypeError(f"atheris.Setup() needs a function of one bytes argument, not {type(target).__name__}")
        self.arguments, self.target = list(arguments), target
        return [word for word in arguments if word[:1] != "-" or word[1:2] in ("", "-")]

    def Fuzz(self) -> NoReturn:
        if self.target is None:
            raise RuntimeError("atheris.Setup() must be called before atheris.Fuzz()")
        raise FuzzingStarted

    def Mutate(self, data: bytes, max_size: int) -> NoReturn:
        raise RuntimeError("atheris.Mutate() is for a custom mutator, which Chef does not call")

    def instrument_imports(self, *args: object, **kwargs: object) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def instrument_func(self, func: Callable[..., Any]) -> Callable[..., Any]:
        return func

    def instrument_all(self) -> None:
        pass

    def path(self) -> str:
        return os.path.dirname(os.path.dirname(__file__))

    def load_harness(self, code: CodeType, arguments: list[str]) -> ModuleType:
        """Run a harness as `__main__` up to its call of `Fuzz`, and return its module."""
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main).update(__file__=code.co_filename, __builtins__=builtins)
        sys.modules["atheris"], sys.argv = self, [code.co_filename, *arguments]
        try:
            exec(code, vars(main))
        except FuzzingStarted as started:
            self.traceback = started.__traceback__  # It keeps the locals alive, such as a temporary directory.
            return main
        raise RuntimeError("the harness ended without calling atheris.Fuzz()")

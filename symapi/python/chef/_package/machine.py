"""Fixes what an import reads of the machine. Else each failure would need a simulation of the whole import."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_HELPER = '''import contextlib
import os
import random
import socket


class FixedFact:
    """Replaces a function until `restore`, after which an alias that a module has kept calls the original."""

    def __init__(self, module, name, replacement):
        self.module, self.name, self.original = module, name, getattr(module, name)
        self.function, self.was_read = replacement, False
        setattr(module, name, self)

    def __call__(self, *args):
        self.was_read = True
        return self.function(*args)

    def restore(self):
        self.function = self.original
        setattr(self.module, self.name, self.original)


@contextlib.contextmanager
def fix_machine_facts():
    """Give an import the same facts on every machine."""
    facts = [
        FixedFact(os, "getpid", lambda: 4242),
        FixedFact(os, "cpu_count", lambda: 2),
        FixedFact(os, "urandom", random.Random(0).randbytes),
        FixedFact(socket, "gethostname", lambda: "localhost"),
    ]
    try:
        yield facts
    finally:
        for fact in facts:
            fact.restore()'''

_namespace: dict[str, Any] = {"__name__": "__machine__"}
# The modules whose import has read a fact.
_reading_modules: list[str] = []


def import_with_fixed_facts(import_module: Callable[[str], None], name: str) -> None:
    if "fix_machine_facts" not in _namespace:
        exec(_HELPER, _namespace)
    with _namespace["fix_machine_facts"]() as facts:
        import_module(name)
    if any(fact.was_read for fact in facts):
        _reading_modules.append(name)


def format_prologue() -> str:
    """Return the source that repeats those imports at the start of a file, or "" if there are none."""
    statements = "".join(f"\n    import {name}" for name in _reading_modules)
    return statements and f"{_HELPER}\n\n\nwith fix_machine_facts():{statements}\n\n"

"""Serves `locate`: the line of each instruction, in every file that has been loaded."""

from __future__ import annotations

import sys
from _frozen_importlib import FrozenImporter, ModuleSpec
from _frozen_importlib_external import SourceFileLoader

import _chef

from . import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

_Code = type((lambda: None).__code__)
_Module = type(sys)
_CO_OPTIMIZED = 1
_LIBRARY_DIRECTORY = "/chef/lib"


def locate_code(known: set[str]) -> dict[str, object]:
    chunks = {file: code for file, code in imports.compiled.items() if file not in known}
    if _LIBRARY_DIRECTORY not in known:
        chunks |= dict(_list_library_code(known))
    return {
        "files": [{"file": file, "functions": list(_list_functions(code, top=True))} for file, code in chunks.items()]
    }


def _list_library_code(known: set[str]) -> Iterator[tuple[str, CodeType]]:
    """Read the standard modules' code again, which gives it the same HLPCs."""
    for module in list(sys.modules.values()):
        spec = module.__dict__.get("__spec__") if type(module) is _Module else None
        if not isinstance(spec, ModuleSpec) or spec.origin is None:
            continue
        loader: Any = spec.loader
        if loader is FrozenImporter:
            file = f"<frozen {spec.name}>"
        elif type(loader) is SourceFileLoader and not spec.origin.startswith("/chef/lib/chef/"):
            file = spec.origin
        else:
            continue
        try:
            code = None if file in known else loader.get_code(spec.name)
        except (ImportError, OSError, SyntaxError):  # The user's code loaded a file by hand, and then changed it.
            continue
        if code:
            yield file, code


def _list_functions(code: CodeType, *, top: bool) -> Iterator[dict[str, object]]:
    pc, prologue = _chef.get_entry(code)
    spans = [prologue, 0]
    for _, end, line in code.co_lines():
        if end > prologue:
            spans += end, line or 0
    yield {"pc": str(pc), "line": code.co_firstlineno, "top": int(top), "spans": spans}
    for inner in code.co_consts:
        if isinstance(inner, _Code):
            # A class's body is not optimized.
            runs_at_once = not inner.co_flags & _CO_OPTIMIZED or inner.co_name.startswith(("<genexpr", "<generic"))
            yield from _list_functions(inner, top=top and runs_at_once)

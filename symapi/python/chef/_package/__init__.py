"""Writes the harnesses of `chef check PACKAGE`. It serves the request `package` of docs/engines.md."""

from __future__ import annotations

import sys
import warnings

from .._engine import imports
from .._engine.errors import RequestError
from . import discovery, machine, recording, writer

_entry_points: dict[str, discovery.EntryPoint] = {}


def serve(words: list[str]) -> dict[str, object]:
    match words:
        case ["start", name, *roots]:
            sys.argv = [name]
            warnings.simplefilter("ignore")
            imports.set_roots(roots)
            discovery.package.name, discovery.package.roots = name, roots
            machine.import_with_fixed_facts(discovery.import_module, name)
            return {}
        case ["import", name]:
            machine.import_with_fixed_facts(discovery.import_module, name)
            return {}
        case ["list"]:
            _entry_points.update(discovery.find_entry_points())
            return {"names": list(_entry_points), "prologue": machine.format_prologue()}
        case ["collect", file]:
            return {"remaining": recording.collect_tests(file)}
        case ["record"]:
            return {"remaining": recording.run_next_tests()}
        case ["write", name, mode]:
            return writer.write_harness(name, _entry_points[name], mode == "probe")
    raise RequestError(f"unknown request {words!r:.80}")

"""Runs a script as `__main__`, on given arguments, standard input, files and environment variables."""

from __future__ import annotations

import builtins
import io
import os
import sys
from opcode import opmap

from . import errors, imports, limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

    from .script_inputs import PendingFiles

_IMPORT_OPCODES = (opmap["IMPORT_NAME"], opmap["IMPORT_FROM"])


class _Input(io.BytesIO):
    """Stands in for `sys.stdin.buffer`. A real BufferedReader would copy, and so fork on the length."""

    name = "<stdin>"
    mode = "rb"

    def fileno(self) -> int:
        return 0

    def peek(self, size: int = 0) -> bytes:
        return self.getvalue()[self.tell() :]


class Script:
    def __init__(self, file: str) -> None:
        with open(file, "rb") as source:
            self.source = source.read()
        self.code = imports.compile_source(self.source, file)
        self.pending_files: PendingFiles | None = None
        self._variable_names: list[str] = []
        self.allowed: list[str] = []  # Names of globals.
        self._stdout, self._stderr = sys.stdout, sys.stderr

    def run(
        self,
        argv: list[str],
        stdin: bytes,
        files: dict[str, bytes] | None = None,
        environ: dict[str, str] | None = None,
    ) -> None:
        if self.pending_files:
            self.pending_files.reset(files or {}, argv)
        if environ is not None:
            self._set_variables(environ)
        main = sys.modules["__main__"] = type(sys)("__main__")
        namespace = vars(main)
        namespace.update(__file__=self.code.co_filename, __cached__=None, __builtins__=builtins, __annotations__={})
        sys.argv = [self.code.co_filename, *argv]
        sys.stdin = io.TextIOWrapper(_Input(stdin), "utf-8", "surrogateescape", "\n")
        vars(sys.stdin)["mode"] = "r"
        sys.stdout = self._stdout = _reopen_if_needed(self._stdout, 1, "surrogateescape")
        sys.stderr = self._stderr = _reopen_if_needed(self._stderr, 2, "backslashreplace")
        try:
            exec(self.code, namespace)
        except BaseException as error:
            if any(namespace.get(name) in type(error).__mro__ for name in self.allowed):
                return
            if isinstance(error, (ImportError, SyntaxError)) and _is_load_failure(error):
                raise errors.Unsupported(errors.explain_error(error)) from None
            raise

    def _set_variables(self, environ: dict[str, str]) -> None:
        """Replace those of the last run. C's own copy of the environment would make each value concrete."""
        variables = vars(os.environ)["_data"]
        for name in self._variable_names:
            variables.pop(os.fsencode(name), None)
        self._variable_names = list(environ)
        variables.update({os.fsencode(name): os.fsencode(value) for name, value in environ.items()})


def _reopen_if_needed(stream: TextIO, descriptor: int, on_error: str) -> TextIO:
    """Return an output stream, or a new one if the last run closed, detached or replaced it."""
    try:
        if not stream.closed and stream in (sys.stdout, sys.stderr):
            return stream
    except ValueError:
        pass
    return open(descriptor, "w", encoding="utf-8", errors=on_error, closefd=False)


def _is_load_failure(error: ImportError | SyntaxError) -> bool:
    """Report whether an import statement outside any function failed, for a reason that is no limit."""
    entries = list(errors.list_entries(error))
    code = entries[-1].tb_frame.f_code
    is_import = code.co_code[entries[-1].tb_lasti] in _IMPORT_OPCODES
    is_top_level = all(entry.tb_frame.f_code.co_name == "<module>" for entry in entries)
    return is_import and is_top_level and not limits.find_load_limit(error)

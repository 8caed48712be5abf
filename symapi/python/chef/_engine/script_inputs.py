"""Gives a script symbolic files and environment variables."""

from __future__ import annotations

import os
import sys
from opcode import opmap

from .. import _strategies as st

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType
    from typing import Any

# A script that has none of these names can read a file only through a package.
_FILE_NAMES = {"FileType", "fileinput", "open", "parse", "read_bytes", "read_text", "ZipFile"}
_FILE_NAME_ALPHABET = tuple((ord(first), ord(last)) for first, last in ("..", "09", "AZ", "__", "az"))
_MAX_FILE_COUNT, _MAX_VARIABLE_COUNT = 2, 3


def create_file_strategy(
    code: CodeType, argument_count: int, name_size: int | None, size: int | None
) -> st.Strategy[Any] | None:
    """Return the strategy of `files`, or None if the script cannot open one under a name from its arguments."""
    codes = list(_list_code(code))
    imported_names = [name for code in codes for name in _list_imported_names(code)]
    has_package = any(name.partition(".")[0] not in sys.stdlib_module_names for name in imported_names)
    names_function = any(_FILE_NAMES.intersection(code.co_names) for code in codes)
    if not argument_count or name_size == 0 or not (has_package or names_function):
        return None
    names = st.Text(st.Sizes(1, name_size), _FILE_NAME_ALPHABET)
    return st.dictionaries(names, st.binary(max_size=size), max_size=min(argument_count, _MAX_FILE_COUNT))


def _list_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from _list_code(constant)


def _list_imported_names(code: CodeType) -> Iterator[str]:
    operand = 0
    for opcode, low_byte in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        operand |= low_byte
        if opcode == opmap["IMPORT_NAME"]:
            yield code.co_names[operand]
        operand = operand << 8 if opcode == opmap["EXTENDED_ARG"] else 0


def create_variable_strategy(source: bytes, value: st.Strategy[str]) -> st.Strategy[Any] | None:
    """Return the strategy of `environ`, or None if the script reads no variable by a constant name."""
    names = sorted(set(_list_variable_names(source))) if b"environ" in source or b"getenv" in source else []
    # A variable that the sandbox has keeps its real value.
    names = [name for name in names if name.isidentifier() and os.fsencode(name) not in vars(os.environ)["_data"]]
    if not names:
        return None
    return st.dictionaries(st.sampled_from(names), value, max_size=min(len(names), _MAX_VARIABLE_COUNT))


def _list_variable_names(source: bytes) -> Iterator[str]:
    import ast

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Subscript(value=owner, slice=key) | ast.Compare(left=key, comparators=[owner]):
                pass
            case ast.Call(func=ast.Attribute(value=owner, attr="get" | "pop" | "setdefault"), args=[key, *_]):
                pass
            case ast.Call(func=owner, args=[key, *_]):
                pass
            case _:
                continue
        is_environment = getattr(owner, "attr", getattr(owner, "id", None)) in ("environ", "getenv")
        if is_environment and isinstance(key, ast.Constant) and isinstance(key.value, str):
            yield key.value


class PendingFiles:
    """The files of a run. Each is created at its first use, so its name stays symbolic until the code has chosen it.

    A file counts only if an argument ends with its name, and if the working directory has no such entry.
    """

    def __init__(self) -> None:
        self._files: list[tuple[str, bytes]] = []
        self._arguments: list[str] = []
        self._directory = os.getcwd().rstrip("/") + "/"
        sys.addaudithook(self._handle_event)
        # These raise no audit event.
        for name in "access", "lstat", "stat":
            original = getattr(os, name)
            setattr(os, name, wrapper := self._wrap_function(original))
            for functions in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids:
                if original in functions:
                    functions.add(wrapper)

    def reset(self, files: dict[str, bytes], arguments: list[str]) -> None:
        self._files, self._arguments = list(files.items()), arguments

    def _wrap_function(self, function: Callable[..., object]) -> Callable[..., object]:
        def call_with_file(path: object, *args: object, **kwargs: object) -> object:
            self._create_file(path)
            return function(path, *args, **kwargs)

        return call_with_file

    def _handle_event(self, event: str, args: tuple[object, ...]) -> None:
        if not self._files:
            return
        if event == "open":
            self._create_file(args[0])
        elif event.startswith(("os.", "sqlite3.")):
            for name, _ in list(self._files):
                self._create_file(name)

    def _create_file(self, path: object) -> None:
        if not self._files or not isinstance(path, (str, bytes, os.PathLike)):
            return
        text = os.fsdecode(path)
        for index, (name, content) in enumerate(self._files):
            if text in (name, "./" + name, self._directory + name):
                del self._files[index]
                if any(argument.endswith(name) for argument in self._arguments):
                    self._write_new_file(name, content)
                return

    def _write_new_file(self, name: str, content: bytes) -> None:
        try:
            with open(self._directory + name, "xb", buffering=0) as file:
                file.write(content)
        except OSError:
            pass

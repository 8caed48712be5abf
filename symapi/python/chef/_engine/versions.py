"""Recognizes failures on the syntax and the semantics of a newer Python than this one."""

from __future__ import annotations

import _ast
import sys

import _chef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import TracebackType

    Position = tuple[int, int]

_OWN_VERSION = sys.version_info.minor
_TEMPLATE_PREFIXES = ("t", "tr", "rt")
# Errors that the evaluation of an annotation raises when it names what is not defined yet.
_ANNOTATION_ERRORS = (NameError, AttributeError, TypeError)

# The start and the end of each annotation, by file.
_annotation_ranges: dict[str, list[tuple[Position, Position]]] = {}


def find_language_limit(error: BaseException) -> str | None:
    """Return the limit of an exception, if it comes from a feature of the project's version."""
    version = _chef.get_version()
    for first_version, feature in _list_features(error) if version > _OWN_VERSION else ():
        if first_version <= version:
            return f"{feature}, which Python 3.{version} has and 3.{_OWN_VERSION} lacks"
    return None


def _list_features(error: BaseException) -> Iterator[tuple[int, str]]:
    """Yield the features that explain an exception, each with the minor version that introduced it."""
    if isinstance(error, SyntaxError):
        yield from _list_syntax_features(error)
    elif isinstance(error, _ANNOTATION_ERRORS) and _is_in_annotation(error.__traceback__):
        yield 14, "the deferred evaluation of annotations"


def _list_syntax_features(error: SyntaxError) -> Iterator[tuple[int, str]]:
    message, lines = str(error.msg), _get_error_lines(error)
    words = lines[0].split()
    if message.startswith("multiple exception types must be parenthesized") and "as" not in words:
        yield 14, "`except` without parentheses"
    if message.startswith(("invalid syntax", "expected", "f-string")) and any(map(_has_template_string, lines)):
        yield 14, "a template string"
    if words[:1] == ["lazy"] and words[1:2] in (["import"], ["from"]):
        yield 15, "a lazy import"
    if "unpacking cannot be used in" in message and "comprehension" in message:
        yield 15, "unpacking in a comprehension"
    if words[:1] == ["case"] and lines[0][(error.offset or 1) - 1 :].startswith("+"):
        yield 15, "a unary plus in a pattern"


def _get_error_lines(error: SyntaxError) -> list[str]:
    """Return the lines that the error spans. Its own text has only the first."""
    first, last = error.lineno or 1, error.end_lineno or 0
    lines = _read_source(error.filename or "").decode("utf-8", "replace").split("\n")[first - 1 : max(first, last)]
    return lines if any(lines) else [error.text or ""]


def _has_template_string(line: str) -> bool:
    """Report whether a string outside other strings and comments has the prefix of a template."""
    prefix, quote, is_escaped = "", "", False
    for character in line:
        if quote:
            quote = "" if character == quote and not is_escaped else quote
            is_escaped = character == "\\" and not is_escaped
        elif character in "'\"":
            if prefix.lower() in _TEMPLATE_PREFIXES:
                return True
            prefix, quote = "", character
        elif character == "#":
            break
        else:
            prefix = prefix + character if character.isalnum() or character == "_" else ""
    return False


def _read_source(file: str) -> bytes:
    try:
        with open(file, "rb") as source:
            return source.read()
    except (OSError, ValueError):
        return b""


def _is_in_annotation(entry: TracebackType | None) -> bool:
    while entry:
        code = entry.tb_frame.f_code
        # Annotations are evaluated where a function is defined, and in the body of a class or a module.
        if "__annotations__" in code.co_names or any(type(constant) is type(code) for constant in code.co_consts):
            line, _, column, _ = list(code.co_positions())[entry.tb_lasti // 2]
            position = line or 0, column or 0
            if any(start <= position < end for start, end in _get_annotation_ranges(code.co_filename)):
                return True
        entry = entry.tb_next
    return False


def _get_annotation_ranges(file: str) -> list[tuple[Position, Position]]:
    if file not in _annotation_ranges:
        try:
            source = b"" if file.startswith("/chef/lib/") else _read_source(file)
            tree = compile(source, file, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
            _annotation_ranges[file] = list(_list_annotation_ranges(tree))
        except (SyntaxError, ValueError, RecursionError):
            _annotation_ranges[file] = []
    return _annotation_ranges[file]


def _list_annotation_ranges(node: object) -> Iterator[tuple[Position, Position]]:
    for field in getattr(node, "_fields", ()):
        value = getattr(node, field, None)
        if field in ("annotation", "returns") and value:
            yield (value.lineno, value.col_offset), (value.end_lineno, value.end_col_offset)
        for child in value if isinstance(value, list) else [value]:
            # An expression holds no annotation.
            if isinstance(child, _ast.AST) and not isinstance(child, _ast.expr):
                yield from _list_annotation_ranges(child)

"""Formats exceptions."""

from __future__ import annotations

import os
import sys

import _chef

from . import missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import TracebackType

_MAX_MESSAGE_LENGTH = 1000


class RequestError(Exception):
    """A request cannot be served. The message is all that the user needs."""


class Unsupported(BaseException):
    """Ends a run that needs something the engine lacks."""


def get_type_name(error: BaseException) -> str:
    """Return the exception's name as a traceback prints it."""
    kind = type(error)
    return (
        kind.__qualname__ if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}.{kind.__qualname__}"
    )


def get_message(error: BaseException) -> str:
    try:
        text = str(error)
    except BaseException:
        return "<exception str() failed>"
    return text if len(text) <= _MAX_MESSAGE_LENGTH else text[:_MAX_MESSAGE_LENGTH] + "..."


def describe_skip(error: BaseException) -> dict[str, object]:
    """Return the field of a reply that has the reason of a skip, or nothing for any other exception."""
    return {"skip": get_message(error) or "no reason is given"} if _chef.is_skip(error) else {}


def list_entries(error: BaseException) -> Iterator[TracebackType]:
    """Yield the traceback from the outside in, without the frames of Chef and of the import system."""
    entry = error.__traceback__
    while entry:
        if _chef.is_shown(entry.tb_frame.f_code):
            yield entry
        entry = entry.tb_next


def explain_error(error: BaseException) -> str:
    """Return one line with the cause and the location of a failure to load."""
    if isinstance(error, (RequestError, Unsupported)):
        return str(error)
    locations = [format_location(entry.tb_frame.f_code.co_filename, entry.tb_lineno) for entry in list_entries(error)]
    text = get_message(error)
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        locations.append(format_location(error.filename, error.lineno))
        text = error.msg
    cause, advice = f"{get_type_name(error)}: {text}".removesuffix(": "), ""
    if type(error).__name__ == "PackageNotFoundError":
        advice = "; install the distribution, as with 'pip install -e .', so that an import root has its metadata"
    elif isinstance(error, ModuleNotFoundError) and error.name and not _chef.find_missing_name(error.name)[0]:
        cause = f"cannot import {error.name}: no such module in the import roots; add its directory with --path"
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str) and os.path.isabs(error.filename):
        advice = "; a test sees only the project and the import roots, and --path adds a directory to those"
    # A package often turns a missing extension into advice of its own, which does not apply here.
    for link in _list_causes(error):
        module = _get_missing_extension(link)
        if module:
            cause = f"cannot import {module}: it needs a C extension that Chef's CPython does not have"
            advice = "; if the test does not use it, --stub can replace it or its package"
    if not locations:
        return cause + advice
    origin = f" (reached from {locations[0]})" if locations[0] != locations[-1] else ""
    return f"{locations[-1]}: {cause}{origin}{advice}"


def _list_causes(error: BaseException) -> list[BaseException]:
    """Return an exception, and those that it was raised for. A fallback's own error hides the ImportError before it."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        if not (chain[-1].__cause__ or isinstance(chain[-1], ImportError)):
            break
        chain.append(cause)
    return chain


def _get_missing_extension(error: BaseException | None) -> str | None:
    name = missing.get_failed_name(error) if isinstance(error, ImportError) else None
    if name is None:
        return None
    is_standard = isinstance(error, ModuleNotFoundError) and name.partition(".")[0] in sys.stdlib_module_names
    return name if missing.has_extension(name) or (is_standard and _chef.find_missing_name(name)[0]) else None


def format_location(file: str, line: int | None) -> str:
    file = file.removeprefix(os.environ.get("PWD", "") + "/") if "PWD" in os.environ else file
    return f"{file}:{line}" if line else file

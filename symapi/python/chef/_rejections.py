"""Tells a bug from a rejection, by the rule of docs/check.md. `chef export` copies what follows the imports."""

import functools
import opcode
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

_VALIDATION_ERRORS = ValueError, TypeError, EOFError, NotImplementedError, OverflowError, SyntaxError
# These are rejections only if the entry point itself raises them.
_ENTRY_POINT_ERRORS = LookupError, ArithmeticError, AttributeError, StopIteration
# The built-in containers raise LookupError, ValueError or StopIteration from methods with these names.
_CONTAINER_METHODS = "__getitem__ __setitem__ __delitem__ __next__ index pop popitem popleft remove".split()
_INDEX_NAMES = "i", "idx", "index", "pos", "position", "offset"
# The message of an integer that does not fit in a type of C has one of these.
_C_INTEGER_WORDS = {"C", "index-sized"}
# No number explains an error whose message has one of these.
_TEXT_ERROR_PARTS = "invalid literal", "could not convert", "values to unpack", "not found"
_PATTERN_NAMES = "pattern", "regex", "regexp"
# The errors that these modules define mean only that some data is malformed.
_PARSER_MODULES = "binascii", "csv", "json", "tomllib", "xml"
_VALIDATOR_WORDS = {"check", "validate", "verify", "ensure", "require", "init"}
# A guess of one of these types is also a guess of its range.
_NUMBER_TYPES, _DATE_TYPES = "int float Decimal Fraction".split(), "date datetime time timedelta".split()


def _get_package_name(frame: types.FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_documented(error: BaseException, frame: types.FrameType) -> bool:
    """Search the docstrings of the entry point and its class, and for an error of another module those beside it."""
    owner = frame.f_globals.get(frame.f_code.co_qualname.rpartition(".")[0])
    docstrings = [next(iter(frame.f_code.co_consts), None), owner.__doc__ if isinstance(owner, type) else None]
    names = [cls.__name__ for cls in type(error).__mro__ if cls not in (Exception, BaseException, object)]
    if any(name in docstring for docstring in docstrings if isinstance(docstring, str) for name in names):
        return True
    if type(error).__module__ == "builtins":
        return False
    functions = [value for value in frame.f_globals.values() if type(value) is types.FunctionType]
    docstrings = [frame.f_globals.get("__doc__"), *(function.__doc__ for function in functions)]
    return any(f"{type(error).__module__}.{type(error).__name__}" in str(docstring) for docstring in docstrings)


def _list_entries(error: BaseException) -> list[types.TracebackType]:
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _list_variables(code: types.CodeType, offset: int, operation: str) -> list[str]:
    """Return the variables that the instruction at `offset` uses with "LOAD_FAST" or "STORE_FAST". A cell is ""."""
    name, argument = opcode.opname[code.co_code[offset]], code.co_code[offset + 1]
    if name.count("_FAST") == 2:  # two instructions in one, such as STORE_FAST_LOAD_FAST
        indexes = [argument >> 4] * name.startswith(operation) + [argument & 15] * name.endswith(operation)
    else:
        indexes = [argument] * name.startswith(operation)
    return [code.co_varnames[i] if i < len(code.co_varnames) else "" for i in indexes]


def _list_line_offsets(entry: types.TracebackType) -> list[int]:
    """Return the offsets of the instructions on the line that failed."""
    lines = entry.tb_frame.f_code.co_lines()
    return [i for start, end, line in lines if line == entry.tb_lineno for i in range(start, end, 2)]


def _get_parameters(code: types.CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _holds_argument(entry: types.TracebackType, name: str) -> bool:
    """Report whether a variable is a parameter other than `self`, which no code before the failure assigns."""
    code, offsets = entry.tb_frame.f_code, range(0, entry.tb_lasti, 2)
    is_parameter = name != "self" and name in _get_parameters(code)
    return is_parameter and all(name not in _list_variables(code, offset, "STORE_FAST") for offset in offsets)


def _find_argument_operand(entry: types.TracebackType, *opnames: str) -> tuple[str, object]:
    """Return the name and the value of the argument that instructions with these names failed on, or "" and None."""
    code, offset = entry.tb_frame.f_code, entry.tb_lasti
    for name in reversed(opnames):
        if opcode.opname[code.co_code[offset]] != name:
            return "", None
        offset -= 2
        while opcode.opname[code.co_code[offset]] == "CACHE":
            offset -= 2
    names = [name for name in _list_variables(code, offset, "LOAD_FAST")[-1:] if _holds_argument(entry, name)]
    return (names[0], entry.tb_frame.f_locals.get(names[0])) if names else ("", None)


def unpacks_argument(error: BaseException) -> bool:
    """Report whether code took text or bytes for a collection of tuples, or an entry point took them for a tuple."""
    entries = _list_entries(error)
    operands = [_find_argument_operand(entries[-1], "GET_ITER", "FOR_ITER", "UNPACK_SEQUENCE")]
    if sum(_get_package_name(entry.tb_frame) == _get_package_name(entries[-1].tb_frame) for entry in entries) == 1:
        operands.append(_find_argument_operand(entries[-1], "UNPACK_SEQUENCE"))
    return any(type(value) in (str, bytes) for _, value in operands)


def _has_only_arguments(frame: types.FrameType) -> bool:
    """Report whether a function has arguments other than `self`, and has assigned no other variable yet."""
    parameters = _get_parameters(frame.f_code)
    return parameters not in ((), ("self",)) and all(name in parameters for name in frame.f_locals)


def _takes_index(frame: types.FrameType) -> bool:
    """Report whether a function requires an index, which its caller must keep in range."""
    code, function = frame.f_code, frame.f_globals.get(frame.f_code.co_name)
    required_count = code.co_argcount - len(getattr(function, "__defaults__", None) or ())
    return any(name in _INDEX_NAMES for name in code.co_varnames[:required_count])


def _is_explicit_raise(entry: types.TracebackType) -> bool:
    return entry.tb_frame.f_code.co_code[entry.tb_lasti] == opcode.opmap["RAISE_VARARGS"]


def _is_container_error(error: BaseException, entry_frame: types.FrameType, last_entry: types.TracebackType) -> bool:
    """A method with no parameters that names the error's class has its own test for an empty container."""
    code = entry_frame.f_code
    if code.co_name not in _CONTAINER_METHODS or not isinstance(error, (LookupError, ValueError, StopIteration)):
        return False
    return code.co_argcount > 1 or type(error).__name__ not in code.co_names or _is_explicit_raise(last_entry)


def _is_wrong_pattern(error: BaseException, frames: list[types.FrameType]) -> bool:
    """Report whether a malformed regular expression is an argument, or the entry point has wrapped one in it."""
    names = [name for name in _get_parameters(frames[0].f_code) if name.endswith(_PATTERN_NAMES)]
    if frames[0].f_code.co_name.endswith(_PATTERN_NAMES):
        names += _get_parameters(frames[0].f_code)
    arguments, pattern = [frames[0].f_locals.get(name) for name in names], getattr(error, "pattern", None)
    if not isinstance(pattern, str):
        return pattern is not None and pattern in arguments
    may_wrap = all(frame.f_code.co_name == "__init__" for frame in frames[1:])
    return any(text == pattern or (may_wrap and text in pattern) for text in arguments if type(text) is str)


def _is_wrong_template(entry: types.TracebackType) -> bool:
    """Report whether a call failed on a line that calls `format` on an argument that is a string."""
    frame, code = entry.tb_frame, entry.tb_frame.f_code
    if "format" not in code.co_names or not opcode.opname[code.co_code[entry.tb_lasti]].startswith(("CALL", "PRECALL")):
        return False
    offsets = _list_line_offsets(entry)
    index = code.co_names.index("format")
    name, argument = ("LOAD_ATTR", 2 * index + 1) if sys.version_info >= (3, 12) else ("LOAD_METHOD", index)
    load_format = bytes([opcode.opmap[name], argument % 256])
    loads = [offset for offset in offsets if code.co_code[offset + 2 : offset + 4] == load_format]
    names = [name for offset in loads for name in _list_variables(code, offset, "LOAD_FAST")[-1:]]
    return any(_holds_argument(entry, name) and type(frame.f_locals[name]) is str for name in names)


def _is_delegated_rejection(error: BaseException, frames: list[types.FrameType]) -> bool:
    """Report whether a codec or a parser of the standard library rejected data, for modules with no error classes."""
    module_name = type(error).__module__.partition(".")[0].lstrip("_")
    if module_name not in _PARSER_MODULES and not isinstance(error, UnicodeError):
        return False
    classes = [value for frame in frames for value in frame.f_globals.values() if issubclass(type(value), type)]
    errors = [cls for cls in classes if issubclass(cls, Exception) and not issubclass(cls, Warning)]
    return all(cls.__module__.partition(".")[0] != _get_package_name(frames[0]) for cls in errors)


def _is_validating_assertion(error: BaseException, entry: types.TracebackType, entry_frame: types.FrameType) -> bool:
    """One with a message validates if it reads only the caller's arguments, in a function whose job that is."""
    frame, code = entry.tb_frame, entry.tb_frame.f_code
    if frame is entry_frame and _has_only_arguments(frame):
        return True
    if not error.args or (frame is not entry_frame and _VALIDATOR_WORDS.isdisjoint(code.co_name.split("_"))):
        return False
    offsets = _list_line_offsets(entry)
    names = {name for offset in offsets for name in _list_variables(code, offset, "LOAD_FAST")}
    arguments = [id(entry_frame.f_locals.get(name)) for name in _get_parameters(entry_frame.f_code)]
    return bool(names) and all(_holds_argument(entry, name) and id(frame.f_locals[name]) in arguments for name in names)


class RejectionRule:
    """`package` defaults to that of the function that `test_code` called. `guessed_types` holds names of types."""

    def __init__(self, package: str = "", guessed_types: Iterable[str] = (), test_code: object = None) -> None:
        self.package, self.guessed_types, self.test_code = package.partition(".")[0], tuple(guessed_types), test_code

    def classify(self, error: BaseException) -> str:
        """Return "bug", "property" or "raise", or "" for a rejection."""
        entries = [
            entry
            for entry in _list_entries(error)
            if _get_package_name(entry.tb_frame) != "chef" and entry.tb_frame.f_globals is not globals()
        ]
        frames = [entry.tb_frame for entry in entries if entry.tb_frame.f_code is not self.test_code]
        package = self.package or (_get_package_name(frames[0]) if frames else "")
        is_framework = package in ("unittest", "_pytest")
        frames = [frame for frame in frames if _get_package_name(frame) == package and not is_framework]
        raiser = entries[-1].tb_frame if entries else None
        if isinstance(error, UnicodeDecodeError) and raiser and _get_package_name(raiser) == "codecs":
            return ""  # while reading a text file
        if not frames or not raiser:
            return "property" if isinstance(error, AssertionError) else "" if self._is_wrong_guess(error) else "bug"
        if isinstance(error, (OSError, SystemExit)) or _is_documented(error, frames[0]) or self._is_wrong_guess(error):
            return ""
        if entries[0].tb_frame.f_code is self.test_code and self._is_wrong_value(error, entries[0].tb_frame):
            return ""
        if any(cls.__module__.partition(".")[0] in (package, "_" + package) for cls in type(error).__mro__):
            return ""
        if type(error) is ValueError and str(error).endswith("embedded null character in path"):
            return ""
        if type(error).__module__ == "re" and _is_wrong_pattern(error, frames):
            return ""
        if raiser is frames[0] and _is_wrong_template(entries[-1]):
            return ""
        if _is_container_error(error, frames[0], entries[-1]):
            return ""
        if isinstance(error, IndexError) and _takes_index(frames[0]):
            return ""
        if type(error).__module__ == "bdb" or _is_delegated_rejection(error, frames):
            return ""
        if isinstance(error, AssertionError):
            return "" if _is_validating_assertion(error, entries[-1], frames[0]) else "bug"
        if not _is_explicit_raise(entries[-1]):
            return "bug"
        if raiser is not frames[-1] and "raise" not in raiser.f_code.co_name:  # A helper may raise for its caller.
            return "bug" if _get_package_name(raiser) in getattr(sys, "stdlib_module_names", ()) else "raise"
        is_validation = isinstance(error, _VALIDATION_ERRORS + (_ENTRY_POINT_ERRORS if raiser is frames[0] else ()))
        return "" if is_validation else "raise"

    def _is_wrong_guess(self, error: BaseException) -> bool:
        if not self.guessed_types:
            return False
        if isinstance(error, KeyError):
            return "dict" in self.guessed_types
        if isinstance(error, AttributeError) and getattr(error, "name", None):
            return type(error.obj).__name__ in self.guessed_types
        if type(error) is ValueError:
            is_sequence = "list" in self.guessed_types or "tuple" in self.guessed_types
            return "values to unpack" in str(error) and (is_sequence or unpacks_argument(error))
        if not isinstance(error, (TypeError, AttributeError)):
            return False
        message = str(error).replace("string", "str").replace("integer", "int")
        return "NoneType" not in message and any(name in message for name in self.guessed_types)

    def _is_wrong_value(self, error: BaseException, test_frame: types.FrameType) -> bool:
        """Report whether an argument is too large for C, or a guessed one is a missing key or may be out of range."""
        if not isinstance(error, (LookupError, ValueError, OverflowError)):
            return False
        values = [
            item for value in test_frame.f_locals.values() for item in (value if type(value) is list else [value])
        ]
        if isinstance(error, OverflowError) and _C_INTEGER_WORDS.intersection(str(error).split()):
            if any(type(value) is int and abs(value) >= 2**31 for value in values):
                return True
        values = [value for value in values if type(value).__name__ in self.guessed_types]
        if isinstance(error, KeyError):
            return any(error.args == (value,) for value in values)
        if isinstance(error, LookupError):
            name, index = _find_argument_operand(_list_entries(error)[-1], "BINARY_SUBSCR")
            return type(index) is int and index in values and name in test_frame.f_locals
        is_range_error = isinstance(error, OverflowError) or "range" in str(error)
        if any(part in str(error) for part in _TEXT_ERROR_PARTS):
            return False
        ranged_types = _NUMBER_TYPES + (_DATE_TYPES if is_range_error else [])
        return not isinstance(error, UnicodeError) and any(type(value).__name__ in ranged_types for value in values)

    def wrap(self, function: Callable[..., Any]) -> Callable[..., None]:
        """Return a function that calls `function`, and returns if that raises a rejection."""

        @functools.wraps(function)
        def call_and_allow_rejections(*args: object, **kwargs: object) -> None:
            __tracebackhide__ = True
            try:
                function(*args, **kwargs)
            except (Exception, SystemExit) as error:
                if type(error).__name__ == "SkipTest" or self.classify(error):
                    raise

        vars(call_and_allow_rejections)["rejection_rule"] = self
        return call_and_allow_rejections


def wrap_test(function: Callable[..., Any], package: str, guessed_types: Iterable[str]) -> Callable[..., None]:
    test = function
    while hasattr(test, "__wrapped__"):
        test = test.__wrapped__
    return RejectionRule(package, guessed_types, getattr(test, "__code__", None)).wrap(function)

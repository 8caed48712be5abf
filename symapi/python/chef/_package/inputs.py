"""The source code that gives one argument of a harness, from an annotation, a recorded value or a guess."""

from __future__ import annotations

import dis
import enum
import io
import itertools
import os
import re
import types
import typing
from collections import abc
from typing import Any, NamedTuple

from .discovery import find_path

MAX_SAMPLE_LENGTH = 4096
_MAX_DEPTH = 3


class Input(NamedTuple):
    """`strategy` draws plain data, like the literals in `samples`. `template` turns it, `$`, into the argument."""

    strategy: str
    samples: tuple[str, ...]
    template: str = "$"
    # The names of the types that the argument has or contains, if those are a guess.
    guessed_types: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()

    def format_argument(self, data: str) -> str:
        return self.template.replace("$", data)

    def includes(self, other: Input) -> bool:
        """Report whether the samples of `other` have a type that this input draws."""
        return (
            other.template == self.template
            and other.strategy.partition("(")[0] in self.strategy
            and ("from_type" not in other.strategy or other.strategy in self.strategy)
        )

    def mark_guessed(self, *type_names: str) -> Input:
        return self._replace(guessed_types=type_names)


TEXT = Input("chef.text(max_size=32)", ("'a'", "'12'", "'key = \"b c\"\\n'"))
BYTES = Input("chef.binary(max_size=64)", ("b'a'", "b'12'", "b'\\x01\\x02 abcdefghijklmnopqrstuvwxyz'"))
SHORT_TEXT = Input("chef.text(max_size=8)", ("'a'", "'b'", "'12'"))
INTEGER = Input("chef.integers()", ("1", "2", "7"))
# A larger count gives hangs and allocations that the caller has asked for.
_MAX_COUNT = 255
COUNT = INTEGER._replace(strategy=f"chef.integers(0, {_MAX_COUNT})")
FLOAT = Input("chef.floats()", ("1.5", "2.0"))
BOOLEAN = Input("chef.booleans()", ("False", "True"))
NONE = Input("chef.none()", ("None",))
# The header of a file takes more than the bytes of an argument.
_FILE_CONTENT = BYTES._replace(strategy="chef.binary(max_size=256)")
BINARY_STREAM = _FILE_CONTENT._replace(template="io.BytesIO($)", modules=("io",))
TEXT_STREAM = TEXT._replace(template="io.StringIO($)", modules=("io",))
FILE_PATH = _FILE_CONTENT._replace(template="create_file($)", modules=("os", "tempfile"))
JSON_VALUE = Input(
    "chef.recursive(\n"
    "        chef.none() | chef.booleans() | chef.integers() | chef.text(max_size=8),\n"
    "        lambda item: chef.lists(item, max_size=3) | chef.dictionaries(chef.text(max_size=8), item, max_size=3),\n"
    "        max_leaves=6,\n"
    "    )",
    ("'a'", "None", "1", "[1, 'a', True]", "{'a': {'b': [1]}}"),
)


def _combine(strategy: str, samples: abc.Iterable[str], template: str, parts: abc.Sequence[Input]) -> Input:
    guessed_types = tuple(name for part in parts for name in part.guessed_types)
    return Input(
        strategy, tuple(samples), template, guessed_types, tuple(name for part in parts for name in part.modules)
    )


def _shorten(item: Input) -> Input:
    return item._replace(strategy=re.sub(r"max_size=(32|64|256)\)", "max_size=8)", item.strategy))


def create_choice(literals: abc.Iterable[str], modules: tuple[str, ...] = ()) -> Input:
    samples = tuple(dict.fromkeys(literals))
    return Input(f"chef.sampled_from([{', '.join(samples)}])", samples, modules=modules)


def create_list(item: Input, converter: str = "") -> Input:
    template = "$" if item.template == "$" else f"[{item.format_argument('item')} for item in $]"
    samples = f"[{', '.join(item.samples[:3])}]", f"[{', '.join(item.samples[1::-1])}]"
    strategy = f"chef.lists({_shorten(item).strategy}, max_size=6)"
    return _combine(strategy, samples, f"{converter}({template})" if converter else template, [item])


def format_tuple(items: abc.Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def create_tuple(items: abc.Sequence[Input]) -> Input:
    samples = (format_tuple([item.samples[i % len(item.samples)] for item in items]) for i in range(3))
    is_plain = all(item.template == "$" for item in items)
    template = "$" if is_plain else format_tuple([item.format_argument(f"$[{i}]") for i, item in enumerate(items)])
    return _combine(f"chef.tuples({', '.join(item.strategy for item in items)})", samples, template, items)


def create_dictionary(key: Input, value: Input) -> Input | None:
    if key.template != "$":
        return None
    template = (
        "$" if value.template == "$" else f"{{key: {value.format_argument('value')} for key, value in $.items()}}"
    )
    samples = (f"{{{key.samples[0]}: {sample}}}" for sample in value.samples)
    strategy = f"chef.dictionaries({_shorten(key).strategy}, {_shorten(value).strategy}, max_size=3)"
    return _combine(strategy, samples, template, [key, value])


def create_union(choices: abc.Iterable[Input | None]) -> Input | None:
    """Return the choices that need no conversion, or else the first other one."""
    known = list({(choice.strategy, choice.template): choice for choice in choices if choice}.values())
    plain = [choice for choice in known if choice.template == "$"]
    if len(known) < 2 or plain in ([], [NONE]):
        return next((choice for choice in known if choice != NONE), known[0] if known else None)
    samples = [
        sample for row in itertools.zip_longest(*(choice.samples for choice in plain)) for sample in row if sample
    ]
    return _combine(" | ".join(choice.strategy for choice in plain), samples, "$", plain)


def limit_number(item: Input) -> Input:
    """Mark the range of a number as a guess, and narrow that of an integer around its samples."""
    if item.strategy == INTEGER.strategy:
        numbers = [-256, 65536, *map(int, item.samples)]
        return Input(f"chef.integers({min(numbers)}, {max(numbers)})", item.samples, guessed_types=("int",))
    return item.mark_guessed("float") if item.strategy == FLOAT.strategy else item


def _create_guesses() -> dict[str, Input]:
    text, number = TEXT.mark_guessed("str"), limit_number(INTEGER)
    collections = {
        "texts": create_list(text),
        "integers": create_list(number),
        "dict": create_dictionary(text, text),
        "counts": create_dictionary(text, number),
        "pairs": create_list(create_tuple([_shorten(text)] * 2)),
    }
    return {
        "str": text,
        "bytes": BYTES.mark_guessed("bytes"),
        "int": number,
        "float": FLOAT.mark_guessed("float"),
        "stream": BINARY_STREAM.mark_guessed("BytesIO", "bytes"),
        "text_stream": TEXT_STREAM.mark_guessed("StringIO", "str"),
        "path": FILE_PATH.mark_guessed("str"),
        **{
            name: item.mark_guessed("list" if "chef.lists" in item.strategy else "dict", *item.guessed_types)
            for name, item in collections.items()
            if item
        },
        "json": JSON_VALUE.mark_guessed("NoneType", "bool", "int", "str", "list", "dict"),
    }


GUESSES = _create_guesses()
_COUNT_NAME = r"(.*_)?(n|size|count|width|length|len|indent|depth|level|limit|digits|precision|bits|times|capacity)"
_NAME_HINTS = [
    (_COUNT_NAME + r"|(max|min|num)_?.*|i|index|pos|offset|start|stop|end", "int"),
    (r"(.*_)?(file_?name|file_?path|path|fname)", "path"),
    (r".*(bytes|contents|packed)|buf|buffer|b", "bytes"),
    (r"f|fp|fh|(.*_)?file(_?obj)?", "stream"),
    (r"items|values|iterable|seq|sequence|numbers|xs", "integers"),
    (r"lines|words|names|args|argv|strings", "texts"),
    (r"obj|o|value|val", "json"),
]


def list_guesses(name: str, code: types.CodeType | None) -> list[Input]:
    """Return every guess for a parameter, starting with what its use in `code`, and then its name, suggest."""
    hints = [*_list_hints_from_use(name, code), *(hint for pattern, hint in _NAME_HINTS if re.fullmatch(pattern, name))]
    return [fit_to_name(GUESSES[key], name) for key in dict.fromkeys([*hints, *GUESSES]) if key in GUESSES]


def fit_to_name(item: Input, name: str) -> Input:
    is_count = re.fullmatch(r"chef\.integers\([^()]*\)", item.strategy) and re.fullmatch(_COUNT_NAME, name)
    return item._replace(strategy=COUNT.strategy) if is_count else item


def widen_count(item: Input, name: str, code: types.CodeType | None) -> Input:
    """Give a count every natural number if `code` compares it with, or divides it by, a constant above its range."""
    if item.strategy == COUNT.strategy and code:
        for constant, operation, _ in list_following_instructions(name, code):
            is_large = constant.opname == "LOAD_CONST" and type(constant.argval) is int and constant.argval > _MAX_COUNT
            if is_large and (operation.opname == "COMPARE_OP" or "/" in operation.argrepr):
                return item._replace(strategy="chef.integers(min_value=0)")
    return item


def list_following_instructions(name: str, code: types.CodeType) -> abc.Iterator[list[dis.Instruction]]:
    """Yield the three instructions after each load of a variable."""
    instructions = list(dis.get_instructions(code))
    for i, instruction in enumerate(instructions):
        loaded = instruction.argval[-1:] if isinstance(instruction.argval, tuple) else (instruction.argval,)
        if re.search("LOAD_(FAST|DEREF)", instruction.opname) and loaded == (name,) and i + 3 < len(instructions):
            yield instructions[i + 1 : i + 4]


def _list_hints_from_use(name: str, code: types.CodeType | None) -> abc.Iterator[str]:
    owners = {"str": str, "bytes": bytes, "integers": list, "dict": dict, "stream": io.BytesIO, "int": int}
    for first, second, _ in list_following_instructions(name, code) if code else ():
        if first.opname == "LOAD_ATTR":
            yield next((key for key, owner in owners.items() if hasattr(owner, first.argval)), "")
        elif first.opname == "LOAD_CONST" and second.opname in ("COMPARE_OP", "BINARY_OP"):
            yield type(first.argval).__name__


_SIMPLE_TYPES: dict[object, Input] = {
    **{str: TEXT, bytes: BYTES, int: INTEGER, float: FLOAT, bool: BOOLEAN, type(None): NONE, None: NONE},
    **dict.fromkeys([typing.BinaryIO, io.BytesIO, io.BufferedIOBase, io.BufferedReader], BINARY_STREAM),
    **dict.fromkeys([typing.TextIO, io.StringIO, io.TextIOBase, io.TextIOWrapper], TEXT_STREAM),
    bytearray: BYTES._replace(template="bytearray($)"),
}
# The arguments that give a sample of each class of the standard library.
_STANDARD_SAMPLES = {
    **dict.fromkeys(["datetime.date", "datetime.datetime"], "2020, 1, 2"),
    **dict.fromkeys(["datetime.time", "datetime.timedelta", "decimal.Decimal", "fractions.Fraction"], "2"),
    "uuid.UUID": "int=1",
}

# Returns the input that calls the constructor of a class.
Constructor = abc.Callable[[type], Input | None]


def _get_standard_name(cls: type) -> str | None:
    name = f"{cls.__module__}.{cls.__name__}"
    return name if name in _STANDARD_SAMPLES else None


def _create_standard_input(name: str) -> Input:
    return Input(f"chef.from_type({name})", (f"{name}({_STANDARD_SAMPLES[name]})",), modules=(name.partition(".")[0],))


def read_annotation(hint: Any, construct: Constructor, depth: int = 0) -> Input | None:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if depth > _MAX_DEPTH or not isinstance(origin, abc.Hashable):
        return None
    if origin in _SIMPLE_TYPES:
        return _SIMPLE_TYPES[origin]
    if origin is typing.Annotated:
        return read_annotation(arguments[0], construct, depth + 1)
    if isinstance(origin, type) and (name := _get_standard_name(origin)):
        return _create_standard_input(name)
    if origin is typing.Literal:
        return create_choice(literal for value in arguments if (literal := format_literal(value)))
    if aliased := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):
        return read_annotation(aliased, construct, depth + 1)
    if isinstance(origin, type) and issubclass(origin, os.PathLike):
        return FILE_PATH._replace(template="pathlib.Path(create_file($))", modules=(*FILE_PATH.modules, "pathlib"))
    if origin is typing.IO:
        return {(bytes,): BINARY_STREAM, (str,): TEXT_STREAM}.get(arguments)
    if isinstance(origin, enum.EnumMeta) and (path := find_path(origin)) and origin.__members__:
        return create_choice((f"{path[0]}[{name!r}]" for name in origin.__members__), path[1:])
    parts = [read_annotation(argument, construct, depth + 1) for argument in arguments if argument is not ...]
    if origin in (typing.Union, types.UnionType):
        return create_union(parts)
    if isinstance(origin, type) and find_path(origin):
        return construct(origin)
    known_parts = [part for part in parts if part]
    if not parts or len(known_parts) < len(parts) or not isinstance(origin, type):
        return None
    if origin is tuple and ... not in arguments:
        return create_tuple(known_parts)
    if issubclass(dict, origin) and len(parts) == 2:
        return create_dictionary(*known_parts)
    converters: dict[type, str] = {list: "", tuple: "tuple", set: "set", frozenset: "frozenset", type(iter([])): "iter"}
    return next(
        (create_list(known_parts[0], name) for cls, name in converters.items() if issubclass(cls, origin)), None
    )


def _is_plain(value: Any, depth: int = 0) -> bool:
    if type(value) in (list, tuple, dict):
        items = [*value, *value.values()] if type(value) is dict else value
        return depth < _MAX_DEPTH and len(value) <= 64 and all(_is_plain(item, depth + 1) for item in items)
    if type(value) in (int, float):
        return bool(abs(value) < 1e30)
    return len(value) <= MAX_SAMPLE_LENGTH if type(value) in (str, bytes) else value is None or type(value) is bool


def format_literal(value: object) -> str | None:
    """Return the literal of plain data, or None for any other value."""
    return ascii(value) if _is_plain(value) else None


def _read_plain_value(value: Any) -> Input:
    def read_all(items: abc.Iterable[object]) -> Input:
        return create_union(map(_read_plain_value, items)) or TEXT.mark_guessed("str")

    if type(value) is tuple:
        return create_tuple([*map(_read_plain_value, value)])
    if type(value) is list:
        return create_list(read_all(value))
    if type(value) is dict:
        # The keys and the type of each value may be fixed, so other dictionaries are a guess.
        dictionary = create_dictionary(read_all(value), read_all(value.values())) or TEXT
        return dictionary.mark_guessed("dict", *sorted({type(item).__name__ for item in value.values()}))
    return _SIMPLE_TYPES[type(value)]


def _read_file(path: object) -> bytes | None:
    if not isinstance(path, str) or "/" not in path or len(path) > 512 or not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read(MAX_SAMPLE_LENGTH)


def read_value(value: Any) -> Input | type:
    """Return an input whose one sample gives a value like this one, or else its class."""
    content: object = value
    if type(value) in (io.BytesIO, io.StringIO) and not value.closed:
        item, content = _SIMPLE_TYPES[type(value)], value.getvalue()[:MAX_SAMPLE_LENGTH]
    elif type(value) in (io.BufferedReader, io.TextIOWrapper) and (data := _read_file(getattr(value, "name", None))):
        item = _SIMPLE_TYPES[type(value)]
        content = data if item is BINARY_STREAM else data.decode("utf-8", "replace")
    elif type(value) is str and (content := _read_file(value)) is not None:
        item = FILE_PATH
    elif type(value) in (type, types.FunctionType) and (path := find_path(value)):
        return create_choice(path[:1], path[1:])
    elif (name := _get_standard_name(type(value))) and getattr(value, "tzinfo", None) is None:
        # The code may be meant for only a part of the range, as with a number.
        literal = type(value).__module__ + "." + repr(value).removeprefix("datetime.")
        return _create_standard_input(name)._replace(samples=(literal,)).mark_guessed(type(value).__name__)
    elif _is_plain(content := value):
        item = _read_plain_value(value)
    else:
        return type(value)
    return item._replace(samples=(ascii(content),))

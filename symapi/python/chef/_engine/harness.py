"""Makes the one test of an Atheris harness, with the options that libFuzzer and OSS-Fuzz would give it."""

from __future__ import annotations

import os

import _chef

from .. import _strategies as st
from .._literals import Writer
from . import imports
from .errors import RequestError, format_location
from .test import Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, TracebackType

_DEFAULT_MAX_LEN = 4096

# The flags of libFuzzer that Chef's own command line gives.
command_line_flags: list[str] = []


def compile_harness(file: str) -> CodeType | None:
    """Return the code of a script that uses Atheris and declares no other tests, or None for any other file."""
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        source = stream.read()
    if b"atheris" not in source or b"Fuzz" not in source and b"__main__" not in source:
        return None
    code = imports.compile_source(source, file)
    names = {name.partition(".")[0] for name in code.co_names}
    return code if "atheris" in names and not names & {"chef", "hypothesis"} else None


def create_harness_test(code: CodeType, roots: list[str]) -> Test:
    from .._atheris import Atheris

    file, atheris = code.co_filename, Atheris()
    imports.set_roots([os.path.dirname(file), *roots])
    stem = os.path.splitext(file)[0]
    main = atheris.load_harness(code, [*_read_options_file(stem + ".options"), *command_line_flags])
    _check_no_handler(atheris.traceback)
    assert atheris.target
    words = atheris.arguments[1:]
    flags = dict(word.partition("=")[::2] for word in [*words, *command_line_flags] if word.startswith("-"))
    name = getattr(atheris.target, "__name__", "")
    name = name if name.isidentifier() else "TestOneInput"
    strategy = _create_strategy(flags.get("-max_len", "0"))
    test = Test(name, _wrap_target(atheris.target), {"data": strategy}, 1, (), Writer(vars(main)))
    test.is_harness = True
    corpus_paths = [stem + "_seed_corpus.zip", stem + "_seed_corpus", *(word for word in words if word[:1] != "-")]
    # An empty directory is libFuzzer's output, which the harness may have created in the sandbox alone.
    test.corpus_paths = tuple(os.path.abspath(path) for path in corpus_paths if _has_samples(path))
    if "-dict" in flags:
        test.dictionary_paths = (os.path.abspath(flags["-dict"]),)
    elif os.path.isfile(stem + ".dict"):
        test.dictionary_paths = (stem + ".dict",)
    return test


def _wrap_target(target: Callable[[bytes], object]) -> Callable[[bytes], None]:
    """Make the exception of a skip a failure, as any exception is under Atheris."""

    def call(data: bytes) -> None:
        try:
            target(data)
        except BaseException as error:
            if _chef.is_skip(error):
                raise RuntimeError(f"the harness raised {type(error).__name__}") from error
            raise

    vars(call)["__wrapped__"] = target
    return call


def _create_strategy(max_len: str) -> st.Strategy[bytes]:
    if not max_len.isdecimal() or int(max_len) > st.MAX_SIZE:
        raise RequestError(f"-max_len needs a number from 0 to {st.MAX_SIZE}, not {max_len!r}")
    return st.Binary(st.Sizes(0, int(max_len) or None, _DEFAULT_MAX_LEN))


def _has_samples(path: str) -> bool:
    return bool(os.listdir(path)) if os.path.isdir(path) else os.path.isfile(path)


def _read_options_file(path: str) -> list[str]:
    """Return the `[libfuzzer]` section of an OSS-Fuzz options file as flags. Its `dict` is relative to the file."""
    if not os.path.isfile(path):
        return []
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read(path, "utf-8-sig")
    except (configparser.Error, UnicodeDecodeError) as error:
        raise RequestError(f"{format_location(path, None)}: {' '.join(str(error).split())}") from None
    options = dict(parser["libfuzzer"]) if "libfuzzer" in parser else {}
    if "dict" in options:
        options["dict"] = os.path.join(os.path.dirname(path), options["dict"])
    return [f"-{name}={value}" for name, value in options.items()]


def _check_no_handler(traceback: TracebackType | None) -> None:
    """Refuse a harness in which leaving `Fuzz` has run a `finally` or an `__exit__`: under Atheris, none runs."""
    entry = traceback and traceback.tb_next
    while entry:
        code = entry.tb_frame.f_code
        if code.co_exceptiontable and _has_cleanup(code, entry.tb_lasti):
            location = format_location(code.co_filename, entry.tb_lineno)
            raise RequestError(
                f"{location}: atheris.Fuzz() is inside a `with` or a `finally`; move it out of that block"
            )
        entry = entry.tb_next


def _has_cleanup(code: CodeType, offset: int) -> bool:
    """Report whether an exception at this offset reaches a handler other than an `except` clause that names a type."""
    import dis

    bytecode = dis.Bytecode(code)
    entries = vars(bytecode)["exception_entries"]
    while target := next((entry.target for entry in entries if entry.start <= offset < entry.end), None):
        handler = [instruction for instruction in bytecode if instruction.offset >= target]
        names = [instruction.opname for instruction in handler[1:] if not instruction.opname.startswith("LOAD_")]
        if handler[0].opname == "PUSH_EXC_INFO" and names[0] != "CHECK_EXC_MATCH" and names[1] != "CHECK_EXC_MATCH":
            return True
        offset = target
    return False

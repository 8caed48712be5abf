"""Serves the requests of docs/engines.md, all but `where`."""

from __future__ import annotations

import gc
import site
import sys
from _frozen_importlib_external import EXTENSION_SUFFIXES

import _chef

from .._declaration import Rejected
from .._hypothesis import HypothesisFinder
from .._state import state
from . import collect, errors, harness, limits, missing, stubs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .test import Test

_tests: list[Test | collect.UnloadedTest] = []
# The test that has been set up, if any. The index after those of `_tests` stands for its last call.
_set_up_tests: list[Test] = []


def start() -> None:
    _chef.configure(Rejected, errors.Unsupported, limits.find_python_limit, _create_stand_in)
    sys.meta_path.insert(0, HypothesisFinder())
    sys.meta_path.append(missing.MissingModuleFinder())
    sys.executable = vars(sys)["_base_executable"] = "/chef/lib/python3"
    EXTENSION_SUFFIXES[:] = f".{sys.implementation.cache_tag}-x86_64-linux-gnu.so", ".abi3.so", ".so"
    # Programs count on the built-ins that `site` adds, such as exit().
    site.setquit()
    site.setcopyright()
    site.sethelper()


def _create_stand_in(name: str, limit: str) -> object:
    from .stand_ins import create  # Only a simulation needs it.

    return create(name, limit)


def serve(request: bytes) -> dict[str, object]:
    try:
        return _dispatch_request(request.decode("utf-8", "surrogateescape").split("\0")[:-1])
    except BaseException as error:
        if skip := errors.describe_skip(error):
            return skip
        limit = limits.find_load_limit(error)
        if limit:
            _chef.report_limit(limit)
        return {"error": errors.explain_error(error)}
    finally:
        for stream in sys.__stdout__, sys.__stderr__:
            try:
                if stream:
                    stream.flush()
            except (OSError, ValueError):  # The user's code closed it.
                pass


def _dispatch_request(request: list[str]) -> dict[str, object]:
    match request:
        case ["stub", *names]:
            stubs.install(names)
            return {}
        case ["version", version]:
            limits.set_version(version)
            return {}
        case ["options", *words]:
            collect.options.update(words)
            return {}
        case ["libfuzzer", *words]:
            harness.command_line_flags[:] = words
            return {}
        case ["depth", frame_count]:
            _chef.set_runner_depth(int(frame_count))
            return {}
        case ["defer", *words]:
            from .deferral import defer_requests

            defer_requests(words, _dispatch_request)
            return {}
        case ["load", file, *roots] if code := harness.compile_harness(file):
            return _install_tests([harness.create_harness_test(code, roots)])
        case ["load", file, *roots]:
            sys.argv = [file]
            explained_type = "" if "generated" in collect.options else "AssertionError"
            return _install_tests(collect.collect_tests(file, roots)) | {"explained_type": explained_type}
        case ["order", *names]:
            _order_tests(names)
            return {}
        case ["set_up", index]:
            return _set_up_test(_get_test(index))
        case ["check", target, flags, *roots]:
            from .check import create_check_test

            sys.argv = [target]
            return _install_tests([create_check_test(target, flags, roots)])
        case ["package", *words]:
            from .._package import serve as serve_package

            return serve_package(words)
        case ["describe", index, *reply_count]:
            return _get_test(index).describe(*map(int, reply_count))
        case ["run", index]:
            return _get_test(index).run()
        case ["call", index, *literals]:
            return _get_test(index).call(literals)
        case ["show", index, *literals]:
            return _get_test(index).show(literals)
        case ["bind", index, *literals]:
            _get_test(index).bind(literals)
            _install_plans()
            return {}
        case ["encode" | "sample" | "grow" | "extract" as verb, index, *words]:
            return _serve_seed_request(verb, _get_test(index), words)
        case ["locate", *known]:
            from .locate import locate_code

            return locate_code(set(known))
    raise errors.RequestError(f"unknown request {request!r:.80}")


def _order_tests(names: list[str]) -> None:
    tests = {test.name: test for test in _tests}
    _tests[:] = [tests.get(name) or collect.UnloadedTest(name, errors.RequestError("not declared")) for name in names]
    _install_plans()


def _set_up_test(test: Test) -> dict[str, object]:
    reply = collect.set_ups[test](test)
    _set_up_tests[:] = [test]
    _install_plans()
    gc.freeze()
    return reply


def _serve_seed_request(verb: str, test: Test, words: list[str]) -> dict[str, object]:
    from . import seeds

    if verb == "encode":
        return seeds.encode_literals(test, words)
    if verb == "sample":
        return seeds.encode_sample(test, bytes.fromhex(words[0]))
    if verb == "extract":
        return seeds.extract_sample(test, words)
    seeds.fit_samples(test, int(words[0]))
    _install_plans()
    return {"tests": [_summarize_test(test)]}


def _install_tests(tests: Sequence[Test | collect.UnloadedTest]) -> dict[str, object]:
    stubs.finish_loading()
    _tests[:] = tests
    _install_plans()
    # The first compile() makes the types of the `ast` module. Every replayed case would pay for that again.
    compile("0", "", "eval")
    # Later collections then skip what the imports made, and leave its pages clean.
    gc.freeze()
    return {"tests": [_summarize_test(test) for test in tests]}


def _summarize_test(test: Test | collect.UnloadedTest) -> dict[str, object]:
    return test.summarize() | {"needs_set_up": test in collect.set_ups}


def _install_plans() -> None:
    last_calls = [(test.compile_last_call(), test.allowed) for test in _set_up_tests]
    _chef.install([*((test.plan, test.allowed) for test in _tests), *last_calls])


def _get_test(index: str) -> Test:
    tests = [*_tests, *_set_up_tests]
    test = tests[int(index)] if index.isdecimal() and int(index) < len(tests) else None
    if test is None or isinstance(test, collect.UnloadedTest):
        raise errors.RequestError(f"there is no test {index}")
    test.select()
    state.is_last_call = int(index) == len(_tests)
    return test

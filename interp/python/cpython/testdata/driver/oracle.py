"""Answers `call` requests on a stock interpreter: [[test, literal...]] in, results out."""

import importlib
import json
import sys
import traceback

import chef._declaration

module = importlib.import_module(sys.argv[1])


def call(name, *literals):
    owner, _, method = name.partition("::")
    test = getattr(module, owner)
    if method:
        instance = test()
        getattr(instance, "setUp", lambda: None)()
        test = getattr(instance, method)
    values = [eval(literal, vars(module)) for literal in literals]
    named = dict(list(zip(test.__chef__.get_strategies(), values, strict=True))[1:])
    try:
        test(values[0], **named)
    except chef._declaration.Rejected:
        return {"outcome": "rejected"}
    except test.__chef__.allowed as error:
        return {"outcome": "passed", "type": traceback.TracebackException.from_exception(error).exc_type_str}
    except BaseException as error:
        report = traceback.TracebackException.from_exception(error)
        return {
            "outcome": "failed",
            "type": report.exc_type_str,
            "message": str(report).encode("utf-8", "backslashreplace").decode(),
            "stack": [
                {"line": frame.lineno, "function": frame.name}
                for frame in report.stack
                if frame.filename != __file__ and not frame.filename.startswith(chef.__path__[0])
            ],
        }
    return {"outcome": "passed"}


json.dump([call(*request) for request in json.load(sys.stdin)], sys.stdout)

"""Evaluates snippets of code. As a script, it maps a JSON list of them on standard input to their results."""

import json
import sys

MODULES = """array cmath collections copy dataclasses datetime decimal enum errno fractions io itertools locale math os
pickle platform random re signal socket stat struct sys sysconfig tempfile time typing unittest"""


def create_namespace():
    return {name: __import__(name) for name in MODULES.split()} | {"__name__": __name__}


def evaluate(code):
    """Return the repr of the last line's value, or the exception."""
    *statements, expression = code.split("\n")
    namespace = create_namespace()
    try:
        exec("\n".join(statements), namespace)
        return repr(eval(expression, namespace))
    except Exception as error:
        return f"raises {error!r}"


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    json.dump([evaluate(code) for code in json.load(sys.stdin)], sys.stdout)

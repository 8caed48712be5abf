"""The driver's tests call these on snippets of code."""

import snippets

import chef

NAMESPACE = snippets.create_namespace()


@chef.given(chef.text())
def test_print_result(code):
    print(snippets.evaluate(code), end="")


@chef.given(chef.text())
def test_execute(code):
    exec(code, dict(NAMESPACE))


@chef.given(chef.text())
@chef.allow(MemoryError)
def test_execute_allowing_memory_error(code):
    exec(code, dict(NAMESPACE))

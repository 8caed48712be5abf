"""Rewrites Python files in place, so that each string and number goes through the harness's `_pin`."""

import ast
import itertools
import sys


def literals(node):
    if isinstance(node, ast.Constant) and type(node.value) in (str, bytes, int, float):
        yield node
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if not is_docstring and not isinstance(node, (ast.JoinedStr, ast.pattern, ast.arg)):
        for child in ast.iter_child_nodes(node):
            yield from literals(child)


places = itertools.count()
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        lines = file.readlines()
    insertions = []
    for node in literals(ast.parse(b"".join(lines))):
        start = b' _pin("%d:%d", ' % (node.lineno, next(places))
        insertions += [(node.lineno, node.col_offset, start), (node.end_lineno, node.end_col_offset, b")")]
    for line, column, text in sorted(insertions, reverse=True):
        before, after = lines[line - 1][:column], lines[line - 1][column:]
        # A space would change the indentation, and is needed only after a keyword.
        lines[line - 1] = before + (text if before[-1:].isalpha() else text.lstrip()) + after
    with open(path, "wb") as file:
        file.writelines(lines)

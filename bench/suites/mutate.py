"""Draws mutants with the operators of Cosmic Ray.

    mutate.py SEED COUNT < {"file": [line, ...]} > [{"file", "line", "operator", "text"}]

Each location on those lines is equally likely, and then each operator that applies there. No location gets
another mutant before all have as many. `text` replaces the line, and a mutant that changes another line
is left out.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.operators.provider import OperatorProvider

# A file, a line and the index of a node.
Location = tuple[str, int, int]


def list_mutations(lines_by_file: dict[str, list[int]]) -> dict[Location, list[tuple[Any, int]]]:
    """Return each operator that applies at each location, with the index of its mutation."""
    provider = OperatorProvider()
    operators = [provider[name]() for name in provider if not provider[name].arguments()]
    mutations = defaultdict(list)
    for file, lines in sorted(lines_by_file.items()):
        for node_index, node in enumerate(ast_nodes(get_ast(Path(file).read_text("utf-8")))):
            for operator in operators if any(node.start_pos[0] <= line <= node.end_pos[0] for line in lines) else ():
                for index, ((line, _), _) in enumerate(operator.mutation_positions(node)):
                    if line in lines:
                        mutations[file, line, node_index].append((operator, index))
    return mutations


def apply_mutation(location: Location, operator: Any, index: int) -> dict[str, object] | None:
    file, line, node_index = location
    source = Path(file).read_text("utf-8")
    tree = get_ast(source)
    node = list(ast_nodes(tree))[node_index]
    siblings = node.parent.children
    position = next(i for i, sibling in enumerate(siblings) if sibling is node)
    siblings[position : position + 1] = filter(None, [operator.mutate(node, index)])
    old_lines, new_lines = source.split("\n"), tree.get_code().split("\n")
    if old_lines[: line - 1] + old_lines[line:] != new_lines[: line - 1] + new_lines[line:]:
        return None
    return {"file": file, "line": line, "operator": type(operator).__name__, "text": new_lines[line - 1]}


def main() -> None:
    generator, count = random.Random(sys.argv[1]), int(sys.argv[2])
    mutations = list_mutations(json.load(sys.stdin))
    keyed = [
        (rank + generator.random(), location, mutation)
        for location, choices in sorted(mutations.items())
        for rank, mutation in enumerate(generator.sample(choices, len(choices)))
    ]
    keyed.sort(key=lambda item: item[0])
    mutants = [apply_mutation(location, *mutation) for _, location, mutation in keyed[:count]]
    json.dump(list(filter(None, mutants)), sys.stdout)


if __name__ == "__main__":
    main()

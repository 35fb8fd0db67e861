import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import samevoice

PACKAGE = Path(samevoice.__file__).parent
TOP = {"plots", "widgets", "report", "exercises", "cli", "__main__"}


def test_imports_run_one_way():
    needs = defaultdict(set)
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("samevoice"):
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                needs[part] |= set(names) - {part}
    TopologicalSorter(needs).prepare()  # raises on a cycle
    assert {part for part in needs if needs[part] & TOP} <= TOP

"""Rules of the package's structure that the linters cannot check."""

import ast
import subprocess
import sys
from pathlib import Path

import mdpkit

PACKAGE = Path(mdpkit.__file__).parent


def nodes(path, kind):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def test_no_code_outside_distances_asks_for_their_class():
    inside = set(PACKAGE.glob("distances/*.py"))
    kinds = {node.name for path in inside for node in nodes(path, ast.ClassDef)}
    asking = [
        f"{path.relative_to(PACKAGE)}:{call.lineno}"
        for path in set(PACKAGE.rglob("*.py")) - inside
        for call in nodes(path, ast.Call)
        if ast.unparse(call.func) == "isinstance"
        and kinds & {name.id for name in ast.walk(call.args[1]) if isinstance(name, ast.Name)}
    ]
    assert "Matrix" in kinds
    assert asking == []


def test_at_most_five_modules_lie_at_the_root():
    assert len(list(PACKAGE.glob("*.py"))) <= 5


def test_importing_mdpkit_loads_no_heavy_package():
    code = "import sys, mdpkit; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "mdpkit" in loaded.split()
    assert not {"numpy", "numba", "pandas", "scipy", "pyomo"} & set(loaded.split())

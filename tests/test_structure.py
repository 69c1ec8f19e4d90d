"""The rules of docs/architecture.md that import-linter does not check."""

import ast
from pathlib import Path

import anglewise as aw

SOURCE = Path(aw.__file__).parent
TREES = {
    path.relative_to(SOURCE): ast.parse(path.read_text(encoding="utf-8"))
    for path in SOURCE.rglob("*.py")
}


def test_a_folder_is_reached_only_through_its_init():
    """A relative import names a private module only of its own folder, or of one around it."""
    reaching = [
        f"{path}: {node.module}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.level and "._" in (node.module or "")
    ]
    assert not reaching


def test_diagnostics_pages_and_export_read_a_model_only_through_its_interface():
    state = {"_fit", "_state", "_rate", "_search", "_adopt", "Fit", "fit_of", "final_step"}
    reaching = [
        f"{path}: {name}"
        for path, tree in TREES.items()
        if path.parts[0] in ("diagnostics", "pages", "plots", "serving", "cli")
        for node in ast.walk(tree)
        if (name := getattr(node, "attr", None) or getattr(node, "id", None)) in state
    ]
    assert not reaching

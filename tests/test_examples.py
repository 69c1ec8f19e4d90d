"""The examples run, at reduced size, and so does the Python in the README and the docs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/[!_]*.py")), ids=lambda p: p.stem)
def test_example(script, tmp_path, request):
    if "DATA" in script.read_text(encoding="utf-8"):
        request.getfixturevalue("shared")
    environment = os.environ | {"ANGLEWISE_QUICK": "1"}
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    assert re.search(rb"paper|poster|published", done.stdout, re.IGNORECASE)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_page_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, names = page.read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []

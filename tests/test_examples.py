"""The examples run, at reduced size, and so does the Python in the README and the docs."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from examples._checks import check
from examples.public_data import MissingData, data_file, data_folder

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = sorted(set(ROOT.glob("examples/[!_]*.py")) - {ROOT / "examples/public_data.py"})
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda p: p.stem)
def test_example(script, tmp_path):
    environment = os.environ | {"ANGLEWISE_QUICK": "1"}
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment, capture_output=True
    )
    if b"public_data.py" in done.stderr and b"Traceback" not in done.stderr:
        raise MissingData(done.stderr.decode())
    assert done.returncode == 0, done.stderr.decode()
    assert re.search(rb"paper|poster|published", done.stdout, re.IGNORECASE)


@pytest.mark.parametrize("found", [0.52, float("nan")])
def test_a_figure_beyond_its_tolerance_ends_an_example(found):
    check("a slope", 0.505, 0.5, 0.01)
    with pytest.raises(SystemExit, match="Not reproduced: a slope"):
        check("a slope", found, 0.5, 0.01)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_page_runs_and_its_links_lead_somewhere(page, cli):
    """A guide's commands run too, with the data that it would download."""
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        elif page.parent.name == "guides":
            for line in code.splitlines():
                words = shlex.split(line, comments=True)
                if words[0] == "anglewise":
                    cli(*words[1:], status=3 if line.endswith("# exit status 3") else 0)
                else:
                    data_file(words[-1])
                    Path("data").symlink_to(data_folder().resolve())
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []

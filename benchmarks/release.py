"""Run benchmarks with the released source, and then with this working tree's.

Usage: python -m benchmarks.release NAME [NAME ...]. It needs the repository's history.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASE = (ROOT / ".ci/release").read_text().strip()

with tempfile.TemporaryDirectory() as folder:
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    for name in sys.argv[1:]:
        for title, source in [(RELEASE, Path(folder)), ("this tree", ROOT)]:
            print(f"\n{name}, {title}", flush=True)
            environment = os.environ | {"PYTHONPATH": str(source / "src")}
            command = [sys.executable, "-m", f"benchmarks.{name}"]
            subprocess.run(command, cwd=ROOT, env=environment, check=True)

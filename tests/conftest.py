import io
import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

import anglewise as aw
from anglewise.cli import main
from examples.public_data import MissingData

LACKS_DATA = ("lacks public data", True)


def pytest_configure():
    """Each core has a worker, so their matrix products take no further threads."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A test whose public data are missing is skipped; or fails, if CI is set."""
    try:
        return (yield)
    except MissingData as missing:
        item.user_properties.append(LACKS_DATA)
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


pytest_runtest_setup = pytest_runtest_call


def pytest_terminal_summary(terminalreporter):
    """.ci/run tests without the public data first. It then runs the tests that lacked them."""
    if path := os.environ.get("LIST_SKIPPED_TESTS"):
        reports = terminalreporter.stats.get("skipped", [])
        ran = [report for report in reports if report.when != "collect"]
        lacking = [report for report in ran if LACKS_DATA in report.user_properties]
        names = {report.nodeid.partition("[")[0] for report in lacking}
        Path(path).write_text("\n".join(sorted(names)), encoding="utf-8")


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file."""

    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return aw.read(path, **options)

    return read


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        result = Run(stop.value.code, *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run

import io
import os
from typing import NamedTuple

import pandas as pd
import pytest
import real_data

import anglewise as aw
from anglewise.cli import main


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material that lies beside the repository."""
    if not real_data.SHARED.is_dir():
        message = "../shared, with the reference values and real data, is not there"
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
    return real_data.SHARED


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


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

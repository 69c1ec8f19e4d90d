import io
from typing import NamedTuple

import pandas as pd
import pytest

from anglewise.cli import main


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

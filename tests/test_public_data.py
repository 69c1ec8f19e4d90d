"""The downloader, against a server on this machine. No test contacts the real addresses."""

import hashlib
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from examples import public_data
from examples.public_data import MissingData, data_file, download


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder of a commit that has two files, and the list of the requests for them."""
    (commit := tmp_path / "server/owner/repository/abc").mkdir(parents=True)
    lines, requests = ["file\trepository\tcommit\tpath\tsha256"], []
    for name, path in [("set/a.csv", "a.csv"), ("set/b.csv", "with space.csv")]:
        (commit / path).write_text(name)
        digest = hashlib.sha256(name.encode()).hexdigest()
        lines.append(f"{name}\towner/repository\tabc\t{path}\t{digest}")
    (tmp_path / "sources.tsv").write_text("\n".join(lines))

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "server")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(public_data, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(public_data, "SOURCES", tmp_path / "sources.tsv")
        monkeypatch.setattr(public_data, "RETRIES", 0)
        monkeypatch.setenv("ANGLEWISE_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield commit, requests
        server.shutdown()


def test_files_are_fetched_once_and_again_if_they_change(served):
    download(["set/a"])
    with pytest.raises(MissingData, match=r"python examples/public_data\.py set"):
        data_file("set")
    download([])
    assert (data_file("set") / "b.csv").read_text() == "set/b.csv"
    assert len(served[1]) == 2
    data_file("set/a.csv").write_text("spoilt")
    download([])
    assert data_file("set/a.csv").read_text() == "set/a.csv"


@pytest.mark.parametrize("fault", [Path.unlink, lambda path: path.write_text("other")])
def test_a_wrong_or_lost_file_is_named_and_not_kept(served, fault):
    fault(served[0] / "a.csv")
    with pytest.raises(SystemExit, match=r"set/a\.csv"):
        download([])
    assert [path.name for path in data_file("set/b.csv").parent.iterdir()] == ["b.csv"]


def test_the_environment_comes_first_and_the_cache_last(tmp_path, monkeypatch):
    monkeypatch.setattr(public_data, "BESIDE_THE_CLONE", tmp_path / "beside")
    monkeypatch.delenv("ANGLEWISE_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert public_data.data_folder() == tmp_path / "anglewise"
    (tmp_path / "beside").mkdir()
    assert public_data.data_folder() == tmp_path / "beside"
    monkeypatch.setenv("ANGLEWISE_DATA", str(tmp_path / "named"))
    with pytest.raises(MissingData, match=r"named, and is not available"):
        data_file("shift/gas_drift.npz")


def test_an_example_without_data_says_how_to_get_it(tmp_path):
    script = Path(public_data.__file__).with_name("transforms_yale.py")
    environment = os.environ | {"ANGLEWISE_DATA": str(tmp_path)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.strip().endswith("python examples/public_data.py faces/YaleB_32x32.mat")
    assert "Traceback" not in done.stderr

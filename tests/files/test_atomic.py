"""Writing to streams, and who may read a file while it is written."""

import os
import stat
from pathlib import Path

import numpy as np
import pytest

import anglewise as aw
from anglewise.writing import replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="These are POSIX's streams and modes.")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("redirection", ["ab", "wb"])
def test_standard_output_keeps_what_came_before_and_after(tmp_path, redirection):
    log, original = tmp_path / "log", os.dup(1)
    log.write_bytes(b"old ")
    try:
        with open(log, redirection) as shell:
            os.dup2(shell.fileno(), 1)
        os.write(1, b"before ")
        with replacing(Path("/dev/stdout")) as file:
            file.write(b"result ")
        os.write(1, b"after")
    finally:
        os.dup2(original, 1)
        os.close(original)
    assert log.read_bytes() == b"old " * (redirection == "ab") + b"before result after"


def test_a_stream_gets_a_whole_archive_or_nothing(tmp_path):
    def fail(path):
        with replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with open(tmp_path / "model", "ab") as shell:
        with pytest.raises(KeyboardInterrupt):
            fail(path := Path(f"/dev/fd/{shell.fileno()}"))
        assert not (tmp_path / "model").read_bytes()
        aw.save(aw.NearestSubspaceClassifier(1).fit(np.eye(2), ["x", "y"]), path)
    assert aw.load(tmp_path / "model").predict([[0, 2]]).tolist() == ["y"]


def test_a_stream_that_is_only_read_is_refused(tmp_path):
    (tmp_path / "input").write_bytes(b"rows")
    with open(tmp_path / "input") as shell, pytest.raises(ValueError, match="not open for writing"):
        replacing(Path(f"/dev/fd/{shell.fileno()}")).__enter__()
    assert (tmp_path / "input").read_bytes() == b"rows"


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_draft_is_never_more_open_than_its_target(tmp_path, mode):
    (target := tmp_path / "model").touch()
    target.chmod(mode)
    (tmp_path / "link").symlink_to(target)
    with replacing(tmp_path / "link") as file:
        file.write(b"new")
        (draft,) = tmp_path.glob(".*.part")
        assert not mode_of(draft) & ~mode
    assert (mode_of(target), target.read_bytes()) == (mode, b"new")


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    with replacing(tmp_path / "new"):
        pass
    assert mode_of(tmp_path / "new") == mode_of(tmp_path / "usual")


def test_the_rights_of_a_group_pass_to_no_other(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    (target := tmp_path / "model").touch()
    target.chmod(0o664)
    try:
        os.chown(target, -1, group := max({*os.getgroups(), 1} - {target.stat().st_gid}))
    except PermissionError:
        pytest.skip("This user has no second group.")
    with replacing(target):
        pass
    assert (target.stat().st_gid, mode_of(target)) == (group, 0o664)
    monkeypatch.setattr(os, "chown", refuse)
    with replacing(target):
        pass
    assert mode_of(target) == 0o644

"""Writing a file so that it is either whole or untouched, and by one writer at a time."""

import errno
import os
import re
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

# Linux lists a process's open files under /proc, and macOS and the BSDs under /dev/fd.
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")
# Linux follows no more symbolic links than this, so a longer chain is a loop.
_MOST_LINKS = 40
# Output for a stream waits in memory up to this size, which holds about a million predictions.
_SPOOLED_BYTES = 2**24
_DRAFT_SUFFIX = ".part"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only when the block ends without an error.

    A stream, such as /dev/stdout or a pipe, keeps what it has, and gets the bytes at that time.
    """
    require_writable(path)
    try:
        with _appending(path) if is_stream(path) else _drafting(path.resolve()) as file:
            yield file
    except OSError as error:
        # Such an error names no file, or else the draft, which the user has never heard of.
        if error.errno in _NO_ROOM or str(error.filename).endswith(_DRAFT_SUFFIX):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def is_stream(path: Path) -> bool:
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


@contextmanager
def _appending(path: Path) -> Iterator[IO[bytes]]:
    """Give a scratch file, since a writer of archives seeks back, which a stream cannot do."""
    # Opening /dev/stdout anew would give a second position in the file that stands behind it.
    number = _own_descriptor(path)
    with (
        open(path, "ab") if number is None else open(number, "wb", closefd=False) as stream,
        tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as file,
    ):
        yield file
        for printed in filter(None, (sys.stdout, sys.stderr)):
            printed.flush()
        file.seek(0)
        shutil.copyfileobj(file, stream)


@contextmanager
def _drafting(target: Path) -> Iterator[IO[bytes]]:
    """Give a file beside the target that is at no time open to more users than the target."""
    draft = target.with_name(f".{uuid.uuid4().hex}{_DRAFT_SUFFIX}")
    mode = target.stat().st_mode & stat.S_IRWXU if target.exists() else 0o666
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            _copy_access(target.stat(), draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(target: os.stat_result, draft: Path) -> None:
    """Give the draft the target's group and mode. Another group gets only what everyone has."""
    mode = stat.S_IMODE(target.st_mode)
    if draft.stat().st_gid != target.st_gid:
        try:
            os.chown(draft, -1, target.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    draft.chmod(mode)


def _descriptor(path: Path) -> re.Match[str] | None:
    """Find the open file that the path names, as /dev/stdout does, without going on to it."""
    for _ in range(_MOST_LINKS):
        path = path.parent.resolve() / path.name
        found = _DESCRIPTOR.fullmatch(str(path))
        if found or not path.is_symlink():
            return found
        path = path.parent / path.readlink()
    return None


def _own_descriptor(path: Path) -> int | None:
    found = _descriptor(path)
    if found and found["process"] in (None, str(os.getpid())):
        return int(found["number"])
    return None


@contextmanager
def locked(path: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """A block in which no other process that asks for this lock reads and rewrites the file."""
    target = path.resolve()
    # The file itself is replaced when it is written, so the lock has to be on another.
    # It stays behind and is empty, so everyone who shares the model may open it.
    lock = FileLock(target.with_name(f".{target.name}.turn"), mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def require_writable(path: Path) -> None:
    """Raise now the error that writing would raise after all the work."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise ValueError(f"{path} cannot be written: there is no folder {path.parent}.")
    number = _own_descriptor(path)
    if number is not None:
        try:
            os.write(number, b"")
        except (OSError, OverflowError):
            raise ValueError(f"{path} cannot be written: it is not open for writing.") from None
    elif not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"{path} cannot be written: permission denied.")

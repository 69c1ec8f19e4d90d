"""Writing a file so that it is either whole or untouched, and by one writer at a time."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only when the block ends without an error."""
    require_writable(path)
    if path.exists() and not path.is_file():
        with open(path, "wb") as device:
            yield device
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """A block in which no other process that asks for this lock reads and rewrites the file."""
    target = path.resolve()
    # The file itself is replaced when it is written, so the lock has to be on another.
    lock = FileLock(target.with_name(f".{target.name}.lock"))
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
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"{path} cannot be written: permission denied.")

"""The SHA-256 of input files, folders and pipes."""

import hashlib
import io
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from ._folders import files_in

_streams: ContextVar[dict[Path, str] | None] = ContextVar("streams", default=None)


class Digest(NamedTuple):
    """`n_files` is set for a folder. Without a `sha256`, `obstacle` says why there is none."""

    sha256: str | None
    n_files: int | None = None
    obstacle: str | None = None


class Digests:
    """The digests of a command's inputs. Files and folders are hashed only when asked for.

    A folder's digest leaves out the `outputs`, or it would change from one run to the next.
    """

    def __init__(self, inputs: Collection[Path], outputs: Collection[Path]) -> None:
        self._stamps = {path: _stamp(path) for path in inputs}
        self._outputs = {os.path.realpath(path) for path in outputs}
        self._streams: dict[Path, str] = {}

    @contextmanager
    def watching_streams(self) -> Iterator[None]:
        """A pipe gives its bytes only once, so within this block they are hashed when read."""
        token = _streams.set(self._streams)
        try:
            yield
        finally:
            _streams.reset(token)

    def of(self, path: Path) -> Digest:
        if path in self._streams:
            return Digest(self._streams[path])
        try:
            if path.is_dir():
                return self._of_folder(path)
            # Opening a pipe again would wait for a writer that has gone.
            sha256 = _of_file(path) if path.is_file() else None
        except OSError:
            return Digest(None, obstacle="it could not be read again in full")
        if _stamp(path) != self._stamps[path]:
            return Digest(None, obstacle="it changed while the command ran")
        return Digest(
            sha256, obstacle=None if sha256 else "it is not a file that can be read again"
        )

    def _of_folder(self, folder: Path) -> Digest:
        """The digest of what `sha256sum --zero` prints for the files, in the order of bytes."""
        kept = [f for f in files_in(folder) if os.path.realpath(folder / f) not in self._outputs]
        listing = hashlib.sha256()
        for name, file in sorted((os.fsencode(file.as_posix()), file) for file in kept):
            listing.update(_of_file(folder / file).encode() + b"  " + name + b"\0")
        return Digest(listing.hexdigest(), len(kept))


def note_stream(path: Path, content: io.BytesIO) -> None:
    streams = _streams.get()
    if streams is not None:
        streams[path] = hashlib.file_digest(content, "sha256").hexdigest()


def _of_file(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(0)  # On macOS, /dev/stdin opens at the place where the last reader stopped.
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """What changes when a file is written to or replaced."""
    if not os.path.isfile(path):
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns

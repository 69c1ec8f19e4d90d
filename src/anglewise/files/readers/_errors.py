"""Errors that name the file they come from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# These never come from our checks, so from our own code they are bugs.
_BUGS = (AssertionError, AttributeError, LookupError, NameError, TypeError, ZeroDivisionError)


class FileError(ValueError):
    """A file that cannot be used. The message begins with its name."""


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file's contents into a short message about that file."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        yield
    except (FileError, FileNotFoundError, PermissionError, ImportError, MemoryError):
        raise
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "valid")
        raise FileError(f"{name}: it is not {encoding} text. Name its --encoding.") from error
    # The libraries for a dozen formats raise all kinds of errors on damaged files.
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        origin = error.__traceback__
        while origin is not None and origin.tb_next is not None:
            origin = origin.tb_next
        module = "" if origin is None else origin.tb_frame.f_globals.get("__name__", "")
        if isinstance(error, _BUGS) and module.startswith("anglewise."):
            raise
        if type(error) is ValueError and module.startswith("anglewise.files"):
            joint = "," if cause.startswith(("row ", "column ")) else ":"
            raise FileError(f"{name}{joint} {error}") from None
        raise FileError(f"{name}: it is damaged or cannot be read ({cause[:200]}).") from error

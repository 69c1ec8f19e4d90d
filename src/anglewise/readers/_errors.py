"""Errors that name the file they come from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

# These never come from our checks, so from our own code they are bugs.
_BUGS = (AssertionError, AttributeError, LookupError, NameError, TypeError, ZeroDivisionError)


class FileError(ValueError):
    """A file that cannot be used. The message begins with its name."""


@contextmanager
def blamed_on(path: Path, notes: Sequence[str] = ()) -> Iterator[None]:
    """Turn whatever goes wrong with a file's contents into a short message about that file.

    The `notes` follow a refusal of ours, which they may explain.
    """
    name = "standard input" if str(path) == "-" else str(path)
    try:
        yield
    except (FileError, FileNotFoundError, PermissionError, ImportError, MemoryError):
        raise
    except UnicodeError as error:
        raise FileError(
            f"{name}: it is not {getattr(error, 'encoding', 'plain')} text, nor in another format "
            "that anglewise reads. Export it as CSV; or, if it is text, name its --encoding."
        ) from error
    # The libraries for a dozen formats raise all kinds of errors on damaged files.
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        origin = error.__traceback__
        while origin is not None and origin.tb_next is not None:
            origin = origin.tb_next
        module = "" if origin is None else origin.tb_frame.f_globals.get("__name__", "")
        if isinstance(error, _BUGS) and module.startswith("anglewise."):
            raise
        if type(error) is ValueError and module.startswith(
            ("anglewise.readers", "anglewise.storage", "anglewise.axes")
        ):
            joint = "," if cause.startswith(("row ", "column ")) else ":"
            raise FileError("\n".join([f"{name}{joint} {error}", *notes])) from None
        raise FileError(f"{name}: it is damaged or cannot be read ({cause[:200]}).") from error

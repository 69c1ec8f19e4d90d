"""The command line: its commands, and how notes, warnings and errors reach the user."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from ..text import printable, say, warn
from ._commands import COMMANDS
from ._invocation import RecordedCommand

# Python's own 700 makes it collect hundreds of times while scikit-learn is imported.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command(cls=RecordedCommand)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"anglewise {version('anglewise')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Classify data that lie near subspaces, and learn when and why the classifier will fail.

    Exit status: 0 done, 2 bad input or usage, 3 a sample fails, an alarm, or a gate not met.
    """


@contextmanager
def _cleaning_up_when_stopped() -> Iterator[None]:
    """Turn a request to stop into an exit, so that no draft of a file is left behind."""
    requests = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    # Only the main thread may handle signals; and under nohup, SIGHUP is to be ignored.
    is_main = threading.current_thread() is threading.main_thread()
    handled = [n for n in requests if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


class _NotePrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        for line in (prefix + record.getMessage()).split("\n"):
            print(printable(line), file=sys.stderr, flush=True)


@contextmanager
def _printing_notes() -> Iterator[None]:
    """Print what the library says to standard error."""
    logger = logging.getLogger("anglewise")
    printer = _NotePrinter()
    level = logger.level
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(level)


def _spare_garbage_collection() -> None:
    """Searching the libraries' objects for garbage takes a fifth of the time of a short command."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        _spare_garbage_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(), _cleaning_up_when_stopped(), _printing_notes():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        try:
            app(arguments, prog_name="anglewise")
        except BrokenPipeError:
            # The reader has gone, as `head` does. Python would complain when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (ValueError, OSError, ImportError, MemoryError) as error:
            named = isinstance(error, OSError) and error.filename
            say(f"{error.filename}: {error.strerror}." if named else str(error) or "Out of memory.")  # type: ignore[union-attr]
            sys.exit(2)

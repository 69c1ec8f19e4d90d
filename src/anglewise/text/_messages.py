"""What a person is told while work runs: notes, a progress bar, and which extra to install."""

import logging
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from threading import Lock
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

Item = TypeVar("Item")

_showing = Lock()


def with_progress(
    items: Iterable[Item], what: str, total: int | None, show: bool = True
) -> Iterator[Item]:
    """The items. Of loops inside loops, only the outermost has a bar."""
    console = Console(stderr=True)
    if not (show and (console.is_terminal or console.is_jupyter) and _showing.acquire(False)):
        yield from items
        return
    try:
        with Progress(console=console, transient=True, redirect_stdout=False) as progress:
            yield from progress.track(items, total=total, description=what)
    finally:
        _showing.release()


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise ImportError(
            f"This needs {module}. In your clone of anglewise, run: pip install '.[{extra}]'"
        )


def warn(message: str) -> None:
    """Pass on a warning that the command line has caught, among its notes."""
    logging.getLogger("anglewise").warning("%s", message)


def say(message: str) -> None:
    """Note what was read or done. The command line prints these notes to standard error."""
    logging.getLogger("anglewise").info("%s", message)

"""A progress bar on standard error, for terminals and notebooks only."""

from collections.abc import Iterable, Iterator
from threading import Lock
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

Item = TypeVar("Item")

_showing = Lock()


def tracked(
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

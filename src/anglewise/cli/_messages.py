"""What commands tell the user on standard error."""

import sys

from .._text import printable


def say(message: str) -> None:
    for line in message.split("\n"):
        print(printable(line), file=sys.stderr, flush=True)

"""Result records as terminal text, JSON and HTML. Nothing here computes a result."""

from ._output import write_report

__all__ = ["write_report"]

"""How result records show themselves. This is the one place that reaches up to `report`."""

from typing import Any


class Displayed:
    """A record that prints as its terminal report, and shows as its page in a notebook."""

    def __str__(self) -> str:
        from ..report import as_text

        return as_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from ..report import as_html

        return as_html(self, whole_page=False)

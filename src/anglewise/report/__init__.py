"""Result records as terminal text, JSON and HTML. Nothing here computes a result."""

from ._document import Document
from ._json import Result, as_json
from ._model import model_document
from ._output import as_html, as_text, document_of, write_page, write_report
from ._provenance import Input, Invocation
from ._terminal import show
from ._validation import validation_document
from ._verdict import gate_reason

__all__ = ["write_report"]

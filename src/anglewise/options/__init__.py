"""How to read a file and what to fit. It imports no numerical library, so help is quick."""

from ._options import BatchOrder, Learning, Reading, Training

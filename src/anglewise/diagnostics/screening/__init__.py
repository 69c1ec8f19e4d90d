"""Before the fit: the rows and columns that need a second look. Start with `_screen.py`."""

from ._record import Screening, screening_sections, screening_verdict
from ._screen import screen, screen_blocks

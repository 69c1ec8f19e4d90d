"""Writing files: whole or not at all, safe to open, and never over a user's work."""

from ._atomic import locked, replacing
from ._csv import csv_lines
from ._protection import require_replaceable

"""Files that instruments write: a spectrum or several in each, and folders of them."""

from ._exports import one_spectrum
from ._files import folder_table, instrument_table, may_hold_spectra
from ._table import spectra_table

__all__ = ["folder_table", "instrument_table", "may_hold_spectra", "one_spectrum", "spectra_table"]

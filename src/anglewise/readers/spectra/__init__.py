"""Files that instruments write: a spectrum or several in each, and folders of them."""

from ._exports import ExportFinder
from ._files import export_table, folder_table, instrument_table, may_hold_spectra
from ._measures import with_measures
from ._single_export import holds_one_sample

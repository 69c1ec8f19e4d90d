"""What the columns of a spectrum are: an axis with its unit, and a quantity."""

from ._axis import AXIS_NAME, LEAST_POINTS, Axis, axis_in, counts, is_monotonic, is_steady
from ._columns import Columns
from ._matching import Match, match_axis
from ._resampling import Resampling, holes_in, resampling
from ._units import (
    ABSORBANCE,
    RAMAN_SHIFT,
    WAVENUMBERS,
    can_convert_axis,
    can_convert_values,
    conversion_words,
    converted_axis,
    converted_values,
    differ,
    in_per_cent,
    must_be_per_cent,
    quantity_in,
    unit_in,
    units_differ,
)

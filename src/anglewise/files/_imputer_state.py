"""scikit-learn's SimpleImputer as arrays, and back, by way of its public interface alone."""

import numpy as np
from sklearn.impute import SimpleImputer

from ._stored import Arrays, Damaged, checked_as_input


def store_imputer(imputer: SimpleImputer, arrays: Arrays) -> None:
    """Store the value for each column. One that was empty in training has NaN, which is marked."""
    if not is_plain(imputer):
        raise TypeError(
            "A model file holds a SimpleImputer only with missing_values=nan, a strategy that has "
            "a name, and add_indicator=False."
        )
    values = np.asarray(imputer.statistics_, dtype=np.float64)
    arrays.put(statistics_=np.nan_to_num(values), empty=np.isnan(values))


def restore_imputer(imputer: SimpleImputer, arrays: Arrays, width: int) -> None:
    """Fit to one row of the stored values, from which every strategy learns those values again."""
    if not is_plain(imputer):
        raise Damaged("its imputer has arguments that a model file cannot hold")
    values, empty = arrays.numbers("statistics_", width), arrays.numbers("empty", width, kinds="b")
    with checked_as_input():
        imputer.fit(np.where(empty, np.nan, values)[None])


def is_plain(imputer: SimpleImputer) -> bool:
    marker = imputer.missing_values
    fills_nan = isinstance(marker, float | np.floating) and bool(np.isnan(marker))
    return fills_nan and isinstance(imputer.strategy, str) and not imputer.add_indicator

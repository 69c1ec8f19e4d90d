"""Batches in order of time, from their names."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, Integers
from ...labels import is_labelled
from ...options import BatchOrder
from ...pages import Naming, row_names
from ...text import listed, number

# Three numbers with a mark between them, or eight digits; any words before, and any time after.
_DATE = re.compile(
    r"^\D*(?:(\d{1,4})[./_ -]+(\d{1,2})[./_ -]+(\d{1,4})|(\d{8}))(?:[T ,_]+(\d{1,2}:\d\d.*))?$"
)
_MONTH_NAME = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)(?![a-z])",
    re.IGNORECASE,
)
_FORMATS = {
    BatchOrder.ymd: ("%Y %m %d", "%y %m %d", "%Y%m%d"),
    BatchOrder.dmy: ("%d %m %Y", "%d %m %y", "%d%m%Y"),
    BatchOrder.mdy: ("%m %d %Y", "%m %d %y", "%m%d%Y"),
}
_YEAR = r"(19|20)\d\d"
# Eight digits are taken for a date only between these years, since they may as well be a lot.
_YEARS = 1950, 2100


def batches_in_order(
    batches: Array, order: BatchOrder | None, naming: Naming
) -> tuple[Array, Integers]:
    """The names of the batches in order of time, and each row's place among them.

    Dates and numbers are sorted, and so are names that differ only in a number. Others keep the
    order in which they first appear.
    """
    if batches.dtype.kind in "OUT":
        batches = pd.Series(batches, dtype=object).map(_stripped).to_numpy(dtype=object)
    has_batch = is_labelled(batches)
    if not has_batch.all():
        raise ValueError(f"There is no batch for {row_names(naming, np.flatnonzero(~has_batch))}.")
    kinds, distinct = pd.factorize(batches)
    keys: Any = distinct
    if order is BatchOrder.file:
        keys = np.arange(len(distinct))
    elif any(isinstance(name, str) for name in distinct):
        keys = _keys_of(pd.Series(distinct, dtype=object).map(str), order)
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return distinct[first], places[kinds]


def _stripped(name: object) -> object:
    return name.strip() if isinstance(name, str) else name


def _keys_of(names: pd.Series, order: BatchOrder | None) -> Array:
    """Values that sort as these distinct names should."""
    parts = names.str.extract(_DATE)
    if parts[0].notna().any() or _are_compact_dates(parts[3]):
        return _dates(names, parts, order)
    if names.str.count(_MONTH_NAME).all() and names.str.contains(r"\d").all():
        return _with_month_names(names)
    values = names.map(number).to_numpy(dtype=float)
    if not np.isnan(values).any():
        return values
    if names.str.replace(r"\d+", "#", regex=True).str.casefold().nunique() == 1:
        numbers = pd.DataFrame(names.str.findall(r"\d+").tolist())
        varying = [column for column in numbers if numbers[column].nunique() > 1]
        years = [column for column in varying if numbers[column].str.fullmatch(_YEAR).all()]
        others = [column for column in varying if column not in years]
        if len(others) <= 1 and len(years) <= 1 and varying:
            ranks = np.lexsort([numbers[column].astype(float) for column in [*others, *years]])
            return np.argsort(ranks)
    return np.arange(len(names))


def _are_compact_dates(digits: pd.Series) -> bool:
    return bool(digits.notna().all() and _readings(digits, list(_FORMATS)))


def _readings(days: pd.Series, orders: list[BatchOrder]) -> dict[BatchOrder, pd.Series]:
    """The dates under each order in which all of them exist."""
    readings = {order: _read(days, order) for order in orders}
    return {order: dates for order, dates in readings.items() if dates.notna().all()}


def _read(days: pd.Series, order: BatchOrder) -> pd.Series:
    dates = pd.Series(pd.NaT, days.index, "datetime64[s]")
    for form in _FORMATS[order]:
        found = pd.to_datetime(days, format=form, errors="coerce")
        dates = dates.fillna(found.where(found.dt.year.between(*_YEARS)))
    return dates


def _dates(names: pd.Series, parts: pd.DataFrame, order: BatchOrder | None) -> Array:
    days = (parts[0] + " " + parts[1] + " " + parts[2]).fillna(parts[3])
    orders = [order] if order else list(_FORMATS)
    readings = _readings(days, orders)
    if not readings:
        closest = max((_read(days, one) for one in orders), key=lambda dates: dates.count())
        raise _no_date(names[closest.isna()])
    dates, *others = readings.values()
    for other in others:
        if not other.equals(dates):
            place = (other != dates).idxmax()
            meanings = " or ".join(f"{one[place]:%d %B %Y}" for one in readings.values())
            options = " or ".join(f"--order {one}" for one in readings)
            raise ValueError(
                f'The batch "{names[place]}" could be {meanings}.\nSay which with {options}; in '
                "Python, pass dates from pandas.to_datetime."
            )
    written = dates.dt.strftime("%Y-%m-%d ") + parts[4].fillna("00:00")
    return _moments(names, written)


def _with_month_names(names: pd.Series) -> Array:
    """In "Mar 26" the number may be a day or a year, so the file's own order stands."""
    if (names.str.count(r"\d+") > 1).all() or names.str.count(_YEAR).all():
        return _moments(names, names)
    return np.arange(len(names))


def _moments(names: pd.Series, written: pd.Series) -> Array:
    moments = pd.to_datetime(written, format="mixed", errors="coerce", utc=True)
    if moments.isna().any():
        raise _no_date(names[moments.isna()])
    return moments.dt.tz_localize(None).to_numpy()


def _no_date(names: pd.Series) -> ValueError:
    return ValueError(
        f"The batches look like dates, but {listed(names.tolist(), 3)} cannot be read as the "
        "others are.\nCorrect that; or, if the file is in order of time, add --order file."
    )

"""Batches in order of time, from their names."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, Integers
from ...labels import is_labelled
from ...naming import Naming
from ...options import BatchOrder
from ...pages import row_names
from ...readers import natural_order
from ...text import listed, number

# Three numbers with a mark between them, or five to eight digits; any words before, and any rest.
_DATE = re.compile(
    r"^\D*(?:(\d{1,4})[./_ -]+(\d{1,2})[./_ -]+(\d{1,4})|(\d{5,8}))(?![.,]?\d)[T ,_-]*(.*)$"
)
_DAY_AND_MONTH = r"(0?[1-9]|[12]\d|3[01])[./](0?[1-9]|[12]\d|3[01])\.?"
_MONTH_NAME = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)(?![a-z])",
    re.IGNORECASE,
)
_FORMATS = {
    BatchOrder.ymd: ("%Y %m %d", "%y %m %d", "%Y%m%d", "%y%m%d"),
    BatchOrder.dmy: ("%d %m %Y", "%d %m %y", "%d%m%Y", "%d%m%y"),
    BatchOrder.mdy: ("%m %d %Y", "%m %d %y", "%m%d%Y", "%m%d%y"),
}
_YEAR = r"(?<!\d)(?:19|20)\d\d(?!\d)"
# Numbers are taken for a date only between these years, since they may as well be a lot's.
_PLAUSIBLE_YEARS = 1950, 2100


def batches_in_order(
    batches: Array, order: BatchOrder | None, naming: Naming
) -> tuple[Array, Integers]:
    """The names of the batches in order of time, and each row's place among them.

    Dates and numbers are sorted, and so are names that differ only in a number. Others keep the
    order in which they first appear. Where that is in doubt, it asks.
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
    if len(names) == 1:
        return np.zeros(1)
    if names.str.count(_MONTH_NAME).all() and names.str.contains(r"\d").all():
        return _with_month_names(names, order)
    parts = names.str.extract(_DATE)
    digits = parts[3].dropna()
    if len(digits) == len(names):
        # A spreadsheet drops the 0 before a day.
        parts[3] = digits.str.zfill(8 if digits.str.len().max() > 6 else 6)
    if order or parts[0].notna().any() or _may_be_dates(parts[3]):
        return _dates(names, parts, order)
    if names.str.fullmatch(_DAY_AND_MONTH).all():
        raise _in_doubt(names)
    return _by_numbers(names)


def _may_be_dates(digits: pd.Series) -> bool:
    """Whether these are dates under some reading, by which they sort otherwise than as numbers."""
    if digits.isna().any():
        return False
    as_numbers = digits.astype(int).rank()
    readings = _readings(digits, list(_FORMATS)).values()
    return any(not dates.rank().equals(as_numbers) for dates in readings)


def _by_numbers(names: pd.Series) -> Array:
    """For names that differ only in numbers. A year among those comes first."""
    as_given = np.arange(len(names))
    values = names.map(number).to_numpy(dtype=float)
    if (values % 1 == 0).all() and not names.str.contains("[.,]0*[1-9]").any():
        return values
    if names.str.replace(r"\d+", "#", regex=True).str.casefold().nunique() > 1:
        return as_given
    numbers = pd.DataFrame(names.str.findall(r"\d+").tolist())
    varying = [column for column in numbers if numbers[column].nunique() > 1]
    if not varying:
        return as_given
    years = [column for column in varying if numbers[column].str.fullmatch(_YEAR).all()]
    others = [column for column in varying if column not in years]
    by_priority = [numbers[column].astype(float) for column in [*years, *others]]
    ranks = np.argsort(np.lexsort(by_priority[::-1]))
    # Which of two numbers counts first is not known, unless the file agrees with the first.
    if len(others) > 1 and (ranks != as_given).any():
        raise _in_doubt(names)
    return ranks


def _readings(days: pd.Series, orders: list[BatchOrder]) -> dict[BatchOrder, pd.Series]:
    """The dates under each order in which all of them exist."""
    readings = {order: _read(days, order) for order in orders}
    return {order: dates for order, dates in readings.items() if dates.notna().all()}


def _read(days: pd.Series, order: BatchOrder) -> pd.Series:
    dates = pd.Series(pd.NaT, days.index, "datetime64[s]")
    for form in _FORMATS[order]:
        # Without marks between them, each number must have all its digits.
        fits = (" " in form) | (days.str.len() == len(pd.Timestamp(0).strftime(form)))
        found = pd.to_datetime(days.where(fits), format=form, errors="coerce")
        dates = dates.fillna(found.where(found.dt.year.between(*_PLAUSIBLE_YEARS)))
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
    rest = parts[4]
    is_time = rest.str.match(r"\d{1,2}:\d\d")
    moments = _moments(names, dates.dt.strftime("%Y-%m-%d ") + rest.where(is_time, "00:00"))
    # Any other rest, such as "run 2" or "pm", orders the batches of one day.
    rest = rest.mask(is_time, "")
    in_order = sorted(rest.unique(), key=lambda text: natural_order(Path(text)))
    keys = np.column_stack([moments.astype(np.int64), pd.Index(in_order).get_indexer(rest)])
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def _with_month_names(names: pd.Series, order: BatchOrder | None) -> Array:
    """In "Mar 26" the number may be a day or a year, and in "04-Mar-26" either may be the year."""
    if names.str.contains(_YEAR).all():
        return _moments(names, names)
    if order is None or (names.str.count(r"\d+") < 2).any():
        raise _in_doubt(names)
    return _moments(names, names, year_first=order is BatchOrder.ymd)


def _moments(names: pd.Series, written: pd.Series, year_first: bool = False) -> Array:
    moments = pd.to_datetime(
        written, format="mixed", yearfirst=year_first, errors="coerce", utc=True
    )
    if moments.isna().any():
        raise _no_date(names[moments.isna()])
    return moments.dt.tz_localize(None).to_numpy()


def _in_doubt(names: pd.Series) -> ValueError:
    return ValueError(
        f"The order of batches such as {listed(names.tolist()[:3])} is in doubt.\nWrite dates with "
        "the whole year. Or add --order file if the file is in order of time; or --order dmy, mdy "
        "or ymd if each name has a day, a month and a year."
    )


def _no_date(names: pd.Series) -> ValueError:
    return ValueError(
        f"The batches look like dates, but {listed(names.tolist(), 3)} cannot be read as the "
        "others are.\nCorrect that; or, if the file is in order of time, add --order file."
    )

"""Learning from a few labels and many rows without."""

import warnings
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import column_or_1d

from ..arrays import Array, in_memory, to_host
from ..fitting import Source, self_train
from ..labels import encode_labels, filled_labels, is_labelled
from ..model import Seed
from ..samples import Rows, takes_gaps
from ._classifiers import Auto, GivenPriors, SubspaceClassifier
from ._inputs import all_or_nothing, training_rows


class SemiSupervisedSubspaceClassifier(SubspaceClassifier):
    """`SubspaceClassifier`, improved on unlabelled rows by self-training.

    It fits the labelled rows, then takes in the others over several rounds, the surest of each
    class first, and fits again. Given labels never change. To adapt to a shifted domain, give that
    domain's rows without labels. Calibration, which is on by default, lets it notice the shift; it
    then starts from a plain model and, at first, keeps the classes at their priors.

    Parameters
    ----------
    unlabelled : default=-1
        The value in `y` that marks a row without a label. So do None, NaN and "".
    rank, noise_variance, center, whiten, shrinkage, standardize, priors, calibrate, transformer, \
cv, n_jobs, random_state, false_alarm
        As for `SubspaceClassifier`. A transformer is fitted to the labelled rows only.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        A label for each training row: the given one, or else the predicted one.
    cross_validation_ : record or None
        That of the labelled rows alone, before self-training. Predicted labels would flatter it.
    model_, classes_, rank_, ...
        As for `SubspaceClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> few = np.where(np.arange(len(y)) < 50, y, -1)
    >>> classifier = SemiSupervisedSubspaceClassifier().fit(X, few)
    >>> bool((classifier.transduction_ == y).mean() > 0.88)
    True
    """

    def __init__(
        self,
        rank: int | Auto = "auto",
        *,
        unlabelled: Any = -1,
        noise_variance: float | Auto = "auto",
        center: bool | Auto = "auto",
        whiten: bool | Auto = "auto",
        shrinkage: float | Auto = "auto",
        standardize: bool | Auto = "auto",
        priors: GivenPriors = None,
        calibrate: bool | Auto = "auto",
        transformer: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        false_alarm: float = 0.05,
    ) -> None:
        super().__init__(
            rank,
            noise_variance=noise_variance,
            center=center,
            whiten=whiten,
            shrinkage=shrinkage,
            standardize=standardize,
            priors=priors,
            calibrate=calibrate,
            transformer=transformer,
            cv=cv,
            n_jobs=n_jobs,
            random_state=random_state,
            false_alarm=false_alarm,
        )
        self.unlabelled = unlabelled

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to labelled and unlabelled rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            With `unlabelled` for the rows that have no label.
        groups, sample_weight : array-like of shape (n_samples,), optional
        """
        X, y, groups, sample_weight = in_memory(to_host(X), y, groups, sample_weight)
        missing = self._missing(to_host(y))
        labels = column_or_1d(filled_labels(to_host(y), ~missing), warn=True)
        classes, codes = encode_labels(labels[~missing])
        if len(classes) == 1 and missing.any():
            raise ValueError(
                f"y has only one class, {classes.tolist()[0]!r}, since {self.unlabelled!r} marks "
                "a row without a label. If it is a class too, pass unlabelled=None."
            )
        with all_or_nothing(self):
            allow_nan = takes_gaps(self.transformer)
            checked = training_rows(self, X, missing, None, None, allow_nan=allow_nan).X
            rows = Rows.of(
                checked, classes[codes], groups, sample_weight, ~missing, allow_nan=allow_nan
            )
            search = self._search()
            places = np.flatnonzero(~missing)
            cv = search.cv
            if isinstance(cv, list) and max(map(np.max, chain(*cv))) < len(places):
                # These splits count the labelled rows alone.
                search = replace(search, cv=[(places[train], places[held]) for train, held in cv])
            self._fit_to(Source(rows[rows.codes >= 0]), search=search)
            if (rows.codes < 0).any():
                self._adopt(self_train(search, rows, self._fit))
            self.transduction_ = self.predict(X).astype(classes.dtype)
            self.transduction_[~missing] = classes[codes]
        return self

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """As for `SubspaceClassifier`. Every row needs a label: self-training takes all at once."""
        if y is not None and self._missing(to_host(y)).any():
            raise ValueError("partial_fit takes only labelled rows. Give unlabelled ones to fit.")
        return super().partial_fit(X, y, classes, groups, sample_weight)

    def _missing(self, y: Any) -> Array:
        if y is None:
            raise ValueError("This classifier requires y to be passed, but the target y is None.")
        marker = self.unlabelled
        labels = pd.Series(np.asarray(y).ravel(), dtype=object)
        if not isinstance(marker, str) and labels.isin([str(marker)]).any():
            warnings.warn(
                f'y holds the string "{marker}", which counts as a class: the marker of unlabelled '
                f"rows is the number {marker}. NumPy turns numbers among strings into strings, so "
                f'pass unlabelled="{marker}", or make y with dtype=object.',
                stacklevel=3,
            )
        return ~is_labelled(y) | labels.isin([marker]).to_numpy()

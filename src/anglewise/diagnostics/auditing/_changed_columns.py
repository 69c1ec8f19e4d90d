"""The columns that have changed in the field: which way and how far, in the user's units."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from ...arrays import Array, Floats, Integers, column_squares, evenly_spaced
from ...estimators import FittedModel
from ...fitting import Subspaces
from ...fitting.adapting import WILD_DISTANCE
from ...labels import class_members
from ...samples import fixed_random_keys, uniform_sample
from .._user_columns import UserColumns
from ._class_changes import group_means
from ._column_tests import ColumnTests, critical_value
from ._field import Field

# The chance that any column is wrongly called changed: overall, and again in any class.
_LEVEL = 0.005
# More samples than this on either side would only find changes under a tenth of a deviation.
_ENOUGH_SAMPLES = 4000
# Fewer samples of a class in the field show no spread.
_LEAST_SAMPLES = 3
# Without labels, about this share of the rows may have been given the wrong class.
_STRAY_SHARE = 0.2
# That moves a mean towards the other classes, of which so many are allowed for.
_STRAY_DIRECTIONS = 20
# A change also changes the predictions, so it is taken out and the rows classified again so often.
_REPREDICTIONS = 2
# Chance explains a difference of so many standard errors.
_AGREEMENT = 3
# A value is wild if it lies so many deviations out.
_ERRATIC_DEVIATIONS = 10
# By Chebyshev's inequality, at most this share of any values do.
_ERRATIC_SHARE = 0.01
# A column is erratic if it has more of them than this chance explains.
_ERRATIC_LEVEL = 1e-4
# A column is noisier at this multiple of its old spread.
_NOISIER = 2.5
# Spreads take so many samples to compare.
_SAMPLES_FOR_A_SPREAD = 20
# A change is given in per cent if the old mean lies so many deviations from 0.
_CLEAR_OF_ZERO = 2
# The quartiles of normal values lie so many standard deviations apart.
_QUARTILE_RANGE = 1.349

_AFTER_STEPS = (
    "This is what is left after preprocessing, which takes out an offset, a gain or a baseline. "
    "The raw columns may have changed more, and elsewhere."
)


@dataclass(frozen=True, eq=False)
class ColumnChanges:
    """The columns that have changed beyond chance, the clearest change first.

    Attributes
    ----------
    label
        The class; None for all rows.
    features : ndarray
        Their positions.
    kinds : ndarray of {"higher", "lower", "noisier", "erratic", "stuck"}
    changes : ndarray
        Of the mean, in the user's units.
    relative : ndarray
        The same over the training mean; NaN where that is near 0.
    deviations : ndarray
        The same over the standard deviation within classes; NaN where there was none.
    """

    label: Any
    features: Integers
    kinds: Array
    changes: Floats
    relative: Floats
    deviations: Floats
    # The plain difference of the means in every column.
    _differences: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class ChangedColumns:
    """`overall` is None if nothing could be tested, and `caveat` then says why.

    Otherwise a `caveat` says how the steps before the model limit the findings.
    """

    overall: ColumnChanges | None
    by_class: tuple[ColumnChanges, ...] = ()
    caveat: str | None = None

    @property
    def features(self) -> Integers:
        parts = [one.features for one in (self.overall, *self.by_class) if one is not None]
        found = np.concatenate([np.empty(0, dtype=np.intp), *parts])
        return found[np.sort(np.unique(found, return_index=True)[1])]


def changed_columns(fitted: FittedModel, data: Field, counted: Array) -> ChangedColumns:
    """Compare those of the field's rows that are marked with the training summaries."""
    reference = fitted.reference
    labelled = data.labels is not None
    codes = (data.codes if labelled else data.nearest)[data.kept]
    usable = np.flatnonzero(
        counted[data.kept] & (codes >= 0) & (reference.summary.counts[codes] > 0)
    )
    groups = data.groups[data.kept]
    if len(np.unique(groups[usable])) < _LEAST_SAMPLES:
        return ChangedColumns(None, caveat="There are too few new samples of the model's classes.")
    if data.example is None:
        return ChangedColumns(None, caveat="The rows are not a plain table of numbers.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Other libraries' steps may dislike probes.
            comparison = _Comparison(reference, UserColumns(fitted, data.example), data, labelled)
    except Exception:  # They may also take only some values, and refuse others in any way.
        return ChangedColumns(None, caveat="No finding can be traced back through the steps.")
    some = usable[uniform_sample(fixed_random_keys(len(usable)), _ENOUGH_SAMPLES)]
    return comparison.of(some, usable, codes, groups)


class _Comparison:
    """Works in the user's columns, to which it maps everything as it would at one usual row."""

    def __init__(
        self, reference: Subspaces, columns: UserColumns, data: Field, labelled: bool
    ) -> None:
        assert data.example is not None
        self._reference = reference
        self._data = data
        self._labelled = labelled
        self._columns = columns
        self._stages = columns.stages(np.nanmedian(data.example, axis=0, keepdims=True))
        self._freedoms = np.maximum(reference.summary.freedoms(1), 1e-300)
        pairs = zip(reference.summary.sketches, self._freedoms, strict=True)
        self._sketches = [self._mapped(rows) / np.sqrt(freedom) for rows, freedom in pairs]
        self._origin = np.nan_to_num(self._stages[0][0]) - self._mapped(self._stages[-1])[0]

    def of(
        self, some: Integers, usable: Integers, codes: Integers, groups: Integers
    ) -> ChangedColumns:
        reference = self._reference
        rows = self._data.rows
        codes = codes.copy()
        # Changes in the user's columns can be taken out of the model's only if those are the same.
        repeats = _REPREDICTIONS if self._columns.is_identity and not self._labelled else 0
        for repeat in range(repeats + 1):
            gaps, given = self._gaps(rows[some], codes[some], groups[some])
            tests = ColumnTests(
                self._sketches, self._freedoms / self._freedoms.sum(), gaps[_tame(gaps)]
            )
            overall = self._changes(tests, gaps, given, None)
            if repeat == repeats or not overall.features.size:
                break
            shift = np.zeros(rows.shape[1])
            shift[overall.features] = overall.changes
            codes[usable] = reference.scorer.winners(rows[usable] - shift)
        by_class = []
        labels = reference.model.classes.tolist()
        for label, members in zip(labels, class_members(codes[usable], len(labels)), strict=True):
            own = usable[evenly_spaced(members, _ENOUGH_SAMPLES)]
            if len(labels) > 1 and len(np.unique(groups[own])) >= _LEAST_SAMPLES:
                gaps, given = self._gaps(rows[own], codes[own], groups[own])
                by_class.append(self._changes(tests, gaps, given, label))
        changed = sorted(
            (one for one in by_class if one.features.size), key=lambda one: -one.features.size
        )
        caveats = [self._columns.caveat]
        if self._columns.removes_changes:
            caveats.append(_AFTER_STEPS)
        return ChangedColumns(overall, tuple(changed), " ".join(filter(None, caveats)) or None)

    def _mapped(self, changes: Floats) -> Floats:
        return self._columns.changes(self._stages, [0], changes)

    def _gaps(self, rows: Array, codes: Integers, groups: Integers) -> tuple[Floats, Integers]:
        """Each sample less the training mean of its class, and the code of that class."""
        _, first, samples = np.unique(
            groups * len(self._sketches) + codes, return_index=True, return_inverse=True
        )
        gaps = rows - self._reference.summary.means[codes]
        gaps = self._mapped(gaps[first] if len(first) == len(rows) else group_means(gaps, samples))
        return gaps, codes[first]

    def _changes(
        self, tests: ColumnTests, gaps: Floats, codes: Integers, label: Any
    ) -> ColumnChanges:
        reference = self._reference
        n_classes = len(self._sketches)
        all_gaps = gaps
        tame = _tame(gaps)
        gaps = gaps[tame]
        codes = codes[tame]
        shares = np.bincount(codes, minlength=n_classes) / len(codes)
        mean = shares[shares > 0] @ reference.summary.means[shares > 0]
        by_training = shares**2 / reference.sample_counts.clip(1, _ENOUGH_SAMPLES)
        found = tests.shifts(gaps, by_training, self._strays(mean))
        n_tests = gaps.shape[1] * (1 if label is None else n_classes)
        limit = critical_value(_LEVEL, 2 * n_tests, found.freedom)
        plain = abs(found.plain) / found.plain_errors
        local = abs(found.local) / found.local_errors
        # The local figure is the more exact, but is the change only where chance explains the rest.
        agrees = abs(found.plain - found.local) < _AGREEMENT * found.plain_errors
        agrees &= (found.plain * found.local > 0) | (plain < _AGREEMENT / 2) & (local > 2 * limit)
        changes = np.where(agrees & (local > limit), found.local, found.plain)
        clarity = np.maximum(plain, local * agrees)
        kinds = np.where(changes > 0, "higher", "lower").astype(object)
        if label is None and len(gaps) >= _SAMPLES_FOR_A_SPREAD:
            stuck, noisier, erratic = self._spreads(all_gaps, shares)
            known = by_training.sum() <= 1 / _SAMPLES_FOR_A_SPREAD
            noisier = noisier & known
            erratic = erratic & known
            for kind, marked in [("noisier", noisier), ("erratic", erratic)]:
                kinds[marked & (clarity <= limit)] = kind
            kinds[stuck] = "stuck"
            changes = np.where(kinds == "erratic", all_gaps.mean(axis=0), changes)
            clarity = np.where(stuck | noisier | erratic, np.maximum(clarity, 2 * limit), clarity)
        features = np.argsort(-clarity, kind="stable")[: np.count_nonzero(clarity > limit)]
        changes = changes[features]
        spreads = np.sqrt(tests.variances[features])
        levels = (self._origin + self._mapped(mean[None])[0])[features]
        clear = abs(levels) > _CLEAR_OF_ZERO * spreads
        relative = changes / np.where(clear, abs(levels), np.nan)
        deviations = changes / np.where(spreads > 0, spreads, np.nan)
        return ColumnChanges(
            label, features, kinds[features], changes, relative, deviations, found.plain
        )

    def _strays(self, mean: Floats) -> Floats:
        """How rows of other classes would move this mean."""
        summary = self._reference.summary
        if self._labelled:
            return np.empty((0, self._stages[0].shape[1]))
        gaps = summary.means[summary.counts > 0] - mean
        nearest = gaps[np.argsort(np.vecdot(gaps, gaps))[: _STRAY_DIRECTIONS + 1]]
        return self._mapped(nearest) * _STRAY_SHARE / np.sqrt(len(nearest))

    def _spreads(self, gaps: Floats, shares: Floats) -> tuple[Array, Array, Array]:
        """Marks the columns that no longer vary, that vary far more, and that have wild values."""
        summary = self._reference.summary
        ranges = self._data.ranges
        sketched = shares @ np.array(list(map(column_squares, self._sketches)))
        # What the sketches leave out may lie in any column.
        left_out = np.sqrt(shares @ (summary.unsketched / self._freedoms) / summary.means.shape[1])
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (16, summary.means.shape[1]))
        most = sketched + np.square(self._mapped(left_out * signs)).mean(axis=0)
        low, middle, high = np.quantile(gaps, [0.25, 0.5, 0.75], axis=0)
        # Classes differ too, so rows of the wrong one must not count as noisy or wild.
        between = self._mapped(summary.means[summary.counts > 0] - summary.means[shares.argmax()])
        apart = np.ptp(between, axis=0)
        reach = _ERRATIC_DEVIATIONS * np.sqrt(most) + apart
        n_wild = np.count_nonzero(abs(gaps - middle) > reach, axis=0)
        erratic = n_wild > stats.binom.isf(_ERRATIC_LEVEL, len(gaps), _ERRATIC_SHARE)
        noisier = (high - low) / _QUARTILE_RANGE > _NOISIER * np.sqrt(most) + apart / 2
        assert ranges is not None
        stuck = np.zeros(len(most), dtype=bool)
        values = ranges.low[0]
        stuck[ranges.dead()] = True
        # A sparse column can rest at the background by chance.
        background = (values == 0) | (values == values.min()) | (values == ranges.high.max())
        varied = sketched > 0
        return stuck & ~background & varied, noisier & varied, erratic & varied


def _tame(gaps: Floats) -> Array:
    """Marks all but the rows that lie so far from their class that they would drown all changes."""
    lengths = np.linalg.norm(gaps, axis=1)
    return lengths <= WILD_DISTANCE * np.quantile(lengths, 0.75)

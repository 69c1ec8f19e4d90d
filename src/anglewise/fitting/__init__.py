"""From rows to a fitted state. `_route.py` has the whole route, and each stage has a module."""

from . import _tuning as tuning
from ._accumulator import Accumulator
from ._calibration import Ranking, outlier_limit, samples_needed, votes_of
from ._choose import choose_settings, class_model_rank
from ._dask_source import DaskBlocks, dask_source
from ._ensemble import Ensemble, Member, Steps
from ._estimate import estimate, refit
from ._fingerprints import Fingerprints, row_hashes
from ._fit import Baseline, Columns, Fit, Origin
from ._fold_model import Measured
from ._folds import Fold, Folds, Split
from ._gaps import empty_columns_allowed, takes_gaps
from ._held_out import HeldOut
from ._novelty import BENEFIT_OF_DOUBT, DISTANCE_FLOOR, Judged, Novelty, View, dimensions_of
from ._out_of_fold import Findings, OutOfFold
from ._outliers import (
    LEAST_ROBUST_SAMPLES,
    SUSPECT_SCORE,
    folds_without_suspects,
    remote_rows,
)
from ._pooled import PooledScatter
from ._priors import by_label
from ._replicates import (
    MOST_REPLICATES,
    Projection,
    are_alike,
    as_samples,
    copy_sets,
    id_stems,
    with_copies_found,
)
from ._route import fit
from ._rows import Rows
from ._sample import filled_up, fixed_random_keys, lowest, sample_size
from ._search import Search, Settings, Whitening
from ._self_training import self_train
from ._sets import class_sets, surprise_limits
from ._shift import ALARM_LEVEL, Weighted, excess_p_value, shift_p_value
from ._sketch import leading_eigenpairs
from ._sources import Blocks, Source
from ._steps import chained, fit_steps, for_fold, steps_of, transformed
from ._summarise import summarise
from ._summary import Summary
from ._trials import margins_of, soft_errors
from ._updates import with_text_labels, without_classes
from .adapting import (
    WILD_DISTANCE,
    Adapted,
    adapt_fit,
    decided_for,
    field_map,
    sampled_rows,
    tame_rows,
)
from .averaging import (
    FEATURE_STEPS,
    GaussianFeatures,
    Scaling,
    SoftClipping,
    SquareRoots,
    UnitRows,
    decided_by_ensemble,
    fit_ensemble,
)

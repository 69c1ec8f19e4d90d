"""From rows to a fitted state. `_route.py` has the whole route, and each stage has a module."""

from . import _tuning as tuning
from ._accumulator import Accumulator
from ._choose import choose_settings, class_model_rank
from ._dask_source import DaskBlocks, dask_source
from ._ensemble import Ensemble, Member, Steps
from ._estimate import estimate, refit
from ._fingerprints import Fingerprints, row_hashes, with_copies_grouped
from ._fit import Columns, Fit
from ._fold_model import FoldModel, Measured
from ._folds import Fold, Folds, Split
from ._gaps import empty_columns_allowed, takes_gaps
from ._held_out import HeldOut
from ._limits import Limits, samples_needed
from ._novelty import Novelty, class_model_settings, distance_weights, log_scores
from ._pooled import PooledScatter
from ._priors import by_label
from ._route import fit
from ._rows import Rows
from ._sample import filled_up, fixed_random_keys, lowest, sample_size
from ._search import Search, Settings, Whitening
from ._self_training import self_train
from ._sets import class_sets, surprise_limit
from ._sketch import leading_eigenpairs
from ._sources import Blocks, Source
from ._steps import chained, fit_steps, for_fold, steps_of, transformed
from ._summarise import summarise
from ._summary import Summary
from ._trials import margins_of, soft_errors
from ._updates import with_text_labels, without_classes
from .adapting import Adapted, adapt_fit, field_map, sampled_rows, tame_rows
from .averaging import (
    FEATURE_STEPS,
    GaussianFeatures,
    Scaling,
    SoftClipping,
    SquareRoots,
    UnitRows,
    adapt_ensemble,
    fit_ensemble,
)

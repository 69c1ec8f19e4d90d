"""From rows to a fitted state. `_route.py` has the whole route, and each stage has a module."""

from ._accumulator import Accumulator
from ._choose import choose_settings, class_model_rank
from ._estimate import estimate, summarise
from ._fit import Baseline, Ensemble, Fit, Member, Origin, Subspaces
from ._fold_model import FoldScores
from ._folds import LEAST_CHOOSING_ROWS, MOST_CHOOSING_ROWS, USUAL_FOLDS, Fold, Folds, Split
from ._gaps import LEAST_LEAD, Filler, learn_filler
from ._outliers import (
    LEAST_ROBUST_SAMPLES,
    SUSPECT_SCORE,
    OutOfFold,
    OutOfFoldScores,
    folds_without_suspects,
    remote_rows,
)
from ._route import fit_model
from ._search import RANKS, Search
from ._selection import columns_of_bands, select_bands
from ._self_training import self_train
from ._settings import PLAIN_RANK, Evidence, Settings, Whitening, priors_by_label
from ._sources import BlockSource, DaskSource, Source, dask_source
from ._trials import margins_of, soft_errors
from ._updates import with_text_labels, without_classes

"""Rows to learn from: which are drawn, which are one sample, and the steps that they go through."""

from ._fingerprints import UNKNOWN_CLASS, Fingerprints, row_hashes
from ._replicates import (
    MOST_REPLICATES,
    RandomProjection,
    are_alike,
    as_samples,
    copy_sets,
    id_stems,
    with_copies_found,
)
from ._rows import Rows
from ._sample import (
    SAMPLE_ROWS,
    SAMPLE_ROWS_OF_EACH_CLASS,
    fixed_random_keys,
    in_sample,
    keys_by_values,
    order_by_values,
    sample_size,
    spread_over_groups,
    stratified_sample,
    uniform_sample,
    with_random_keys,
)
from ._steps import (
    Steps,
    chained,
    empty_columns_allowed,
    fit_steps,
    fit_transformer,
    for_fold,
    is_plain_imputer,
    needs_labels,
    observed_shares,
    steps_of,
    takes_gaps,
    transformed,
    transformed_rows,
)

"""Labels and groups as users give them, and what is counted by class or by group."""

from ._column_ranges import ColumnRanges
from ._groups import (
    CONFIDENCE,
    distinct_groups,
    effective_size,
    group_hashes,
    group_numbers,
    grouped_interval,
    proportion_interval,
)
from ._labels import (
    class_codes,
    class_members,
    count_confusions,
    encode_labels,
    filled_labels,
    in_spelling_of,
    is_labelled,
    matched_codes,
    require_two_classes,
    rows_by_code,
    unicode_normalized,
    union_of,
    warn_of_letter_case,
)

"""The parts of a report, and how they become text, JSON and a page."""

from ._document import (
    CLUSTER_THEM,
    GOOD_ERROR,
    MOST_LISTED_ROWS,
    Blanks,
    Chart,
    CommandCall,
    Commands,
    Content,
    Document,
    Finding,
    Listing,
    Section,
    Tone,
    angle_span,
    in_a_sentence,
    odds_in_words,
    p_value,
    samples,
    short_percent,
    span,
)
from ._maps import MOST_MAPPED_CLASSES, confusion_parts, map_height
from ._method import (
    FitSummary,
    MemberSummary,
    Method,
    baseline_in_words,
    choices_in_words,
    first_member_note,
    is_from_field,
    members_json,
    members_of,
    method_of,
    origin_in_words,
    settings_in_words,
    when_measured,
    whitening_in_words,
)
from ._naming import (
    Json,
    feature_json,
    finite_or_null,
    numbering,
    row_cells,
    row_header,
    row_json,
    row_name,
    row_names,
    rows_json,
    short_row_name,
)
from ._provenance import Input, Invocation
from ._result import Result, as_json, document_of, write_page, write_report
from ._terminal import show

__all__ = ["write_report"]

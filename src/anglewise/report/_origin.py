"""Where an adapted model, its limits and its baseline came from, in words."""

from .._text import counted
from ..fitting import Origin

_BASELINES = {
    "training": "Its error baseline is still that of cross-validation in training.",
    "field": "Its error baseline comes from held-out field labels.",
    "suggested": (
        "Its held-out labels were of suggested rows, which are no fair sample, so audits have no "
        "error baseline."
    ),
    "none": "It has no error baseline.",
}


def origin_in_words(origin: Origin, detects: bool) -> str:
    rows = f"{counted(origin.n_rows, 'field row')}, {origin.n_labelled:,} with a label"
    limits = "labelled field rows" if origin.limits == "field" else "the training rows"
    text = f"It was adapted to {rows}. Its limits of rejection come from {limits}."
    if not detects:
        text += f" {baseline_in_words(origin)}"
    if origin.updated:
        text += " It has been updated since, and its limits have learnt from those rows too."
    return text


def baseline_in_words(origin: Origin) -> str:
    return _BASELINES[origin.baseline]


def is_from_field(origin: Origin | None) -> bool:
    """Whether the model's error figure is that of held-out field labels."""
    return origin is not None and origin.baseline not in ("training", "none")


def when_measured(origin: Origin | None) -> str:
    return "when it was adapted" if is_from_field(origin) else "in training"

"""The sections of a page that show what a model sees, and the evidence for its choices.

Without the training rows, they show what the model file holds.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..estimators import (
    FeatureSelector,
    FittedModel,
    UntraceableStep,
    held_out_scores,
    importances,
    in_user_columns,
    score_loadings,
    sensitivity_by_rank,
)
from ..fitting import Evidence
from ..naming import Features, Naming
from ..pages import Chart, Content, Listing, Section, first_member_note, members_of, short_percent
from ..samples import Rows
from ..text import counted, percent

# So many classes have a colour of their own.
_MOST_CLASSES = 7
# Beyond so many classes, a table's groups of bars could not be read.
_MOST_CLASSES_AS_BARS = 4
# A sentence names so many of the most important columns.
_MOST_NAMED = 10


def inside_sections(estimator: Any, naming: Naming, rows: Rows | None) -> list[Section]:
    """`rows` are some training rows, in the user's columns and with the model's classes."""
    fitted = FittedModel(estimator)
    features = Features.of(naming, estimator.n_features_in_)
    taken = rows and replace(rows, X=fitted.input_rows(fitted.under_its_names(rows.X)))
    seen: list[Content] = []
    try:
        # A table's columns are drawn against the other classes, so one class has nothing to show.
        if features.kind != "table" or len(fitted.classes) > 1:
            seen.append(_means(fitted, features, rows))
        seen += _scores(fitted, taken)
        seen += [_loadings(fitted, features), *_importance(fitted, features)]
    except UntraceableStep as error:
        seen.append(str(error))
    seen += filter(
        None, [first_member_note(members_of(fitted), "Scores, loadings and importances")]
    )

    choices = _detector_rank(fitted, taken) if fitted.detects else _rank_and_steps(fitted)
    sections = [
        Section("What the model sees", seen),
        Section("The selected columns", _selection(fitted, features), "measured"),
        Section("Why these settings", choices, "measured"),
    ]
    return [section for section in sections if section.parts]


def _later(draw: Callable[..., object], *arguments: Any) -> Callable[[Any], object]:
    """The call with all but the axes, which the page gives."""
    return lambda ax: draw(ax, *arguments)


def _height(features: Features, n_series: int) -> float:
    """In inches: room for an image, a curve, or a group of bars for each column."""
    if features.kind == "table":
        return 1.3 + features.n_bars * max(0.3, 0.09 * n_series)
    return 2.6 if features.kind == "image" else 3.3


def _of_bars(features: Features) -> str:
    if features.kind != "table" or features.n_bars == len(features.names):
        return ""
    return f" Shown: the {features.n_bars} largest of {len(features.names):,} columns."


def _means(fitted: FittedModel, features: Features, rows: Rows | None) -> Chart:
    from ..plots import draw_class_means

    counts = fitted.linear.summary.counts
    if rows is not None:
        counts = np.bincount(fitted.codes_of(rows.labels), minlength=len(counts))
    most = _MOST_CLASSES_AS_BARS if features.kind == "table" else _MOST_CLASSES
    codes = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])
    labels = fitted.classes[codes].tolist()
    if rows is None:
        means, deviations = _summarised(fitted, codes)
        source = "after the model's steps" if fitted.steps else "as the model file holds them"
    else:
        by_class = pd.DataFrame(rows.X).groupby(fitted.codes_of(rows.labels))
        means = by_class.mean().loc[codes].to_numpy()
        deviations = by_class.std().loc[codes].fillna(0).to_numpy()
        source = "as they are in the file"
    caption = f"The mean of each class and its standard deviation, {source}."
    if features.kind == "table":
        caption = (
            "The mean of each class and its standard deviation, with each column standardised."
        )
    if len(codes) < np.count_nonzero(counts):
        caption += f" These are the {len(codes)} largest of {np.count_nonzero(counts):,} classes."
    draw = _later(draw_class_means, means, deviations, labels, features)
    ticks = labels if features.kind == "image" else ()
    return Chart(draw, caption + _of_bars(features), _height(features, len(codes)), ticks)


def _summarised(fitted: FittedModel, codes: Integers) -> tuple[Floats, Floats]:
    """Means and deviations from the summary. What its sketches leave out is spread evenly."""
    summary = fitted.linear.summary
    freedoms = np.maximum(summary.freedoms(1), np.finfo(float).tiny)
    deviations = []
    for code in codes:
        squares = np.square(in_user_columns(summary.sketches[code], fitted.steps)).sum(axis=0)
        squares += (squares > 0) * summary.unsketched[code] / max(np.count_nonzero(squares), 1)
        deviations.append(np.sqrt(squares / freedoms[code]))
    return in_user_columns(summary.means[codes], fitted.steps), np.array(deviations)


def _scores(fitted: FittedModel, rows: Rows | None) -> list[Content]:
    from ..plots import draw_scores

    if rows is None:
        return ["A score plot needs rows. “anglewise fit --report” draws one."]
    found = held_out_scores(fitted, rows)
    if found is None:
        return ["There is no score plot, since no row can be held out."]
    labels: Array = rows.labels[np.searchsorted(rows.positions, found.rows)]
    directions = {
        1: "the two directions in which the class varies most",
        2: "the direction between the class means, and that of most spread besides",
    }.get(len(fitted.classes), "the two directions that part the class means most")
    caption = (
        f"Scores of held-out rows, in {directions}. Each row is placed by a model that has not "
        "learnt from it. The model also uses directions that are not shown."
    )
    return [Chart(_later(draw_scores, found.values, labels), caption, 4.0)]


def _loadings(fitted: FittedModel, features: Features) -> Chart:
    from ..plots import draw_loadings

    caption = "Loadings: how the columns change along each of the two scores"
    caption += ", after the model's steps." if fitted.steps else "."
    draw = _later(draw_loadings, score_loadings(fitted), features)
    return Chart(draw, caption + _of_bars(features), _height(features, 2))


def _importance(fitted: FittedModel, features: Features) -> list[Content]:
    from ..plots import draw_importance

    if len(fitted.classes) < 2:
        return []
    shares = importances(fitted.linear.model, fitted.steps)
    first = np.argsort(-shares, kind="stable")[: min(_MOST_NAMED, -(-len(shares) // 4))]
    first = first[shares[first] > 0]
    caption = "Each column's share of what tells the classes from their nearest rivals."
    if first.size:
        caption += f" The largest, with {percent(shares[first].sum())} between them: "
        caption += f"{features.listed(first, _MOST_NAMED)}."
    caption += " That is what the model uses, and need not be a cause."
    draw = _later(draw_importance, shares, features)
    return [Chart(draw, caption + _of_bars(features), _height(features, 1))]


def _selection(fitted: FittedModel, features: Features) -> list[Content]:
    from ..plots import draw_choice, draw_importance

    selector = next((step for step in fitted.steps if isinstance(step, FeatureSelector)), None)
    if selector is None or selector.n_features_in_ != len(features.names):
        return []
    bands = selector.order_.reshape(-1, selector.width)
    word = "column" if selector.width == 1 else "band"
    text = f"The model uses {counted(len(bands), word)}, listed in the order of choice."
    if not len(selector.errors_):
        return [text, Listing([word.capitalize()], [[features.band_name(one)] for one in bands])]
    text += (
        " The choice was repeated in each fold. One that few folds share has stand-ins that do as "
        "well, or is luck. The accuracy above allows for that."
    )
    lines = [
        [features.band_name(band), f"{selector.frequencies_[band].mean():.0%}", percent(error)]
        for band, error in zip(bands, selector.errors_, strict=False)
    ]
    counts = np.arange(1, len(selector.errors_) + 1)
    titles = (f"{word}s", "held-out error")
    curve = _later(draw_choice, counts, {"error": selector.errors_}, len(bands), titles)
    shares = _later(draw_importance, selector.frequencies_, features, "folds that chose it")
    return [
        text,
        Listing([word.capitalize(), "Folds that chose it", "Error so far"], lines, 1, "order_"),
        Chart(
            curve,
            f"Held-out error against the number of {word}s. It is that of the plain linear rule "
            "that selects, so it differs from the model's own.",
        ),
        Chart(
            shares, "How often each column was chosen." + _of_bars(features), _height(features, 1)
        ),
    ]


def _rank_and_steps(fitted: FittedModel) -> list[Content]:
    from ..plots import draw_choice

    settings = fitted.linear.settings
    evidence = settings.evidence
    # The evidence of an ensemble is the weights of its members, and an adaptation chooses anew.
    if evidence is None or fitted.members or fitted.origin is not None:
        return []
    parts = _steps(evidence)
    if len(evidence.ranks) > 1:
        shares = {"error": evidence.rank_errors, "loss": evidence.rank_losses}
        caption = (
            f"Rank {settings.rank} was chosen on held-out rows, at this centring and whitening. "
            "The loss also counts a narrow lead as partly wrong, which is steadier than counting "
            "errors. The lowest loss wins; among equals, the rank that describes the rows best. "
            "Each point is the best of many settings, so trust the accuracy above, and not these."
        )
        draw = _later(draw_choice, evidence.ranks, shares, settings.rank, ("rank", "held-out rows"))
        parts.append(Chart(draw, caption))
    return parts


def _steps(evidence: Evidence) -> list[Content]:
    if not evidence.steps:
        return []
    figures = zip(evidence.steps, evidence.step_errors, evidence.step_losses, strict=True)
    lines = [[name, percent(error), f"{loss:.2%}"] for name, error, loss in figures]
    return [
        "These steps were compared on the same held-out rows, each at its best settings. The "
        "lowest loss wins; among equals, the first. Each figure is the best of many, and so "
        "flatters its step.",
        Listing(["Step", "Error", "Loss"], lines),
    ]


def _detector_rank(fitted: FittedModel, rows: Rows | None) -> list[Content]:
    from ..plots import draw_choice

    found = rows and sensitivity_by_rank(fitted, rows)
    if not isinstance(found, pd.DataFrame):
        return []
    shares = {f"limit from {name}": found[name].to_numpy() for name in found}
    rank = fitted.linear.settings.rank
    caption = (
        "Sensitivity against rank: the share of held-out rows that are accepted. With a limit from "
        "the training rows, as in classical SIMCA, it falls as the rank learns their noise. This "
        "detector takes its limit from held-out rows, which keeps it near "
        f"{short_percent(1 - fitted.false_alarm)} at any rank. So sensitivity cannot choose the "
        "rank. Unless it is given, it is as high as the number of samples allows, up to 12; and "
        "higher only if that describes held-out rows better."
    )
    draw = _later(draw_choice, found.index.to_numpy(), shares, rank, ("rank", "sensitivity"))
    return [Chart(draw, caption, 3.6)]

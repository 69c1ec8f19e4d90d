"""How a sample looks beside the class that it is claimed to be."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Integers
from ...estimators import FittedModel
from ...model import Residuals
from ...naming import Features, Naming
from ...pages import Chart
from ...text import names
from .._residuals import ClassReferences, in_deviations, oddity_in_words, unusual_bands
from .._user_columns import UserColumns, example_of

# So many samples are traced back to their columns, the failures first. Each takes milliseconds.
_MOST_TRACED = 1000
# So many of them keep what a figure needs.
_MOST_DRAWN = 3
# More bars than this cannot be read on a phone.
_MOST_BARS = 10


@dataclass(frozen=True, eq=False)
class Profile:
    """In the user's columns: the mean of a sample's rows, and the class's mean and deviation.

    `unusual` is what the class does not account for, in standard deviations.
    """

    features: Features
    values: Floats
    usual: Floats
    deviations: Floats
    unusual: Floats


@dataclass(frozen=True, eq=False)
class Look:
    """Where the sample differs: the names of the bands, and a sentence."""

    bands: list[str]
    words: str
    profile: Profile | None


def looks_of(
    fitted: FittedModel,
    rows_at: Callable[[Integers], Array],
    samples: Integers,
    claims: Integers,
    passed: Array,
    naming: Naming,
) -> dict[int, Look]:
    """By the sample's number: those of the failures, or of a sample that is alone."""
    chosen = np.flatnonzero(~passed | (len(passed) == 1))[:_MOST_TRACED]
    positions = np.flatnonzero(np.isin(samples, chosen))
    if not positions.size:
        return {}
    try:
        rows = rows_at(positions)
        columns = UserColumns(fitted, example_of(rows, np.arange(len(rows))))
    except (TypeError, ValueError):  # Some steps of a Pipeline cannot be traced back.
        return {}
    features = Features.of(naming, rows.shape[1])
    references = ClassReferences(fitted.reference, columns)
    residuals = Residuals(fitted.reference.class_model)
    looks: dict[int, Look] = {}
    for sample in chosen.tolist():
        code = int(claims[sample])
        stages = [
            stage.mean(axis=0, keepdims=True, dtype=np.float64)
            for stage in columns.stages(rows[samples[positions] == sample])
        ]
        odd, deviations = references.departures(stages, code, features)
        if odd is None or deviations is None:
            ((_, of_model),) = residuals.of(stages[-1], np.array([code]))
            odd = columns.changes(stages, [0], of_model)[0]
            deviations = references.usual_deviations(stages, code)
        unusual = in_deviations(odd, deviations)
        values = stages[0][0]
        usual, spreads = references.usual_band(stages, code)
        # A band is called higher or lower only where the plain difference says the same.
        plain = np.where(unusual * (values - usual) > 0, unusual, 0)
        words = oddity_in_words(plain, features, names(fitted.classes[[code]].tolist()))
        bands = [features.band_name(band) for band in unusual_bands(plain, features)]
        if len(values) > 2 and not np.ptp(values):
            words = f"It is blank: every value is {values[0]:g}."
            bands = []
        profile = None
        if len(looks) < _MOST_DRAWN:
            profile = Profile(features, values, usual, spreads, unusual)
        looks[sample] = Look(bands, words, profile)
    return looks


def profile_chart(profile: Profile, label: str) -> Chart:
    features = profile.features
    if features.kind == "curve":
        caption = (
            f"Above: the sample in blue, over the grey band that holds most of {label}. Below: "
            f"what {label} does not account for, where the band is again the usual one."
        )
        return Chart(lambda ax: _draw_curves(ax, profile), caption, 2.7)
    if features.kind == "image":
        caption = f"Blue is brighter than {label} accounts for, and orange darker."
        return Chart(lambda ax: _draw_images(ax, profile), caption, 1.6)
    shown = np.sort(np.argsort(-abs(profile.unusual), kind="stable")[:_MOST_BARS])
    labels = [features.names[k] for k in shown]
    caption = (
        f"How far values lie from what is usual for {label}. The grey band holds 95% of those."
    )
    if len(shown) < len(features.names):
        caption += f" Shown: the {len(shown)} that lie farthest."
    unusual = profile.unusual[shown]
    return Chart(
        lambda ax: _draw_bars(ax, unusual, labels), caption, 0.7 + 0.2 * len(shown), labels
    )


def _draw_curves(ax: Any, profile: Profile) -> None:
    from ...plots import draw_band, draw_curve, panels

    features = profile.features
    top, bottom = panels(ax, 2, 1, sharex=True, height_ratios=[3, 2])
    draw_band(top, features.axis, profile.deviations, profile.usual)
    draw_curve(top, features.axis, profile.values)
    draw_band(bottom, features.axis, np.ones(len(features.axis)))
    draw_curve(bottom, features.axis, profile.unusual)
    top.set_ylabel(features.quantity, fontsize="small", parse_math=False)
    bottom.set_ylabel("standard\ndeviations", fontsize="small")
    bottom.set_xlabel(features.axis_name, fontsize="small", parse_math=False)
    bottom.figure.align_ylabels()


def _draw_images(ax: Any, profile: Profile) -> None:
    from ...plots import draw_image, panels

    size = profile.features.image_size
    left, middle, right = panels(ax, 1, 3)
    draw_image(left, profile.values, size, "sample", profile.values)
    draw_image(middle, profile.usual, size, "class mean", profile.values)
    draw_image(right, profile.unusual, size, "in deviations")


def _draw_bars(ax: Any, unusual: Floats, labels: list[str]) -> None:
    from ...plots import USUAL_BAND, draw_bars

    ax.axvspan(-USUAL_BAND, USUAL_BAND, color="0.85", linewidth=0)
    draw_bars(ax, unusual, labels, "standard deviations")

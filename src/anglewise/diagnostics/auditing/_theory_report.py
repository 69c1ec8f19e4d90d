"""What an audit's report says by the theory: the pairs at risk, and what noise does."""

from typing import Any

import numpy as np

from ...arrays import Floats, Integers
from ...pages import (
    MOST_MAPPED_CLASSES,
    Chart,
    Content,
    Listing,
    Section,
    angle_span,
    map_height,
    span,
)
from ...text import percent
from .._rates import Rate
from ._record import Audit
from ._risk import Explanation

# If noise moves the error by less than this share, its curve is a flat line and is not drawn.
_LEAST_NOISE_EFFECT = 0.1
# Angles that all lie within this many degrees make a flat map. That includes subspaces so large
# that any two intersect, whose smallest angles are all zero.
_LEAST_ANGLE_RANGE = 5
# Two classes make one pair, whose angles the table gives already.
_LEAST_CLASSES = 3


def pairs_section(audit: Audit) -> Section:
    header = ["True class", "Rival", "Modelled risk", "Cautious estimate", "Seen", "Angles"]
    certificates = any(pair.certified is not None for pair in audit.pairs)
    if certificates:
        header.append("Theorem 2")
    rows = []
    for pair in audit.pairs:
        risks = percent(pair.modelled_error), percent(pair.bound)
        row = [pair.true, pair.rival, *risks, pair.observed, angle_span(pair.angles)]
        if certificates:
            row.append("applies" if pair.certified else "does not apply")
        rows.append(row)
    parts: list[Content] = [
        "How likely a row of one class is to look more like its rival, according to a model "
        "fitted to these rows. Trust the order more than the figures: real rows may fare worse "
        "than even the cautious estimate, which is from Theorem 1 of Sokolić et al. “Seen” counts "
        "real mistakes. Small angles mean similar classes.",
        Listing(header, rows, 2),
    ]
    if certificates:
        parts.append(
            "Where Theorem 2 applies, the pair's modelled error would vanish without noise. Where "
            "it does not apply, that could not be shown; the pair need not fail."
        )
    parts += _angle_parts(audit)
    return Section("Pairs at risk", parts, "modelled")


def noise_section(audit: Audit, observed: Rate, found: Explanation) -> Section:
    modelled = span(found.modelled.lower, found.modelled.upper)
    n_pairs = sum(bool(one.observed) for one in audit.per_class) * (len(audit.classes) - 1)
    scope = f" in the {found.n_pairs} riskiest pairs" if found.n_pairs < n_pairs else ""
    opening = f"These figures are the model's, not measurements. It puts the error{scope} at "
    if is_of_an_ensemble(audit):
        text = (
            f"Member 1 on its own has a modelled error{scope} of {modelled}. The theory does not "
        )
        return Section(
            "The effect of noise", [text + "cover the mean of several models."], "modelled"
        )
    if found.is_negligible:
        text = (
            opening
            + f"{modelled}, too little to explain. Any real errors are rows unlike the rest."
        )
        return Section("The effect of noise", [text], "modelled")
    cleaner = "Cleaner measurements would not cure that."
    if found.cleaner_helps:
        cleaner = "Cleaner measurements would help: a tenth of the noise variance would halve that."
    parts: list[Content] = [f"{opening}{modelled}. {cleaner}"]
    if np.ptp(found.upper) > _LEAST_NOISE_EFFECT * found.upper.max():
        caption = (
            "The modelled error if all that the model treats as noise were stronger or weaker."
        )
        parts.append(Chart(lambda ax: _draw_noise(ax, found, observed), caption))
    return Section("The effect of noise", parts, "modelled")


def is_of_an_ensemble(audit: Audit) -> bool:
    return bool(audit._method and audit._method.members)


def _draw_noise(ax: Any, found: Explanation, observed: Rate) -> None:
    from ...plots import COLOURS

    factors = found.noise_factors
    lower = 100 * found.lower
    upper = 100 * found.upper
    ax.semilogx(factors, upper, "--", color=COLOURS[0], label="modelled error")
    ax.fill_between(factors, lower, upper, color=COLOURS[0], alpha=0.2, linewidth=0)
    reach = 100 * np.array([[observed.value - observed.low], [observed.high - observed.value]])
    ax.errorbar(1, 100 * observed.value, reach, fmt="o", color=COLOURS[1], label="measured error")
    ax.set_xticks(factors, ["now" if f == 1 else f"× {f:g}" for f in factors])
    ax.set(
        xlabel="noise variance, as a multiple of today's",
        ylabel="error, in per cent",
        ylim=(0, None),
    )
    ax.invert_xaxis()
    ax.minorticks_off()
    ax.legend(fontsize="small")


def _angle_parts(audit: Audit) -> list[Chart]:
    assert audit.confusions is not None
    assert audit.pair_risk is not None
    codes, ranks, angles = audit._mapped
    counts = audit.confusions
    involvement = (
        counts[codes].sum(axis=1) + counts[:, codes].sum(axis=0) - 2 * counts[codes, codes]
    )
    order = np.lexsort((-audit.pair_risk[codes].max(axis=1), -involvement))
    kept = np.sort(order[ranks[order] > 0][:MOST_MAPPED_CLASSES])
    if len(kept) < _LEAST_CLASSES:
        return []
    shown = angles[np.ix_(kept, kept)]
    labels = audit.classes[codes[kept]].tolist()
    if np.ptp(np.degrees(shown[np.triu_indices(len(kept), 1)])) < _LEAST_ANGLE_RANGE:
        return []
    caption = (
        "A class's subspace is the set of ways in which its rows usually vary. Each cell is the "
        "smallest angle between two subspaces, in degrees: dark pairs vary most alike."
    )
    if len(kept) < len(audit.classes):
        caption += f" Shown: the {len(kept)} classes most at risk"
        caption += "." if ranks.all() else ", of those that have a subspace."
    return [
        Chart(
            lambda ax: _draw_angles(ax, shown, ranks[kept], labels),
            caption,
            map_height(kept),
            labels,
        )
    ]


def _draw_angles(ax: Any, angles: Floats, ranks: Integers, labels: list[Any]) -> None:
    from ...plots import draw_angles

    draw_angles(ax, angles, ranks, labels)

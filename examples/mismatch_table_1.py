"""Table I and Figs. 2 and 3 of Sokolić et al.: four mismatched classifiers in the plane."""

import numpy as np
from _checks import claim
from _figures import panels, save

import anglewise as aw
from anglewise import theory


def line(angle):
    return [[np.cos(angle)], [np.sin(angle)]]


e1, e2, plane = [[1], [0]], [[0], [1]], np.eye(2)
# The true subspaces, the assumed ones, and whether the paper finds an error floor.
CASES = {
    "(a)": ([e1, e2], [plane, e2], False),
    "(b)": ([plane, e2], [e1, e2], True),
    "(c)": ([line(np.pi / 4), e2], [line(np.pi / 4), line(5 * np.pi / 6)], True),
    "(d)": ([line(np.pi / 4), e2], [line(np.pi / 4), line(4 * np.pi / 6)], False),
}
noises = np.logspace(1, -6, 29)


def both(case, noise):
    return [aw.SubspaceModel.from_factors(side, noise, classes=[1, 2]) for side in case[:2]]


def authors_divergence_curve(true, assumed):
    """What Fig. 3 plots: the matched error plus the mean divergence. It is not a proven bound."""
    divergence = theory.divergence_bound(true, assumed).divergences.mean()
    return min(theory.exact_error(true, true).upper + divergence, 1)


regions, region_axes = panels(1, 4)
curves, curve_axes = panels(1, 4, (3.4, 3.6))
for (name, case), left, right in zip(CASES.items(), region_axes, curve_axes, strict=True):
    true, assumed = both(case, 1e-3)
    conditions = theory.floor_conditions(true, assumed)
    failing = [(i + 1, j + 1) for (i, j), pair in conditions.pairs.items() if not pair.certified]
    print(
        f"{name} paper: {'a floor' if case[2] else 'no floor'}. "
        f"Here: floor {theory.error_floor(true, assumed).upper:.2f}; "
        f"pairs not certified: {failing or 'none'}."
    )
    has_floor = theory.error_floor(true, assumed).upper > 1e-9
    claim(f"the floor and the conditions of {name}", has_floor == bool(failing) == case[2])
    aw.plots.decision_regions(assumed, true, ax=left).set_title(name)
    aw.plots.error_against_noise(true, assumed, noises, ax=right).set_title(name)
    divergences = [authors_divergence_curve(*both(case, noise)) for noise in noises]
    right.plot(noises, divergences, ":", color="black", label="divergence curve")
    right.legend(fontsize="small", loc="lower left")
save(regions, "mismatch_fig_2")
save(curves, "mismatch_fig_3")

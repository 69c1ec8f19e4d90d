"""Which labels are probably wrong, from out-of-fold scores.

A label is taken to be right, or with some rate to be one of the other classes at random. That rate
and the temperature are those under which the given labels are likeliest.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp

from ..._arrays import Floats
from ...fitting import Measured, fixed_random_keys, lowest, tuning

# The search for the rate of wrong labels starts here, and keeps within these bounds.
_FIRST_RATE, _RATE_BOUNDS = 0.02, (1e-4, 0.4)
# The temperature keeps within these multiples of the median lead of a row's best class.
_TEMPERATURE_BOUNDS = (1e-3, 1e2)


def wrong_label_probabilities(found: Measured, n_classes: int) -> Floats:
    """For each row; NaN where its label is not a class that its fold has learnt."""
    judged = np.isfinite(found.true_gaps)
    probabilities = np.full(len(judged), np.nan)
    second = found.gaps[judged, 1:2]
    if not (leads := -second[np.isfinite(second) & (second < 0)]).size:
        return np.where(judged, 0.0, np.nan)
    unit = np.median(leads)
    gaps, true_gaps = found.gaps[judged] / unit, found.true_gaps[judged] / unit
    some = lowest(fixed_random_keys(len(gaps)), tuning.SAMPLE_ROWS)

    def accounts(parameters: Floats, gaps: Floats, true_gaps: Floats) -> tuple[Floats, Floats]:
        """The chance of each label as the right one, and as a wrong one."""
        temperature, rate = np.exp(parameters[0]), expit(parameters[1])
        own = np.exp(true_gaps / temperature - logsumexp(gaps / temperature, axis=1))
        return (1 - rate) * own, rate * (1 - own) / (n_classes - 1)

    def loss(parameters: Floats, fitted: tuple[Floats, Floats]) -> float:
        # One wrong label is assumed beforehand, or a lone one would pass for a high temperature.
        chances = np.append(np.add(*accounts(parameters, *fitted)), expit(parameters[1]))
        return float(-np.log(chances).mean())

    start, bounds = [np.log(0.2), logit(_FIRST_RATE)], np.log(_TEMPERATURE_BOUNDS)
    best = minimize(
        loss, start, ((gaps[some], true_gaps[some]),), bounds=[bounds, logit(_RATE_BOUNDS)]
    )
    right, wrong = accounts(best.x, gaps, true_gaps)
    probabilities[judged] = wrong / (right + wrong)
    return probabilities

"""Example 1 of Sokolić et al.: how far may two subspaces turn before an error floor appears?"""

import numpy as np
from _checks import claim
from _figures import panels, save

from anglewise import SubspaceModel, theory


def lines(*angles):
    return SubspaceModel.from_factors([[[np.cos(a)], [np.sin(a)]] for a in angles], 0.01)


# The assumed lines are turned in the same direction, the one that hurts the second class.
apart, turns = np.arange(10, 91, 10), np.arange(0.25, 50, 0.5)
certified, clear = np.zeros((2, len(apart), len(turns)), dtype=bool)
for row, angle in enumerate(np.radians(apart)):
    for column, turn in enumerate(np.radians(turns)):
        true, assumed = lines(0, angle), lines(turn, angle + turn)
        certified[row, column] = theory.rotation_test(true, assumed).certified
        clear[row, column] = theory.error_floor(true, assumed).upper == 0

print("Paper: 1 − δ > ε₁ + ε₂ rules out a floor, so wider angles tolerate more.")
print(f"Here: {certified.sum()} cases pass the test, {(certified & ~clear).sum()} with a floor.")
figure, ax = panels(1, 1, (4.6, 3.4))
ax.plot(apart, (clear * turns).max(axis=1), "o-", label="no floor in fact")
ax.plot(apart, (certified * turns).max(axis=1), "s--", label="certified by (33)")
ax.set(xlabel="angle between the classes, in degrees", ylabel="largest turn, in degrees")
ax.legend()
save(figure, "mismatch_example_1")
claim(
    "no case that passes the test has a floor", certified.any() and not (certified & ~clear).any()
)
claim("wider angles tolerate more", (np.diff(certified.sum(axis=1)) >= 0).all())

"""The nearest-subspace rule in Huang et al.: the sweep over the angle, and cases 3 and 4."""

import numpy as np
from _checks import claim
from _figures import panels, save

from anglewise import SubspaceModel, theory

rng, N = np.random.default_rng(0), 50_000
first = np.eye(6, 2)


def errors(angles, signals, noise):
    """The simulated error, the poster's expression and the rigorous bound."""
    second = first * np.cos(angles) + np.eye(6)[:, 4:] * np.sin(angles)
    model = SubspaceModel([first, second], [1, 1], noise)
    X = signals @ first.T + rng.normal(scale=np.sqrt(noise), size=(N, 6))
    # The two classes mirror each other, so one of them gives the error.
    simulated = np.mean(np.square(X @ first).sum(axis=1) < np.square(X @ second).sum(axis=1))
    found = theory.nearest_subspace_bound(model, [signals, signals])
    return simulated, found.approximation, found.total


def draw(ax, across, results, colour, name=""):
    labels = ["simulated", "poster's E", "rigorous bound"]
    for values, style, label in zip(results.T, ["o", "-", "--"], labels, strict=True):
        ax.semilogy(across, values, style, color=colour, markersize=4, label=name + label)
    ax.legend(fontsize="x-small")


figure, (left, right) = panels(1, 2, (4.2, 3.4))
signals, degrees = rng.normal(size=(N, 2)), np.arange(10, 91, 10)
sweep = np.array([errors(np.radians([angle, angle]), signals, 0.01) for angle in degrees])
print("Poster: wider angles lower the error.")
print(f"Here: from {sweep[0, 0]:.3f} at 10° to {sweep[-1, 0]:.3f} at 90°.")
claim("the error falls from 10° to 70°, where it levels off", (np.diff(sweep[:7, 0]) < 0).all())
draw(left, degrees, sweep, "C0")
left.set(xlabel="both principal angles, in degrees", ylabel="error probability")

print("Poster: more energy along the wider angle (case 3) lowers the error.")
circle = abs(signals) / np.linalg.norm(signals, axis=1, keepdims=True)
noises, simulated = np.geomspace(0.3, 0.01, 7), {}
for name, order, colour in [("case 3", 1, "C0"), ("case 4", -1, "C1")]:
    ordered = np.sort(circle, axis=1)[:, ::order]
    results = np.array([errors(np.radians([30, 60]), ordered, noise) for noise in noises])
    print(f"Here, {name} at σ² = {noises[3]:.3f}: {results[3, 0]:.3f}")
    simulated[name] = results[:, 0]
    draw(right, noises, results, colour, f"{name}, ")
right.set(xscale="log", xlabel="noise variance", xlim=(0.35, 0.009))
save(figure, "poster_cases_3_4")
claim("case 3 errs less at every noise", (simulated["case 3"] < simulated["case 4"]).all())

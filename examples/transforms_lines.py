"""Three lines in space before and after TRAIT and LRT, and the mismatch that they tolerate."""

import numpy as np
from _checks import check, claim
from _figures import panels, save

import anglewise as aw
from anglewise import theory

rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], 100)
directions = np.array([[1, 0, 0], [1, 0.35, 0], [1, 0.1, 0.35]])
X, few = (
    directions[y] * rng.normal(size=(300, 1)) + 0.01 * rng.normal(size=(300, 3)) for _ in "ab"
)
classifier = aw.NearestSubspaceClassifier(1)

print("Both papers: a transform that opens the angles makes the classifier tolerate mismatch.")
figure, axes = panels(1, 3, subplot_kw={"projection": "3d"})
for ax, name, transform in zip(
    axes, ["original", "TRAIT", "LRT"], [None, aw.TRAIT(ridge=0), aw.LRT()], strict=True
):
    matrix = np.eye(3) if transform is None else transform.fit(X, y).components_
    true = classifier.fit(X @ matrix.T, y).model_
    assumed = classifier.fit(few[::20] @ matrix.T, y[::20]).model_  # Five labels a class.
    smallest = min(
        aw.geometry.principal_angles(true.bases[k], true.bases[k - 1])[0] for k in range(3)
    )
    margin = min(pair.margin for pair in theory.floor_conditions(true, assumed).pairs.values())
    example = theory.rotation_test(true, assumed)
    print(
        f"{name:8}: smallest angle {np.degrees(smallest):.0f}°; margin of (17) {margin:.2f}; "
        f"tolerated rotation {example.tolerated[np.triu_indices(3, 1)].min():.2f}, "
        f"needed {np.sort(example.rotations)[-2:].sum():.2f}"
    )
    if transform is not None:
        check(f"right angles after {name}", np.degrees(smallest), 90, 5)
        claim(f"{name} leaves room for the mismatch of five labels", example.certified)
    points = X @ matrix.T / abs(X @ matrix.T).max()
    for label, marker in enumerate("os^"):
        ax.scatter(*points[y == label].T, s=5, marker=marker)
    ax.set(title=name, xlim=(-1, 1), ylim=(-1, 1), zlim=(-1, 1), xticks=[], yticks=[], zticks=[])
save(figure, "transforms_lines")

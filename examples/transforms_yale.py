"""TRAIT and LRT on Yale B: accuracy against components, the faces, and structure within a class."""

import numpy as np
from _checks import claim
from _faces import accuracy, split
from _figures import QUICK, panels, save
from public_data import data_file
from scipy.spatial.distance import pdist

import anglewise as aw

data = aw.read(data_file("faces/YaleB_32x32.mat"))
chosen = data.y <= (4 if QUICK else 38)
X, y = data.X[chosen].astype(float), data.y[chosen]
train = split(y, 20, seed=0)
counts = [20, 80] if QUICK else [50, 100, 200, 400, 760]
KINDS = {
    "principal components": lambda m: aw.TRAIT(m, ridge=np.inf),
    "TRAIT": aw.TRAIT,
    "LRT": aw.LRT,
}

print(
    "Poster: TRAIT is the most accurate, and keeps the structure inside a class; LRT flattens it."
)
curves, ax = panels(1, 1, (4.6, 3.4))
faces, rows = panels(3, 8, (1.1, 1.2), subplot_kw={"xticks": [], "yticks": []})
best, structure = {}, {}
shown = np.flatnonzero(~train & (y == 1))[:32:4]
for (name, kind), marker, row in zip(KINDS.items(), "os^", rows, strict=True):
    transforms = [kind(count) for count in counts]
    right = [accuracy(transform, X, y, train, ~train) for transform in transforms]
    ax.semilogx(counts, right, marker=marker, label=name)

    A = transforms[-1].components_
    held = [X[~train & (y == label)] for label in np.unique(y)]
    kept = np.mean([np.corrcoef(pdist(part), pdist(part @ A.T))[0, 1] for part in held])
    print(f"{name}: {np.round(right, 1)}% right; distances within a class correlate by {kept:.2f}")
    best[name], structure[name] = right[-1], kept
    # A map is fixed only up to a rotation. The symmetric one, √(AᵀA), gives images again.
    _, gains, directions = np.linalg.svd(A, full_matrices=False)
    images = X[shown] if row[0] is rows[0, 0] else X[shown] @ directions.T * gains @ directions
    for cell, image in zip(row, images, strict=True):
        cell.imshow(image.reshape(32, 32).T, cmap="gray")
    row[0].set_ylabel("original" if row[0] is rows[0, 0] else name)
ax.set(xlabel="components", ylabel="per cent right")
ax.set_xticks(counts, map(str, counts))
ax.minorticks_off()
ax.legend()
save(curves, "transforms_yale_accuracy")
save(faces, "transforms_yale_faces")
claim("TRAIT keeps more of the structure than LRT", structure["TRAIT"] > structure["LRT"])
if not QUICK:
    claim("TRAIT is the most accurate", max(best, key=best.get) == "TRAIT")

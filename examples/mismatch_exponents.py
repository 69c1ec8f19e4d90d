"""Fig. 4 of Sokolić et al.: the more of each subspace is known, the faster the error falls."""

import numpy as np
from _checks import check
from _figures import panels, save

from anglewise import SubspaceModel, theory

axes, noises = np.eye(6), np.logspace(1, -6, 29)


def model(rank, noise):
    return SubspaceModel.from_factors([axes[:, :rank], axes[:, 3 : 3 + rank]], noise)


figure, ax = panels(1, 1, (4.6, 3.4))
for rank, published, style in [(1, 0.5, "-"), (2, 1.0, "--"), (3, 1.5, ":")]:
    errors = [theory.exact_error(model(3, noise), model(rank, noise)).upper for noise in noises]
    slope = np.log(errors[-2] / errors[-1]) / np.log(noises[-2] / noises[-1])
    exponent = theory.floor_conditions(model(3, 1.0), model(rank, 1.0)).bound_exponent
    print(
        f"Rank {rank}: paper d = {published}. Here d = {exponent}; slope of the error {slope:.3f}."
    )
    check(f"the exponent and the slope at rank {rank}", [exponent, slope], published, 0.01)
    ax.loglog(noises, errors, style, label=f"assumed rank {rank}")
ax.set(xlabel="noise variance", ylabel="exact error", xlim=(10, 1e-6))
ax.legend()
save(figure, "mismatch_fig_4")

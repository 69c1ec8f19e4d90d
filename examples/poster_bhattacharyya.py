"""Cases 1 and 2 of Huang et al.: equal sums of squared cosines, different errors."""

import numpy as np
from _checks import check
from _figures import panels, save

from anglewise import SubspaceModel, theory

first = np.eye(4, 2)
SECOND = {
    "case 1: 0° and 90°": np.eye(4)[:, [0, 2]],
    "case 2: 45° and 45°": np.array([[1, 0], [0, 1], [0, 1], [-1, 0]]) / np.sqrt(2),
}
# (d − r)/2 for subspaces of dimension d = 2, which share r = 1 directions or none.
EXPONENTS = dict(zip(SECOND, [0.5, 1.0], strict=True))
CURVES = {
    "Bhattacharyya": (theory.bhattacharyya_bound, "-"),
    "high SNR": (theory.high_snr_bound, "--"),
    "moderate SNR": (theory.moderate_snr_bound, "-."),
    "low SNR": (theory.low_snr_bound, ":"),
}
noises, at_low_snr = np.logspace(1.5, -4, 56), []

print("Poster: at high SNR the error falls as (σ²)^((d − r)/2); at low SNR only Σcos²θ counts.")
figure, axes = panels(2, 2, (4.2, 3.0), sharey="row")
for (name, second), (whole, close_up) in zip(SECOND.items(), axes.T, strict=True):
    models = [SubspaceModel([first, second], [1, 1], noise) for noise in noises]
    errors = [theory.exact_error(model, model).upper for model in models]
    slope = np.log(errors[-2] / errors[-1]) / np.log(noises[-2] / noises[-1])
    print(
        f"{name}: exponent {theory.high_snr_bound(models[-1]).constants['exponent']}, "
        f"slope of the error {slope:.2f}; "
        f"low-SNR bound at σ² = {noises[0]:.0f}: {theory.low_snr_bound(models[0]).total:.6f}"
    )
    check(f"the slope in {name}", slope, EXPONENTS[name], 0.02)
    at_low_snr.append(theory.low_snr_bound(models[0]).total)
    for ax in (whole, close_up):
        ax.plot(noises, errors, "k", label="exact error")
        for label, (bound, style) in CURVES.items():
            ax.plot(noises, [min(bound(model).total, 9) for model in models], style, label=label)
    whole.set(title=name, xscale="log", yscale="log", xlim=(30, 1e-4), ylim=(3e-5, 1))
    close_up.set(xscale="log", xlabel="noise variance", xlim=(30, 0.1), ylim=(0.3, 0.55))
axes[0, 0].legend(fontsize="small")
figure.supylabel("error probability", fontsize="medium")
save(figure, "poster_cases_1_2")
check("no difference between the low-SNR bounds", np.ptp(at_low_snr), 0, 1e-9)

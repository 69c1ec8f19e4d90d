"""The transformers that the argument `preprocessing` offers to choose from."""

from collections.abc import Sequence
from typing import Any, Literal

from sklearn.pipeline import make_pipeline

from ._preprocessing import StandardNormalVariate
from ._savitzky_golay import SavitzkyGolay
from ._scatter_correction import MultiplicativeScatterCorrection

GivenPreprocessing = Literal["spectra"] | Sequence[Any] | None

# Windows and derivatives. A narrow window keeps sharp peaks and a wide one removes more noise, of
# which a second derivative has more.
_FILTERS = ((5, 1), (21, 1), (15, 2))
_WINDOW_BEFORE_SNV = 11


def step_choices(preprocessing: Any, n_features: int) -> list[Any]:
    if preprocessing is None:
        return []
    if isinstance(preprocessing, str) and preprocessing == "spectra":
        return _for_spectra(n_features)
    if isinstance(preprocessing, list | tuple) and all(map(_is_transformer, preprocessing)):
        return list(preprocessing)
    raise ValueError(
        'preprocessing must be None, "spectra" or a list of transformers to choose from, such as '
        f"[StandardNormalVariate()], not {preprocessing!r}."
    )


def _is_transformer(step: Any) -> bool:
    return hasattr(step, "fit") and hasattr(step, "transform") and not isinstance(step, type)


def _for_spectra(n_features: int) -> list[Any]:
    """Without the filters whose window is wider than a row."""
    steps = [StandardNormalVariate(), MultiplicativeScatterCorrection()]
    steps += [SavitzkyGolay(size, 2, degree) for size, degree in _FILTERS if size <= n_features]
    if n_features >= _WINDOW_BEFORE_SNV:
        slopes = SavitzkyGolay(_WINDOW_BEFORE_SNV, 2, 1)
        steps.append(make_pipeline(slopes, StandardNormalVariate()))
    return steps

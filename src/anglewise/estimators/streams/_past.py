"""A finished fit as the start of another. Its rows are gone, so its choices stand."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._arrays import Array, Integers
from ...model._evidence import Evidence
from ...model._labels import class_codes
from ...model._whitener import Whitener
from ..learning._fitting import Settings
from ..learning._out_of_fold import CrossValidation
from ..learning._state import Fit


@dataclass(frozen=True, eq=False)
class Past:
    """As in `Fit`, with codes for `classes`. Dropped classes are only missing from `evidence`.

    `spread` is the temperature times the noise variance.
    """

    classes: Array
    evidence: Evidence | None
    settings: Settings
    transformer: Any
    group_counts: Integers
    validation: CrossValidation | None
    reference: CrossValidation | None
    spread: float
    whitener: Whitener | None

    @classmethod
    def of(cls, fit: Fit) -> Self:
        return cls(
            fit.model.classes,
            fit.evidence,
            fit.settings,
            fit.transformer,
            fit.group_counts,
            fit.validation,
            fit.reference,
            fit.temperature * fit.model.noise_variance,
            fit.model.whitener,
        )

    @property
    def n_rows(self) -> int:
        return 0 if self.evidence is None else int(self.evidence.summaries.counts.sum())

    def without(self, dropped: Array) -> Self:
        return replace(self, evidence=self.evidence and self.evidence.without(dropped))

    def with_text_labels(self) -> Self:
        """The same, with labels that are numbers written out, so that words can join them."""

        def written(labels: Array) -> Array:
            return labels.astype(str).astype(object)

        evidence = self.evidence and replace(self.evidence, classes=written(self.evidence.classes))
        return replace(self, classes=written(self.classes), evidence=evidence)

    def codes_in(self, classes: Array) -> Integers:
        """The position of each class among these; -1 if it was dropped, even if it came back."""
        kept = self.classes[:0] if self.evidence is None else self.evidence.classes
        codes = class_codes(self.classes, classes, len(self.classes))
        return np.where(class_codes(self.classes, kept, len(self.classes)) < 0, -1, codes)

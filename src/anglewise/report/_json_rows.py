"""The parts of the JSON that name rows and columns. A figure that is not finite is null."""

from typing import Any

import numpy as np

from .._arrays import Floats, Integers
from ..diagnostics import Audit, ColumnChanges, ListedRows, Naming, RowExplanations, Screening
from ._columns import features_of
from ._explanations import ExplainedRow
from ._places import Features, row_tree

Tree = dict[str, Any]

# Each class lists so many of its changed columns. A thousand classes could list a million.
_MOST_IN_A_CLASS = 100


def audit_rows(audit: Audit) -> Tree:
    found = audit.columns
    tree: Tree = {
        "misclassified": _listed(audit.mistakes, audit._naming),
        "strangers": _listed(audit.strangers, audit._naming),
        "changed_features": None,
        "changed_features_by_class": None,
        "changed_features_caveat": found.caveat,
    }
    if found.overall is not None:
        features = features_of(audit)
        tree["changed_features"] = _changes(found.overall, features, None)
        tree["changed_features_by_class"] = [
            {
                "label": one.label,
                "n_features": len(one.features),
                "features": _changes(one, features, _MOST_IN_A_CLASS),
            }
            for one in found.by_class
        ]
    return tree


def screening_tree(found: Screening) -> Tree:
    features = Features.of(found._naming, found._n_features)
    labels = np.array([*found._classes.tolist(), None], dtype=object)

    def rows(positions: Integers, **columns: list[Any]) -> list[Tree]:
        return _rows(
            found._naming, positions, label=labels[found._codes[positions]].tolist(), **columns
        )

    return {
        "n_rows": found.n_rows,
        "outliers": rows(found.outliers, deviations=_numbers(found.outlier_deviations)),
        "suspect_labels": rows(
            found.suspect_labels,
            better_label=found.better_labels.tolist(),
            probability=_numbers(found.suspect_probabilities),
        ),
        "duplicates": [
            {"rows": rows(one.rows), "exact": one.exact, "labels_differ": one.labels_differ}
            for one in found.duplicates
        ],
        "replicate_run": found.replicate_run,
        "dead_features": [_feature(features, k) for k in found.dead_features],
        "giveaway_features": [_feature(features, k) for k in found.giveaway_features],
        "lone_classes": found.lone_classes,
        "accuracy": found.accuracy,
        "chance_accuracy": found.chance_accuracy,
    }


def explanations_tree(found: RowExplanations) -> Tree:
    def tree(row: ExplainedRow) -> Tree:
        figures = {
            name: _numbers(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(row).items()
        }
        return row_tree(found._naming, row.position) | figures

    features = Features.of(found._naming, found.residuals.shape[1])
    return {
        "features": features.names,
        "rows": list(map(tree, ExplainedRow.all_of(found, features))),
    }


def _numbers(values: Floats) -> list[float | None]:
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def _feature(features: Features, position: int) -> Tree:
    return {"position": position, "name": features.names[position]}


def _rows(naming: Naming, positions: Integers, **columns: list[Any]) -> list[Tree]:
    lines = zip(positions.tolist(), *columns.values(), strict=True)
    return [row_tree(naming, k) | dict(zip(columns, cells, strict=True)) for k, *cells in lines]


def _listed(found: ListedRows | None, naming: Naming) -> list[Tree] | None:
    if found is None:
        return None
    return _rows(
        naming,
        found.positions,
        label=[None] * len(found.positions) if found.labels is None else found.labels.tolist(),
        predicted=found.predicted.tolist(),
        probability=_numbers(found.probabilities),
        p_value=_numbers(found.p_values),
        rejected=found.rejected.tolist(),
    )


def _changes(found: ColumnChanges, features: Features, most: int | None) -> list[Tree]:
    figures = (_numbers(one[:most]) for one in (found.changes, found.relative, found.deviations))
    keys = "kind", "change", "relative", "deviations"
    return [
        _feature(features, position) | dict(zip(keys, cells, strict=True))
        for position, *cells in zip(
            found.features[:most], found.kinds[:most], *figures, strict=True
        )
    ]

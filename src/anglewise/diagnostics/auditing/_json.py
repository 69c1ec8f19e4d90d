"""An audit as JSON. The keys are a promise to scripts; docs/commands.md lists them."""

from dataclasses import asdict

import numpy as np

from ...naming import Features, Naming
from ...pages import Json, feature_json, finite_or_null, members_json, rows_json
from ._changed_columns import ColumnChanges
from ._column_report import features_of
from ._field import ListedRows
from ._record import Audit
from ._sections import repair_commands

# Each class lists so many of its changed columns. A thousand classes could list a million.
_MOST_IN_A_CLASS = 100


def audit_json(audit: Audit) -> Json:
    rest = {"next_commands": repair_commands(audit) or [], "members": members_json(audit._method)}
    return _figures(audit) | _rows_and_columns(audit) | rest


def _figures(audit: Audit) -> Json:
    tree: Json = {
        "n_rows": audit.n_rows,
        "n_groups": audit.n_groups,
        "n_modelled": audit.n_modelled,
        "observed_error": audit.observed_error,
        "observed": audit.observed,
        "cross_validated": audit.cross_validated,
        "adapted": audit._origin,
        "outcome": audit.outcome,
        "drift_p_value": audit.drift_p_value,
        "drift": None,
        "seen": audit.seen,
        "on_new_rows": audit.on_new_rows,
        "sensitivity": audit.sensitivity,
        "specificity": audit.specificity,
        "rejection_curve": audit.rejection_curve,
        "lost_classes": audit.lost_classes,
        "labels": audit.per_label,
    }
    drift = audit.drift
    if drift is not None:
        tree["drift"] = asdict(drift) | {
            "alarm": drift.alarm,
            "proportions_changed": drift.proportions_changed,
            "file_rows_to_label": audit._places_to_label,
        }
    if audit.confusions is None or audit.explanation is None:
        return tree
    labels = audit.classes.tolist()
    found = audit.explanation
    errors = {"modelled": found.modelled, "matched": found.matched, "floor": found.floor}
    return tree | {
        "classes": audit.per_class,
        "confusions": [
            {"true": labels[i], "predicted": labels[j], "rows": audit.confusions[i, j]}
            for i, j in np.argwhere(audit.confusions)
        ],
        "unknown_labels": [{"label": k, "rows": n} for k, n in audit.unknown_labels.items()],
        "pairs": audit.pairs,
        "model": {name: {"lower": e.lower, "upper": e.upper} for name, e in errors.items()}
        | {
            "n_pairs": found.n_pairs,
            "mismatch_share": found.mismatch_share,
            "mismatch_low": found.mismatch_low,
            "mismatch_high": found.mismatch_high,
            "labels_help": found.labels_help,
            "cleaner_helps": found.cleaner_helps,
            "noise": {"factors": found.noise_factors, "lower": found.lower, "upper": found.upper},
        },
        "relabel": audit.relabel,
    }


def _rows_and_columns(audit: Audit) -> Json:
    found = audit.columns
    tree: Json = {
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


def _listed(found: ListedRows | None, naming: Naming) -> list[Json] | None:
    if found is None:
        return None
    return rows_json(
        naming,
        found.positions,
        label=[None] * len(found.positions) if found.labels is None else found.labels.tolist(),
        predicted=found.predicted.tolist(),
        probability=finite_or_null(found.probabilities),
        p_value=finite_or_null(found.p_values),
        rejected=found.rejected.tolist(),
    )


def _changes(found: ColumnChanges, features: Features, most: int | None) -> list[Json]:
    figures = (
        finite_or_null(one[:most]) for one in (found.changes, found.relative, found.deviations)
    )
    keys = "kind", "change", "relative", "deviations"
    return [
        feature_json(features, position) | dict(zip(keys, cells, strict=True))
        for position, *cells in zip(
            found.features[:most], found.kinds[:most], *figures, strict=True
        )
    ]

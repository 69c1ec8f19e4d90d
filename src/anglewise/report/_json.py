"""Records as JSON. The keys are a promise to scripts; docs/commands.md lists them."""

import json
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np

from ..diagnostics import HORIZON, Audit, Method, Plan, RowExplanations, Screening
from ._json_rows import Tree, audit_rows, explanations_tree, screening_tree
from ._next_steps import repair_commands

Result = Audit | Plan | Screening | RowExplanations


def as_json(record: Result, verdict: str) -> str:
    match record:
        case Audit():
            tree = _audit(record) | audit_rows(record)
            tree["next_commands"] = repair_commands(record)
            tree["members"] = _members(record._method)
        case Plan():
            tree = _plan(record)
        case Screening():
            tree = screening_tree(record)
        case RowExplanations():
            tree = explanations_tree(record) | {"members": _members(record._method)}
    return json.dumps({"verdict": verdict} | tree, default=_plain, allow_nan=False, indent=2)


def _plain(value: Any) -> Any:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value.tolist()


def _members(method: Method | None) -> list[Tree]:
    return [member._asdict() for member in (method.members if method else ())]


def _audit(audit: Audit) -> Tree:
    tree: Tree = {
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
        "labels": audit.per_label,
    }
    if (drift := audit.drift) is not None:
        tree["drift"] = asdict(drift) | {
            "alarm": drift.alarm,
            "proportions_changed": drift.proportions_changed,
            "file_rows_to_label": audit._places_to_label,
        }
    if audit.confusions is None or audit.explanation is None:
        return tree
    labels, found = audit.classes.tolist(), audit.explanation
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


def _plan(plan: Plan) -> Tree:
    ahead = [factor * plan.pilot_size for factor in (1, 2, 4, HORIZON)]
    return {
        "target_error": plan.target_error,
        "status": plan.status,
        "labels_per_class": plan.labels_per_class,
        "labels_low": plan.labels_low,
        "labels_high": plan.labels_high,
        "needs": [need._asdict() for need in plan.needs],
        "more_in_all": dict(zip(("more", "low", "high"), plan._more_in_all, strict=True)),
        "pilot_size": plan.pilot_size,
        "grouped": plan.grouped,
        "measured": [
            {"size": size, "error": error}
            for size, error in zip(plan.sizes, plan.errors, strict=True)
        ],
        "forecast": [{"size": size} | plan.forecast(size)._asdict() for size in ahead],
        "gains": [gain._asdict() for gain in plan.gains],
        "criterion": asdict(plan.criterion)
        | {
            "labels_to_certify": plan.criterion.labels_to_certify,
            "labels_for_no_error": plan.criterion.labels_for_no_error,
        },
    }

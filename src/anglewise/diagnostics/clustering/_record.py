"""The clusters of a file, as a record and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ...arrays import Array, Floats, Integers
from ...estimators import SURE
from ...labels import is_labelled
from ...naming import Naming
from ...pages import (
    MOST_LISTED_ROWS,
    Content,
    Document,
    Json,
    Listing,
    Method,
    Result,
    Section,
    in_a_sentence,
    numbering,
    row_cells,
    row_header,
    row_name,
    rows_json,
    short_percent,
    short_row_name,
)
from ...text import counted, names, percent
from ._charts import Shown, angle_parts, map_parts, typical_parts
from ._strangers import Kind, Rejections

# Clusters are clear if they have twice the evidence of any other number, and all rows are sure.
_CLEAR = 0.5
_TITLE = "Clusters"
_NAME_THEM = (
    "Look at each cluster's typical rows. Write the sheet with -o OUT.csv, and type a name under "
    '"label" in any one row of each cluster that you know.'
)


class Agreement(NamedTuple):
    """`counts` has a row for each cluster and a column for each label, of the labelled rows."""

    counts: pd.DataFrame
    adjusted_rand_index: float


@dataclass(frozen=True, eq=False)
class Clusters(Result):
    """The cluster of each row at the `positions`, or -1, and its probability.

    `strangers` and `kinds` are there if only the rows that fit no class were clustered.
    """

    positions: Integers
    labels: Integers
    probabilities: Floats
    n_clusters: int
    was_estimated: bool
    count_evidence: dict[int, float]
    clarity: float
    n_copies: int
    given_labels: Array | None
    shown: Shown | None
    _naming: Naming
    _method: Method | None
    strangers: Rejections | None = None
    kinds: Sequence[Kind] = ()

    @classmethod
    def of_nothing(cls, strangers: Rejections, naming: Naming, method: Method) -> Self:
        none = np.empty(0, dtype=np.intp)
        return cls(
            positions=none,
            labels=none,
            probabilities=np.empty(0),
            n_clusters=0,
            was_estimated=True,
            count_evidence={},
            clarity=0.0,
            n_copies=0,
            given_labels=None,
            shown=None,
            _naming=naming,
            _method=method,
            strangers=strangers,
        )

    @property
    def sure(self) -> Array:
        """Marks the rows that take the name of their cluster."""
        nameless = [code for code, kind in enumerate(self.kinds) if not kind.can_be_named]
        return (self.probabilities >= SURE) & ~np.isin(self.labels, nameless)

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.labels + 1, minlength=self.n_clusters + 1)[1:]

    @property
    def n_sure(self) -> Integers:
        return np.bincount(self.labels[self.sure], minlength=self.n_clusters)

    @property
    def outliers(self) -> Integers:
        return self.positions[self.labels < 0]

    @property
    def typical(self) -> list[Integers]:
        """For each cluster, the positions of the rows that lie nearest to its mean."""
        shown = self.shown
        return [] if shown is None else [self.positions[shown.numbers[k]] for k in shown.typical]

    @property
    def agreement(self) -> Agreement | None:
        if self.given_labels is None:
            return None
        compared = is_labelled(self.given_labels) & (self.labels >= 0)
        if not compared.any():
            return None
        given = self.given_labels[compared].astype(str)
        clusters = self.labels[compared]
        return Agreement(pd.crosstab(clusters, given), adjusted_rand_score(given, clusters))

    def _document(self) -> Document:
        opening = _of_all_rows(self) if self.strangers is None else _of_strangers(self)
        if self.shown is None:
            return opening
        labels = self.labels[self.shown.numbers]
        sections = [
            Section("The clusters", [*_cluster_table(self), *map_parts(self.shown, labels)]),
            Section("Typical rows", typical_parts(self.shown, self._naming)),
            Section("Labels and clusters", _agreement_parts(self), "measured"),
        ]
        details = [
            Section("Angles between the clusters", angle_parts(self.shown), "modelled"),
            Section("The number of clusters", _evidence_parts(self)),
            Section("Outliers", _outlier_parts(self)),
        ]
        return replace(
            opening,
            sections=[one for one in sections if one.parts],
            details=[one for one in details if one.parts],
        )

    def _json(self) -> Json:
        agreement = self.agreement
        parts = zip(self.sizes, self.n_sure, self.typical, strict=True)
        clusters: list[Json] = [
            {
                "cluster": code,
                "n_rows": size,
                "n_sure": n_sure,
                "typical_rows": rows_json(self._naming, typical),
            }
            for code, (size, n_sure, typical) in enumerate(parts)
        ]
        for cluster, kind in zip(clusters, self.kinds, strict=False):
            cluster |= {"kind": kind.name, "nearest_class": kind.nearest}
        return {
            "n_rows": len(self.labels),
            "n_clusters": self.n_clusters,
            "clarity": self.clarity,
            "count_evidence": self.count_evidence,
            "clusters": clusters,
            "outliers": rows_json(self._naming, self.outliers),
            "adjusted_rand_index": agreement and agreement.adjusted_rand_index,
        }


def _of_all_rows(found: Clusters) -> Document:
    count = counted(found.n_clusters, "cluster")
    reason = f"{_count_in_words(found)} {_rows_in_words(found)}".strip()
    advice = [f"{_NAME_THEM} Then give the sheet to “anglewise fit” as --labels."]
    if found.was_estimated and not found.count_evidence:
        advice = ["Add samples, or give the number with --clusters N."]
        return Document(_TITLE, "Not enough samples to tell.", reason, "unsure", advice)
    if found.was_estimated and found.n_clusters == 1:
        advice = [
            "Kinds that overlap look like one. If you know that there are several, give their "
            "number with --clusters N."
        ]
        return Document(_TITLE, "No clusters were found.", reason, "unsure", advice)
    if _has_no_support(found):
        decision = f"Sorted the rows into {count}, but the cut may be arbitrary."
        return Document(_TITLE, decision, reason, "bad", advice)
    if not found.was_estimated:
        return Document(_TITLE, f"Sorted the rows into {count}.", reason, "unsure", advice)
    if found.clarity >= _CLEAR:
        return Document(_TITLE, f"Found {count}.", reason, "good", advice)
    advice.insert(0, "If you know how many kinds there are, give that with --clusters N.")
    return Document(_TITLE, f"Found {count}, but they are in doubt.", reason, "unsure", advice)


def _has_no_support(found: Clusters) -> bool:
    evidence = found.count_evidence
    return bool(evidence) and evidence[found.n_clusters] < evidence[1]


def _count_in_words(found: Clusters) -> str:
    evidence = found.count_evidence
    if _has_no_support(found):
        return "The rows do not clearly fall into so many, and one cloud can be cut in many ways."
    if not found.was_estimated:
        return ""
    if not evidence:
        return "So few samples cannot show clusters."
    least = _CLEAR * evidence[found.n_clusters]
    rivals = [str(k) for k in sorted(evidence) if k != found.n_clusters and evidence[k] > least]
    if rivals:
        return f"There is also some evidence for {in_a_sentence(rivals)}."
    if found.clarity < _CLEAR:
        return "Many rows are not clearly in any of them."
    return "No other number of clusters comes close."


def _rows_in_words(found: Clusters) -> str:
    n_outliers = len(found.outliers)
    n_unsure = int(np.count_nonzero(~found.sure)) - n_outliers
    text = f"Rows: {len(found.labels):,}. Unsure: {n_unsure:,}. Outliers: {n_outliers:,}."
    if found.n_copies:
        text += (
            f" Taken for replicates, as near copies of others: {found.n_copies:,}. If they are "
            "different samples, add --no-group."
        )
    return text


def _of_strangers(found: Clusters) -> Document:
    assert found.strangers is not None
    n_rows, false_alarm, are_too_many = found.strangers
    n_rejected = len(found.labels)
    reason = (
        f"{n_rejected:,} of {counted(n_rows, 'row')} fit no class "
        f"({percent(n_rejected / n_rows)}), where up to {short_percent(false_alarm)} is usual."
    )
    loose = [code for code, kind in enumerate(found.kinds) if kind.name == "scattered"]
    n_scattered = int(np.isin(found.labels, [-1, *loose]).sum())
    if n_scattered:
        reason += f" Of those, {n_scattered:,} are scattered, and form no clear kind."
    n_new = sum(kind.name == "new" for kind in found.kinds)
    moved = list(dict.fromkeys(kind.nearest for kind in found.kinds if kind.name == "moved"))
    n_open = sum(kind.name == "new or moved" for kind in found.kinds)
    findings = []
    advice: list[Content] = []
    if n_new:
        findings.append(counted(n_new, "new kind"))
        advice.append(
            f"{_NAME_THEM} To add those as classes, give the sheet to “anglewise fit --update” "
            "as --labels."
        )
    if moved:
        findings.append(f"a move of {names(moved)}")
    if n_open:
        findings.append(f"{counted(n_open, 'cluster')} that may be new or an old class, moved")
    if moved or n_open:
        advice.append(
            "An adulterant can move a class too. Measure a sample that is known to be good. Only "
            "if that is rejected as well, name the clusters in the sheet that -o OUT.csv writes, "
            "and give it to “anglewise adapt” as --labels."
        )
    if not findings and are_too_many:
        advice = [
            "Measure a sample that is known to be good. If that is rejected too, check the "
            "instrument. “anglewise explain” shows why single rows were rejected."
        ]
        decision = "Too many rows fit no class, but they form no clear kind."
        return Document(_TITLE, decision, reason, "bad", advice)
    if not findings:
        advice = [
            "This finds only kinds with several samples. “anglewise explain” shows why single rows "
            "were rejected, and “anglewise audit” tests for drift."
        ]
        return Document(_TITLE, "No new kind stands out.", reason, "unsure", advice)
    if found.n_clusters > 1:
        reason = f"{reason} {_count_in_words(found)}".strip()
    return Document(_TITLE, f"Found {in_a_sentence(findings)}.", reason, "bad", advice)


def _cluster_table(found: Clusters) -> list[Content]:
    ids = found._naming.ids
    name_of = short_row_name if ids is None or pd.Index(ids).is_unique else row_name
    header = ["Cluster", "Typical rows", "Rows", "Sure"]
    rows: list[list[Any]] = [
        [code, names([name_of(found._naming, k) for k in typical]), f"{size:,}", f"{sure:,}"]
        for code, (typical, size, sure) in enumerate(
            zip(found.typical, found.sizes, found.n_sure, strict=True)
        )
    ]
    if found.kinds:
        header[1:1] = ["Kind", "Nearest class"]
        for row, kind in zip(rows, found.kinds, strict=True):
            row[1:1] = [kind.name, "–" if kind.name == "false alarms" else kind.nearest]
    text = (
        f"A row is sure if a model that has not learnt from it gives its cluster {SURE:.0%} or "
        "more. That does not show that a cluster is one real kind."
    )
    return [Listing(header, rows, len(header) - 2), text + numbering(found._naming)]


def _agreement_parts(found: Clusters) -> list[Content]:
    agreement = found.agreement
    if agreement is None:
        return []
    rows = []
    for code, counts in agreement.counts.iterrows():
        held = counts[counts > 0].sort_values(ascending=False, kind="stable")
        others = names([f"{label} ({count:,})" for label, count in held.iloc[1:].items()], 3)
        rows.append([code, held.index[0], others or "–", percent(held.iloc[0] / held.sum())])
    text = (
        "The labels played no part in the clustering. Their adjusted Rand index with the clusters "
        f"is {agreement.adjusted_rand_index:.2f}, where 1 is full agreement and 0 is chance."
    )
    return [text, Listing(["Cluster", "Commonest label", "Other labels", "Its share"], rows, 3)]


def _evidence_parts(found: Clusters) -> list[Content]:
    if not found.count_evidence:
        return []
    rows = [[count, f"{evidence:.2f}"] for count, evidence in sorted(found.count_evidence.items())]
    text = (
        "The evidence grows with the gaps between the clusters, and with how much better they "
        "describe the rows than one cluster does. That for one cluster is fixed."
    )
    return [text, Listing(["Clusters", "Evidence"], rows)]


def _outlier_parts(found: Clusters) -> list[Content]:
    outliers = found.outliers
    if not len(outliers):
        return []
    header = row_header(found._naming)
    rows = [row_cells(found._naming, position) for position in outliers[:MOST_LISTED_ROWS]]
    table = Listing(header, rows, len(header), n_omitted=len(outliers) - len(rows))
    return ["These rows lie far from every cluster, or are blank.", table]

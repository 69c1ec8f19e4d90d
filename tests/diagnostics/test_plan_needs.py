"""A plan opens with how many more samples of which classes to label."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import NearestCentroid

import anglewise as aw
from anglewise.diagnostics.planning._plan import _needs
from anglewise.pages import as_json, document_of
from anglewise.samples import Rows


def pilot(counts):
    y = np.repeat(list("abc"), counts)
    means = 0.23 * np.random.default_rng(0).normal(size=(3, 200))
    return means[np.repeat([0, 1, 2], counts)] + np.random.default_rng(1).normal(
        size=(len(y), 200)
    ), y


@pytest.fixture(scope="module")
def plan():
    return aw.plan_labels(
        *pilot([40, 12, 14]), target_error=0.1, estimator=NearestCentroid(), n_jobs=1
    )


def planted(plan, counts, status, goals, grouped=False):
    """The document of a plan whose forecast is given: the size needed, and its two ends."""
    sizes = dict(zip(["labels_per_class", "labels_low", "labels_high"], goals, strict=True))
    needs = _needs(Rows.of(*pilot(counts), None), goals)
    return document_of(replace(plan, status=status, needs=needs, grouped=grouped, **sizes))


def test_each_class_needs_what_it_lacks(plan):
    goal = plan.labels_per_class
    assert 14 < goal < 40
    assert [need[:3] for need in plan.needs] == [
        ("b", 12, goal - 12),
        ("c", 14, goal - 14),
        ("a", 40, 0),
    ]
    tree = json.loads(as_json(plan, document_of(plan)))
    assert tree["needs"][0]["low"] == max(plan.labels_low - 12, 0)
    assert tree["more_in_all"]["more"] == 2 * goal - 26
    assert str(plan).startswith(f"For an error of 10.0%, label about {2 * goal - 26} more samples")


def test_with_groups_the_needs_count_groups():
    (X, y), copies = pilot([6, 8, 6]), np.repeat(np.arange(20), 3)
    plan = aw.plan_labels(
        X[copies], y[copies], groups=copies, estimator=NearestCentroid(), n_jobs=1
    )
    assert [need.has for need in plan.needs] == [6, 6, 8]
    assert "more groups" in document_of(plan).verdict


EQUAL, UNEQUAL = [12, 12, 12], [12, 20, 200]


@pytest.mark.parametrize(
    ("counts", "goals", "verdict", "first", "last"),
    [
        (EQUAL, (26, 18, 43), "about 42 more samples, 14 of each class", "14", "6 to 31"),
        (EQUAL, (13, 9, 20), "about 3 more samples, 1 of each class", "1", "0 to 8"),
        (EQUAL, (26, 18, None), "(could be 18 to more than 120)", "14", "6 or more"),
        (UNEQUAL, (26, 18, 43), "20 more samples, to bring the 2 smallest", "14", "0"),
        (UNEQUAL, (16, 13, 30), "about 4 more samples of class a", "4", "0"),
        (EQUAL, (10, 7, 19), "probably enough", "0", "0 to 7"),
    ],
)
def test_a_forecast(plan, counts, goals, verdict, first, last):
    document = planted(plan, counts, "forecast", goals)
    rows = document.sections[0].parts[0].rows
    assert verdict in document.verdict
    assert (rows[0][2], rows[-1][3]) == (first, last)


def test_no_number_is_given_where_none_is_known(plan):
    far = planted(plan, UNEQUAL, "too far to forecast", (None, 50, None))
    assert "over 208 more samples, to bring the 2 smallest classes up to 120" in far.decision
    assert "and plan again" in far.next_steps[0]
    assert [row[2:] for row in far.sections[0].parts[0].rows] == [
        ["over 108", "38 or more"],
        ["over 100", "30 or more"],
        ["unknown", "0 or more"],
    ]
    never = planted(plan, UNEQUAL, "not reachable", (None, None, None))
    assert "not reachable" in never.verdict
    assert never.sections[0].parts[0].rows == [["a", "12"], ["b", "20"], ["c", "200"]]


def test_a_pilot_that_is_enough_needs_nothing(plan):
    document = planted(plan, UNEQUAL, "reached", (6, 4, 9))
    assert document.verdict.startswith("Label no more")
    assert {row[2] for row in document.sections[0].parts[0].rows} == {"0"}


def test_the_number_in_the_headline_never_falls_as_the_target_gets_stricter():
    X, y = pilot([10, 12, 14])
    asked = []
    for target in (0.4, 0.25, 0.15, 0.05, 0.02, 0.001):
        plan = aw.plan_labels(X, y, target_error=target, estimator=NearestCentroid(), n_jobs=1)
        number = re.search(r"(\d+) more", document_of(plan).decision)
        asked.append(np.inf if plan.status == "not reachable" else int(number[1]) if number else 0)
    assert asked == sorted(asked)
    assert len(set(asked)) > 3

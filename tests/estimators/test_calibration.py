"""The maths behind the rates, against direct computations and simulations."""

import numpy as np
import pytest
from scipy import stats

from anglewise.novelty import Ranking, WeightedScores, excess_p_value
from anglewise.novelty._calibration import ClassScales


def ranking_of(scores, codes, is_kept=None):
    is_kept = np.ones(len(scores), dtype=bool) if is_kept is None else is_kept
    return Ranking(scores, codes, np.arange(len(scores)), codes.max() + 1, is_kept)


def test_large_normal_classes_get_their_own_means_and_deviations():
    codes = np.repeat(range(3), 20_000)
    means, deviations = np.array([0.0, 3.0, -1.0]), np.array([1.0, 0.6, 1.5])
    scores = np.random.default_rng(0).normal(means[codes], deviations[codes])
    scales = ClassScales(scores, codes, np.arange(len(codes)), 3)
    np.testing.assert_allclose(scales.locations, means, atol=0.1)
    # A tight class is drawn in only as far as the others are, which makes it seem a little wider.
    np.testing.assert_allclose(scales.spreads, deviations, rtol=0.15)


def test_a_held_out_row_is_standardised_as_if_it_were_fresh():
    scores, codes = np.random.default_rng(0).normal(size=60), np.zeros(60, dtype=int)
    samples = np.arange(60) // 2
    found = ClassScales(scores, codes, samples, 1).standardised_without_own(scores, codes)
    for row in range(0, 60, 7):
        others = samples != samples[row]
        fresh = ClassScales(scores[others], codes[others], samples[others], 1)
        # The medians that scores are drawn in to are those of all rows.
        assert found[row] == pytest.approx(fresh.standardised(scores[row], 0), abs=0.15)


def test_each_large_class_is_ranked_among_its_own_rows_whatever_their_shape():
    rng, codes = np.random.default_rng(0), np.repeat([0, 1], 4000)
    ranking = ranking_of(np.append(rng.uniform(size=4000), rng.exponential(size=4000)), codes)
    points = np.array([0.5, 0.9, 0.95])
    for code, law in enumerate([stats.uniform, stats.expon]):
        found = ranking.p_values(points, np.full(3, code))
        np.testing.assert_allclose(found, law.sf(points), atol=0.025)


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.5, 0.9])
def test_a_limit_is_where_the_p_value_crosses_the_rate(rate):
    rng = np.random.default_rng(0)
    ranking = ranking_of(rng.standard_t(3, 300), rng.integers(4, size=300))
    limits = ranking.limits(rate)
    assert (ranking.p_values(limits, np.arange(4)) > rate).all()
    assert (ranking.p_values(limits + 1e-9, np.arange(4)) <= rate).all()


def test_gross_outliers_leave_the_limit_alone_and_a_tail_moves_it():
    bulk, is_kept = stats.norm.ppf(np.arange(0.005, 1, 0.01)), np.arange(106) < 100
    alone = ranking_of(bulk, np.zeros(100, dtype=int)).limits(0.05)
    gross, tail = (
        ranking_of(np.append(bulk, far), np.zeros(106, dtype=int), is_kept).limits(0.05)
        for far in (np.arange(20, 26), np.arange(4, 10))
    )
    assert gross == pytest.approx(alone)
    assert alone + 0.3 < tail <= bulk.max()


def unweighted(scores, samples=None):
    return WeightedScores(
        scores, np.ones(len(scores)), np.arange(len(scores)) if samples is None else samples
    )


@pytest.mark.parametrize(("n_reference", "n_field"), [(5, 1000), (300, 5), (200, 200)])
def test_the_test_of_shift_keeps_its_level_at_any_sizes(n_reference, n_field):
    rng = np.random.default_rng(0)
    draws = ((rng.standard_cauchy(n_field), rng.standard_cauchy(n_reference)) for _ in range(600))
    p_values = np.array([excess_p_value(*map(unweighted, draw)) for draw in draws])
    assert np.mean(p_values < 0.05) < 0.065


def test_rows_beyond_the_whole_reference_get_the_chance_of_that_order():
    found = excess_p_value(unweighted(np.arange(4) + 100.0), unweighted(np.arange(20.0)))
    # One of the C(24, 4) orders has them all last. Four counts share the level.
    assert found == pytest.approx(4 / 10_626)


def test_replicates_add_no_evidence_of_a_shift():
    rng = np.random.default_rng(0)
    field, reference = rng.normal(0.5, 1, 30), unweighted(rng.normal(size=100))
    tripled = unweighted(np.repeat(field, 3), np.arange(90) // 3)
    assert excess_p_value(tripled, reference) == pytest.approx(
        excess_p_value(unweighted(field), reference)
    )

import tracemalloc

import numpy as np
import pytest
from scipy.stats import norm

from samevoice import verify
from samevoice.errors import InputError
from samevoice.verify import bootstrap


def simulate(rng, speaker_share, speakers=40):
    """Scores whose true EER is 5 %, with this share of their variance due to the speaker."""
    own = np.sqrt(speaker_share) * rng.normal(size=(speakers, 2)).repeat([10, 190], axis=1)
    labels = np.tile(np.arange(200) < 10, speakers)
    scores = (own + np.sqrt(1 - speaker_share) * rng.normal(size=own.shape)).ravel()
    return scores - 2 * norm.ppf(0.05) * labels, labels, np.arange(speakers).repeat(200)


@pytest.mark.parametrize("speaker_share", [0, 0.4, 0.8])
def test_the_interval_covers_the_true_eer(speaker_share):
    rng = np.random.default_rng(1)
    found = np.array([verify.eer_ci(*simulate(rng, speaker_share), n_boot=150) for _ in range(400)])
    assert 0.90 <= np.mean((found[:, 1] <= 5) & (found[:, 2] >= 5)) <= 0.99


def test_resampled_eers_equal_a_plain_loop():
    scores, labels, groups = simulate(np.random.default_rng(0), 0.4, speakers=8)
    scores = scores.round(1)
    _, fast = bootstrap._resample(scores, labels, groups, n_boot=30, seed=3)
    rows = np.arange(len(scores)).reshape(8, -1)[np.random.default_rng(3).integers(8, size=(30, 8))]
    slow = [verify.eer(scores[drawn].ravel(), labels[drawn].ravel())[0] for drawn in rows]
    np.testing.assert_allclose(fast, slow)


def test_row_order_and_copied_trials_change_nothing():
    trials = simulate(np.random.default_rng(0), 0.4)
    order = np.random.default_rng(1).permutation(len(trials[0]))
    assert verify.eer_ci(*(column[order] for column in trials)) == verify.eer_ci(*trials)
    copied = verify.eer_ci(*(np.tile(column, 5) for column in trials))
    assert copied == pytest.approx(verify.eer_ci(*trials), rel=0.02)


def test_no_errors_is_not_certainty():
    assert verify.eer_ci([1, 0, 1, 0], [1, 0, 1, 0], list("aabb")) == pytest.approx(
        (0, 0, 84.19), abs=0.01
    )


def test_pairing_sees_a_difference_that_overlapping_intervals_hide():
    scores, labels, groups = simulate(np.random.default_rng(0), 0.6)
    worse = scores - 0.4 * labels
    assert verify.eer_ci(worse, labels, groups)[1] < verify.eer_ci(scores, labels, groups)[2]
    difference, low, high = verify.eer_difference_ci(worse, scores, labels, groups)
    assert 0 < low < difference < high
    assert verify.eer_difference_ci(scores, scores, labels, groups) == (0, 0, 0)


def test_paired_interval_covers_a_true_tie():
    rng, covered = np.random.default_rng(2), []
    for _ in range(200):
        scores, labels, groups = simulate(rng, 0.4)
        first, second = scores + 0.4 * rng.normal(size=(2, len(scores)))
        _, low, high = verify.eer_difference_ci(first, second, labels, groups, n_boot=100)
        covered.append(low <= 0 <= high)
    assert np.mean(covered) >= 0.9


def test_memory_is_linear_even_with_one_group_per_trial():
    rng = np.random.default_rng(0)
    labels = rng.random(200_000) < 0.5
    scores = rng.normal(3 * labels)
    tracemalloc.start()
    verify.eer_ci(scores, labels, np.arange(len(scores)), n_boot=40)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6


@pytest.mark.parametrize(
    ("groups", "message"),
    [("aaaa", "two speakers"), ("ab", "unequal lengths"), (["a", None, "b", "b"], "no group")],
)
def test_bad_groups(groups, message):
    with pytest.raises(InputError, match=message):
        verify.eer_ci([1, 0, 1, 0], [1, 0, 1, 0], list(groups))

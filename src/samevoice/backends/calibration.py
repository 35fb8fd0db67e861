"""From scores to log-likelihood ratios (LLRs, natural logarithm), and how good those are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from samevoice.errors import InputError
from samevoice.verify.metrics import SortedScores, check_trials, cost_weights


class Calibration(NamedTuple):
    """Call it on scores to get LLRs: ``slope * score + offset``."""

    slope: float
    offset: float

    def __call__(self, scores: ArrayLike) -> np.ndarray:
        return self.slope * np.asarray(scores, dtype=np.float64) + self.offset


def fit_calibration(scores: ArrayLike, labels: ArrayLike) -> Calibration:
    """Logistic regression in which both classes weigh the same. It minimizes `cllr`."""
    from sklearn.linear_model import LogisticRegression

    values, target = check_trials(scores, labels)
    if not np.isfinite(values).all() or not (spread := values.std()) > 0:
        raise InputError("calibration needs finite scores that are not all equal")
    # Heavy rows leave the penalty weak. It only keeps the slope finite if the classes lie apart.
    regression = LogisticRegression(class_weight="balanced", tol=1e-8, max_iter=1000)
    regression.fit((values[:, None] - values.mean()) / spread, target, np.full(len(values), 100.0))
    slope = float(regression.coef_.item() / spread)
    return Calibration(slope, float(regression.intercept_.item() - slope * values.mean()))


def cllr(llrs: ArrayLike, labels: ArrayLike) -> float:
    """The cost of trusting the LLRs, in bits. Always answering 0, "I cannot tell", costs 1."""
    values, target = check_trials(llrs, labels)
    nats = np.logaddexp(0, -values[target]).mean() + np.logaddexp(0, values[~target]).mean()
    return float(nats / np.log(4))


def min_cllr(scores: ArrayLike, labels: ArrayLike) -> float:
    """The `cllr` after the best order-keeping calibration, fitted on these very trials."""
    values, target = check_trials(scores, labels)
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = isotonic_regression(np.bincount(places, target) / counts, weights=counts).x
    with np.errstate(divide="ignore"):
        llrs = np.log(shares / target.sum()) - np.log((1 - shares) / (~target).sum())
    return cllr(llrs[places], target)


def bayes_threshold(p_tar: float = 0.05, c_miss: float = 1.0, c_fa: float = 1.0) -> float:
    """The LLR from which accepting is cheaper than rejecting."""
    far_weight, frr_weight = cost_weights(p_tar, c_miss, c_fa)
    return float(np.log(far_weight / frr_weight))


def actual_dcf(
    llrs: ArrayLike, labels: ArrayLike, p_tar: float = 0.05, c_miss: float = 1.0, c_fa: float = 1.0
) -> float:
    """The normalized cost at `bayes_threshold`. Unlike `min_dcf`, it can be above 1."""
    rates = SortedScores.of(llrs, labels).rates(bayes_threshold(p_tar, c_miss, c_fa))
    return float(np.dot(cost_weights(p_tar, c_miss, c_fa), rates))

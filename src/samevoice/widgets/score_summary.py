"""Any number of scores, reduced to a few hundred thresholds with exact error counts."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from samevoice.errors import InputError
from samevoice.verify.metrics import SortedScores, probit

_BARS = 60
_EVEN_STEPS = 240
_TAIL_SHARES = np.geomspace(1e-4, 0.5, 24)


def summarize(classes: SortedScores, extra_thresholds: ArrayLike = ()) -> dict:
    """What the threshold explorer draws. The EER and every prior's minDCF fall on its steps."""
    if not all(np.isfinite(scores[[0, -1]]).all() for scores in classes):
        raise InputError("infinite scores cannot be drawn; clip them first")
    low, high = _shown_range(classes)
    percent, eer_threshold = classes.eer()
    lowest, highest = min(s[0] for s in classes), max(s[-1] for s in classes)
    thresholds = np.unique(
        np.r_[
            np.linspace(low, high, _EVEN_STEPS + 1),
            np.quantile(classes.target, _TAIL_SHARES, method="nearest"),
            np.quantile(classes.nontarget, 1 - _TAIL_SHARES, method="nearest"),
            _cheapest_thresholds(classes),
            [eer_threshold, lowest, max(high, np.nextafter(highest, np.inf))],
            extra_thresholds,
        ]
    )
    far, frr = classes.rates(thresholds)
    ticks = (0.1, 1, 5, 20, 50) + ((90,) if percent > 25 else ())
    return {
        "range": [low, high],
        "decimals": int(np.clip(3 - np.round(np.log10(high - low)), 0, 15)),
        "thresholds": thresholds.tolist(),
        "n_target": len(classes.target),
        "n_nontarget": len(classes.nontarget),
        "false_accepts": np.rint(far * len(classes.nontarget)).astype(int).tolist(),
        "false_rejects": np.rint(frr * len(classes.target)).astype(int).tolist(),
        "far_probit": probit(far).round(3).tolist(),
        "frr_probit": probit(frr).round(3).tolist(),
        "det_ticks": [[float(probit(tick / 100)), str(tick)] for tick in ticks],
        "target_bars": histogram_bars(classes.target, low, high),
        "nontarget_bars": histogram_bars(classes.nontarget, low, high),
        "eer": percent,
        "eer_step": int(np.searchsorted(thresholds, eer_threshold)),
    }


def _shown_range(classes: SortedScores) -> tuple[float, float]:
    """All but the wildest scores, which are piled into the two end bars."""
    low = min(scores[len(scores) // 2000] for scores in classes)
    high = max(scores[-1 - len(scores) // 2000] for scores in classes)
    margin = 0.04 * (high - low) or max(0.5, abs(high) / 2)
    return float(low - margin), float(high + margin)


def histogram_bars(scores: np.ndarray, low: float, high: float) -> list[float]:
    """The percentage of the scores in each of 60 bars."""
    counts, _ = np.histogram(scores.clip(low, high), _BARS, (low, high))
    return (100 * counts / len(scores)).round(6).tolist()


def _cheapest_thresholds(classes: SortedScores) -> np.ndarray:
    """The corners of the ROC's convex hull: one of them is the best threshold for any costs."""
    distinct, inverse, counts = np.unique(
        np.concatenate([*classes]), return_inverse=True, return_counts=True
    )
    targets = np.bincount(inverse[: len(classes.target)], minlength=len(distinct))
    return distinct[isotonic_regression(targets / counts, weights=counts).blocks[:-1]]

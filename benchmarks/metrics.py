"""Our metrics beside scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics import roc_curve

from benchmarks.timing import race
from samevoice import verify


def trials(count: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    labels = rng.random(count) < 0.1
    return rng.normal(3.3 * labels), labels


def with_scikit_learn(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    far, hits, _ = roc_curve(labels, scores)
    return 100 * far[np.abs(far + hits - 1).argmin()], (1 - hits + 19 * far).min()


def with_ours(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    return verify.eer(scores, labels)[0], verify.min_dcf(scores, labels)


def metrics() -> Iterator[str]:
    for count in (40_000, 600_000, 10_000_000):
        result = race(*(partial(way, *trials(count)) for way in (with_ours, with_scikit_learn)))
        yield result.line(f"EER and minDCF, {count:,} trials")


def bootstrap() -> Iterator[str]:
    scores, labels = trials(10_000)
    groups = np.arange(10_000) // 250
    draws = np.arange(10_000).reshape(40, -1)[np.random.default_rng(0).integers(40, size=(300, 40))]
    result = race(
        lambda: verify.eer_ci(scores, labels, groups, n_boot=300),
        lambda: [with_scikit_learn(scores[rows.ravel()], labels[rows.ravel()]) for rows in draws],
    )
    yield result.line("300-fold speaker bootstrap, 10,000 trials")

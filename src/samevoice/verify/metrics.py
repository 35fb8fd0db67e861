"""Error rates of a list of scores. A trial is accepted when ``score >= threshold``."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from samevoice.errors import InputError, name_some

MAX_TRIALS = 50_000_000
LABELS = dict.fromkeys(["target", "tgt", "1", "1.0", "true", "yes"], True)
LABELS |= dict.fromkeys(
    ["nontarget", "non-target", "non_target", "imp", "0", "0.0", "false", "no"], False
)

_SAMPLE = 2000  # trials that give a first guess at a long list's result


def is_target(labels: ArrayLike) -> np.ndarray:
    """Turn labels (True/False, 1/0 or ``target``/``nontarget``) into a boolean array."""
    values: Any = labels if hasattr(labels, "factorize") else np.asarray(labels)
    if values.ndim != 1:
        raise InputError(f"labels must have one axis, got shape {values.shape}")
    if values.dtype == bool:
        return np.asarray(values)
    import pandas as pd

    codes, names = pd.factorize(values, use_na_sentinel=False)
    meanings = [LABELS.get(str(name).strip().lower()) for name in names]
    if unknown := [name for name, meant in zip(names, meanings, strict=True) if meant is None]:
        raise InputError(f"unknown label {name_some(unknown)}; use target/nontarget or 1/0")
    return np.array(meanings, dtype=bool)[codes]


def check_trials(scores: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return float64 scores and boolean labels, or say why no error rate can be measured."""
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"scores must be numbers: {error}") from error
    target = is_target(labels)
    if values.ndim != 1:
        raise InputError(f"scores must have one axis, got shape {values.shape}")
    if len(values) != len(target):
        raise InputError(f"unequal lengths: {len(values)} scores and {len(target)} labels")
    if (missing := np.isnan(values)).any():
        raise InputError(f"{missing.sum()} scores are NaN, the first at row {missing.argmax()}")
    if (n_target := np.count_nonzero(target)) in (0, len(target)):
        raise InputError(
            "both classes are needed, got "
            f"{n_target} target and {len(target) - n_target} non-target trials"
        )
    return values, target


@dataclass(frozen=True)
class SortedScores:
    """The two classes, each in rising order: every error count is then a binary search."""

    target: np.ndarray
    nontarget: np.ndarray
    # When only a range of scores is held: how many of each class lie (below, above) it.
    other_targets: tuple[int, int] = (0, 0)
    other_nontargets: tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, scores: ArrayLike, labels: ArrayLike) -> "SortedScores":
        return cls(*_sorted_classes(*check_trials(scores, labels)))

    @classmethod
    def within(cls, values: np.ndarray, target: np.ndarray, ends: np.ndarray) -> "SortedScores":
        """Hold only the scores between two `ends`. Rates in that range are still exact."""
        below, above = values < ends[0], values > ends[1]
        inside = np.flatnonzero(below == above)
        counts = np.array(
            [[*map(np.count_nonzero, (side & target, side))] for side in (below, above)]
        )
        others = tuple(counts[:, 0]), tuple(counts[:, 1] - counts[:, 0])
        return cls(*_sorted_classes(values[inside], target[inside]), *others)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.target, self.nontarget))

    def rates(self, thresholds: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """FAR and FRR at each threshold. A NaN sorts last, so it rejects every score held."""
        n_target = len(self.target) + sum(self.other_targets)
        n_nontarget = len(self.nontarget) + sum(self.other_nontargets)
        rejected = self.other_targets[0] + self.target.searchsorted(thresholds)
        stopped = self.other_nontargets[0] + self.nontarget.searchsorted(thresholds)
        return (n_nontarget - stopped) / n_nontarget, rejected / n_target

    def min_cost(self, far_weight: float, frr_weight: float) -> float:
        """Raising a threshold to the next target score never costs more, so only those count."""
        far, frr = self.rates(np.append(self.target, np.nan))
        return float((far_weight * far + frr_weight * frr).min())

    def eer(self) -> tuple[float, float]:
        """The equal error rate in percent, and its threshold."""

        def has_crossed(threshold: float) -> bool:
            far, frr = self.rates(threshold)
            return bool(frr >= far)

        cuts = [(scores, bisect_left(scores, True, key=has_crossed)) for scores in self]
        below = max(scores[cut - 1] for scores, cut in cuts if cut > 0)
        above = min((scores[cut] for scores, cut in cuts if cut < len(scores)), default=np.nan)
        far, frr = self.rates([below, above])
        nearest = (below, above)[np.abs(far - frr).argmin()]
        threshold = np.nextafter(below, np.inf) if np.isnan(nearest) else nearest
        return 100 * float(crossing(far, frr)), float(threshold)


def _sorted_classes(values: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    targets, nontargets = values.compress(target), values.compress(~target)
    targets.sort()
    nontargets.sort()
    return targets, nontargets


def _likely_range(
    values: np.ndarray, target: np.ndarray, highest_rates: Callable[[SortedScores], np.ndarray]
) -> np.ndarray | None:
    """Two scores that probably have the best threshold between them. None for a short list.

    Sorting is the slow part, and only the scores in this range need it. `highest_rates` gives
    the FAR and FRR that the best threshold of a sample cannot exceed.
    """
    if len(values) < 10 * _SAMPLE:
        return None
    step = (len(values) // _SAMPLE) | 1
    targets, nontargets = _sorted_classes(values[::step], target[::step])
    if min(len(targets), len(nontargets)) < 10:
        return None
    sizes = np.array([len(nontargets), len(targets)])
    errors = highest_rates(SortedScores(targets, nontargets)) * sizes
    accepted, rejected = np.minimum(1.3 * errors + 15, sizes - 1).astype(int)
    ends = np.array([nontargets[-1 - accepted], targets[rejected]])
    return ends if ends[0] < ends[1] else None


def crossing(far: np.ndarray, frr: np.ndarray) -> np.ndarray:
    """Where the line through the points meets FAR = FRR. Thresholds rise along the last axis."""
    after = (frr >= far).argmax(axis=-1)[..., None]
    gap_before, gap_after, frr_before, frr_after = (
        np.take_along_axis(values, index, axis=-1)[..., 0]
        for values in (far - frr, frr)
        for index in (after - 1, after)
    )
    return frr_before + (frr_after - frr_before) * gap_before / (gap_before - gap_after)


def error_rates(
    scores: ArrayLike, labels: ArrayLike, thresholds: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """False-accept and false-reject rates, as fractions, at one threshold or many."""
    if np.isnan(thresholds).any():
        raise InputError("a threshold is NaN")
    return SortedScores.of(scores, labels).rates(thresholds)


def det_curve(scores: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """(FAR, FRR) as fractions, from accept-all to reject-all: one point per distinct score."""
    classes = SortedScores.of(scores, labels)
    return classes.rates(np.append(np.union1d(classes.target, classes.nontarget), np.nan))


def eer(scores: ArrayLike, labels: ArrayLike) -> tuple[float, float]:
    """Equal error rate in percent, and the threshold whose FAR and FRR are closest.

    The points of `det_curve` are joined by straight lines, and the EER is where that line meets
    FAR = FRR. Tied scores are never split, so the order of the rows does not matter.
    """
    values, target = check_trials(scores, labels)
    ends = _likely_range(values, target, lambda sample: np.full(2, sample.eer()[0] / 100))
    if ends is not None:
        far, frr = (near := SortedScores.within(values, target, ends)).rates(ends)
        if far[0] > frr[0] and far[1] <= frr[1]:
            return near.eer()
    return SortedScores(*_sorted_classes(values, target)).eer()


def cost_weights(p_tar: float, c_miss: float, c_fa: float) -> tuple[float, float]:
    """What FAR and FRR each weigh in the normalized detection cost."""
    if not 0 < p_tar < 1:
        raise InputError(f"p_tar must lie strictly between 0 and 1, got {p_tar}")
    if not (0 < c_miss < np.inf and 0 < c_fa < np.inf):
        raise InputError(f"costs must be positive, got c_miss={c_miss} and c_fa={c_fa}")
    accept_all, reject_all = c_fa * (1 - p_tar), c_miss * p_tar
    return accept_all / min(accept_all, reject_all), reject_all / min(accept_all, reject_all)


def min_dcf(
    scores: ArrayLike,
    labels: ArrayLike,
    p_tar: float = 0.05,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """Lowest detection cost over all thresholds, scaled so that ignoring the scores costs 1."""
    weights = np.array(cost_weights(p_tar, c_miss, c_fa))
    values, target = check_trials(scores, labels)
    ends = _likely_range(values, target, lambda sample: sample.min_cost(*weights) / weights)
    if ends is not None:
        far, frr = (near := SortedScores.within(values, target, ends)).rates(ends)
        # Beyond either end, one kind of error alone would cost at least this much.
        if (cost := near.min_cost(*weights)) <= (weights * (far[0], frr[1])).min():
            return cost
    return SortedScores(*_sorted_classes(values, target)).min_cost(*weights)


def probit(rates: ArrayLike) -> np.ndarray:
    """A rate's place on a DET axis: the normal quantile, kept finite at 0 and 1."""
    from scipy.special import ndtri

    return ndtri(np.clip(rates, 1e-7, 1 - 1e-7))

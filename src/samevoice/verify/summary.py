"""The figures that describe a scored list."""

import numpy as np
import polars as pl

from samevoice.verify.bootstrap import lenient_eer_ci, linked_groups
from samevoice.verify.metrics import eer, min_dcf


def summarize(trials: pl.DataFrame, scores: np.ndarray, p_tar: float) -> dict:
    """What ``samevoice score`` prints."""
    target = trials["label"].to_numpy()
    cost = min_dcf(scores, target, p_tar)
    enrolled, tested = trials["enroll_speaker"], trials["trial_utt"].filter(target).hash()
    enrolled_codes, tested_codes = (ids.rank("dense").to_numpy() for ids in (enrolled, tested))
    groups = linked_groups(enrolled_codes, target, tested_codes)
    percent, low, high = lenient_eer_ci(scores, target, groups)
    return {
        "eer": percent,
        "ci_low": low,
        "ci_high": high,
        "min_dcf": cost,
        "p_tar": p_tar,
        "threshold": eer(scores, target)[1],
        "n_target": int(target.sum()),
        "n_nontarget": int((~target).sum()),
    }

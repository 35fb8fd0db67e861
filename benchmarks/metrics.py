"""Our metrics and scoring beside scikit-learn, llreval, SpeechBrain and plain loops."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from llreval.pav_rocch import PAV, ROCCH
from scipy.special import logit
from sklearn.metrics import roc_curve
from speechbrain.utils import metric_stats

from benchmarks import inputs
from benchmarks.timing import SAMEVOICE, Race, medians, process, race, script
from samevoice import verify

SCORE_SCRIPT = """
import sys, numpy as np, pandas as pd
from sklearn.metrics import roc_curve
kind, trials, scores = sys.argv[1:]
if kind == "CSV":
    table = pd.read_csv(trials).merge(pd.read_csv(scores))
    labels = table["label"] == "target"
else:
    table = pd.read_csv(trials, sep=" ", names=["label", "a", "b"])
    table = table.merge(pd.read_csv(scores, sep=" ", names=["a", "b", "score"]))
    labels = table["label"]
far, hits, _ = roc_curve(labels, table["score"])
print(100 * far[np.abs(far + hits - 1).argmin()], (1 - hits + 19 * far).min())
"""


def with_ours(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    return verify.eer(scores, labels)[0], verify.min_dcf(scores, labels)


def with_scikit_learn(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    far, hits, _ = roc_curve(labels, scores)
    return 100 * far[np.abs(far + hits - 1).argmin()], (1 - hits + 19 * far).min()


def with_llreval(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    hull = ROCCH(PAV(scores, labels.astype(int)))
    return 100 * hull.EER(), hull.Bayes_error_rate(logit(0.05)) / 0.05


def with_speechbrain(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    classes = torch.from_numpy(scores[labels]), torch.from_numpy(scores[~labels])
    cost, _ = metric_stats.minDCF(*classes, p_target=0.05)
    return 100 * metric_stats.EER(*classes)[0], cost / 0.05


def metrics() -> Iterator[str]:
    for count, rounds in {4000: 5, 40_000: 15, 600_000: 7, 10_000_000: 3}.items():
        ways = {"ours": with_ours, "scikit-learn": with_scikit_learn, "llreval": with_llreval}
        if count == 4000:  # its time and memory grow with the square of the count
            ways["SpeechBrain"] = with_speechbrain
        trials = inputs.scored_trials(count)
        timed = medians({name: partial(way, *trials) for name, way in ways.items()}, rounds)
        (ours, (eer, _)), fastest = timed.pop("ours"), min(timed, key=timed.__getitem__)
        theirs, (their_eer, _) = timed[fastest]
        yield Race(ours, theirs, eer, their_eer).line(
            f"EER and minDCF, {count:,} trials", f"{fastest}; EER {eer:.2f} and {their_eer:.2f} %"
        )


def bootstrap() -> Iterator[str]:
    scores, labels = inputs.scored_trials(10_000)
    groups = np.arange(10_000) // 250
    draws = np.arange(10_000).reshape(40, -1)[np.random.default_rng(0).integers(40, size=(300, 40))]
    result = race(
        lambda: verify.eer_ci(scores, labels, groups, n_boot=300),
        lambda: [with_scikit_learn(scores[rows.ravel()], labels[rows.ravel()]) for rows in draws],
    )
    yield result.line("300-fold speaker bootstrap, 10,000 trials")


def one_by_one(trials: pd.DataFrame, emb: dict[str, np.ndarray]) -> np.ndarray:
    pairs = zip(trials["enroll_speaker"], trials["trial_utt"], strict=True)
    vectors = ((emb[speaker], emb[clip]) for speaker, clip in pairs)
    return np.array([a @ b / (np.linalg.norm(a) * np.linalg.norm(b)) for a, b in vectors])


def scoring() -> Iterator[str]:
    pairs, utts, emb = inputs.embedded_trials(600_000)
    tested = pd.DataFrame({"utt_id": [*emb][1000:4000], "speaker": "nobody", "role": "trial"})
    _, grid = verify.build_trials(pd.concat([utts[:200], tested]))
    for kind, trials in {"200 speakers × 3,000 clips": grid, "random pairs": pairs}.items():
        ours = partial(verify.score_trials, trials, utts, emb)
        result = race(ours, partial(one_by_one, trials, emb))
        gap = np.abs(result.our_result - result.their_result).max()
        yield result.line(f"Scoring 600,000 trials, {kind}", f"largest difference {gap:.0e}")


def score_command() -> Iterator[str]:
    for kind in ("CSV", "VoxCeleb"):
        with tempfile.TemporaryDirectory() as folder:
            trials, scores = inputs.write_lists(Path(folder), 600_000, kind)
            ours = process(SAMEVOICE, "score", "--trials", trials, "--scores", scores, "--json")
            result = race(ours, script(SCORE_SCRIPT, kind, trials, scores), 7)
        eers = json.loads(result.our_result)["eer"], float(result.their_result.split()[0])
        job = f"`samevoice score`, 600,000 {kind} lines"
        yield result.line(job, "EER {:.2f} and {:.2f} %".format(*eers))

"""Inputs of any size, made from random numbers or from the embedded clips."""

from pathlib import Path

import numpy as np
import pandas as pd
import soxr

from samevoice import audio, book, diarize


def scored_trials(count: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    labels = rng.random(count) < 0.1
    return rng.normal(3.3 * labels), labels


def embedded_trials(count: int) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, np.ndarray]]:
    """Random pairs of 1,000 one-clip speakers and a clip for every 20 trials: 192 numbers each."""
    rng = np.random.default_rng(0)
    names = np.array([f"clip{n}" for n in range(1000 + count // 20)], dtype=object)
    utts = pd.DataFrame({"utt_id": names[:1000], "speaker": names[:1000], "role": "enroll"})
    sides = {"enroll_speaker": names[:1000], "trial_utt": names[1000:]}
    trials = pd.DataFrame({column: rng.choice(ids, count) for column, ids in sides.items()})
    vectors = rng.standard_normal((len(names), 192), dtype=np.float32)
    return trials, utts, dict(zip(names.tolist(), vectors, strict=True))


def write_lists(folder: Path, count: int, kind: str) -> tuple[Path, Path]:
    """A trial list and its shuffled scores: our CSV, or VoxCeleb's clip pairs with long ids."""
    rng, rows = np.random.default_rng(0), np.arange(count)
    if kind == "CSV":
        enrolled, tested = rows % 200, rows // 200
        target = enrolled == tested % 200
        first, second = np.char.mod("speaker%d", enrolled), np.char.mod("clip%06d", tested)
        trials = {"enroll_speaker": first, "trial_utt": second}
        trials["label"] = np.where(target, "target", "nontarget")
    else:
        clips = np.arange(count // 4)  # 120 for each speaker
        ids = np.array([f"id{n // 120:05}/{rng.bytes(6).hex()}/{n % 120:05}.wav" for n in clips])
        enrolled, target = rows // 4, rows % 2 == 0
        same_speaker = enrolled // 120 * 120 + (enrolled + rows % 4 + 1) % 120
        tested = np.where(target, same_speaker, enrolled + 120 * (rows % 4 + 1)) % len(ids)
        trials = {"label": target * 1, "enroll_speaker": ids[enrolled], "trial_utt": ids[tested]}
    table = pd.DataFrame(trials)
    scores = table.drop(columns="label").assign(score=rng.normal(3.3 * target).round(6))
    form = {"index": False} | ({} if kind == "CSV" else {"sep": " ", "header": False})
    table.to_csv(folder / "trials.txt", **form)
    scores.sample(frac=1, random_state=0).to_csv(folder / "scores.txt", **form)
    return folder / "trials.txt", folder / "scores.txt"


def talk(seconds: int) -> np.ndarray:
    """Five unseen speakers take turns, and say it all again until the time is up."""
    wave, _ = diarize.stage_conversation(book.timit("unseen"), n_speakers=5)
    return np.resize(wave, seconds * audio.SAMPLE_RATE)


def write_talk(folder: Path, seconds: int) -> Path:
    audio.save(folder / "talk.flac", talk(seconds))
    return folder / "talk.flac"


def write_corpus(folder: Path, copies: int) -> Path:
    """The 160 embedded clips. Each copy is at another speed, so its speakers are new ones."""
    for clip in book.timit().itertuples():
        wave = audio.load(clip.path)
        for copy in range(copies):
            path = folder / "corpus" / f"{clip.speaker}-{copy}" / f"{clip.path.stem}.wav"
            audio.save(path, soxr.resample(wave, 1 + 0.02 * copy, 1, "LQ"))
    return folder / "corpus"

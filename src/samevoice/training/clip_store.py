"""A corpus decoded once into a temporary file, so that crops are quick and memory stays small."""

import tempfile
from collections.abc import Sequence

import numpy as np
import pandas as pd

from samevoice import audio, jobs
from samevoice.files import cache_folder
from samevoice.hashes import hash_of


class ClipStore:
    """The clips of a corpus table, as 16-bit samples. ``store[i]`` is row i."""

    def __init__(self, clips: pd.DataFrame, *, progress: bool = False) -> None:
        self.speakers, self.names = pd.factorize(clips["speaker"], sort=True)
        lengths, hashes = [], []
        problems: dict[str, str] = {}
        bar = "Reading" if progress else None
        with tempfile.TemporaryFile(dir=cache_folder()) as file:
            for waves, refused in jobs.in_batches(
                _read, list(clips["path"]), size=16, progress=bar
            ):
                problems |= refused
                for wave in waves:
                    file.write(wave.data)
                    lengths.append(len(wave))
                    hashes.append(hash_of(wave).encode())
            if problems:
                raise jobs.BadClipsError(problems)
            file.flush()
            self._samples = np.asarray(np.memmap(file, dtype=np.int16, mode="r"))
        self.lengths = np.array(lengths)
        self.fingerprint = hash_of(self.speakers, *hashes)
        self._ends = self.lengths.cumsum()
        self.rows_of = list(pd.Series(self.speakers).groupby(self.speakers).indices.values())

    def __getitem__(self, row: int) -> np.ndarray:
        return self._samples[self._ends[row] - self.lengths[row] : self._ends[row]]

    def crop(self, rng: np.random.Generator, speaker: int, length: int) -> np.ndarray:
        """`length` samples from a random place in a speaker's clips. A short clip wraps around."""
        rows = self.rows_of[speaker]
        clip = self[rng.choice(rows, p=self.lengths[rows] / self.lengths[rows].sum())]
        start = rng.integers(max(1, len(clip) - length))
        # A trace of noise, so that a crop of digital silence still has a level.
        trace = (np.arange(length) % 2 / 100).astype(np.float32)
        return audio.set_level(np.resize(clip[start : start + length], length) + trace)


def _read(paths: Sequence[str]) -> tuple[list[np.ndarray], dict[str, str]]:
    problems: dict[str, str] = {}
    waves = jobs.usable_waves(paths, problems)
    return [(wave * (32767 / np.abs(wave).max())).astype(np.int16) for wave in waves], problems

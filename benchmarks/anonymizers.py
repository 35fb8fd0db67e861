"""McAdams beside a frame-by-frame SciPy version, and kNN conversion beside real time."""

from collections.abc import Iterator
from functools import partial

import librosa
import numpy as np
from scipy.signal import lfilter

from benchmarks import inputs
from benchmarks.timing import against_real_time, race
from samevoice import anonymizers, book


def frame_by_frame(wave: np.ndarray, alpha: float = 0.8) -> np.ndarray:
    """McAdams written plainly. The tests use it as their reference too."""
    window, output = np.sqrt(np.hanning(320)), np.zeros(len(wave))
    for start in range(0, len(wave) - 319, 160):
        frame = wave[start : start + 320] * window
        predictor = librosa.lpc(frame + 1e-16, order=20)
        poles = np.roots(predictor)
        angles = np.sign(poles.imag) * np.minimum(np.abs(np.angle(poles)) ** alpha, np.pi)
        moved = np.where(poles.imag == 0, poles, np.abs(poles) * np.exp(1j * angles))
        output[start : start + 320] += lfilter(predictor, np.poly(moved).real, frame) * window
    return output


def mcadams() -> Iterator[str]:
    wave = np.concatenate(book.waves(book.timit("unseen")[::4]))
    result = race(lambda: anonymizers.mcadams(wave), lambda: frame_by_frame(wave))
    yield result.line("McAdams, one minute", f"correlation {np.corrcoef(*result[2:])[0, 1]:.4f}")


def conversion() -> Iterator[str]:
    """With the default pool. It needs wav2vec2 from the hub."""
    load = partial(anonymizers.load_anonymizer, "knnvc_same_language")
    if system := book.when_reachable(load, "kNN conversion"):
        for seconds in (5, 60):
            run = partial(anonymizers.anonymize, system, inputs.talk(seconds), seed=0)
            yield against_real_time(f"kNN conversion, {seconds} s, pool ready", run, seconds)

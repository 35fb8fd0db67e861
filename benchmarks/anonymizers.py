"""McAdams beside a frame-by-frame SciPy version."""

from collections.abc import Iterator

import librosa
import numpy as np
from scipy.signal import lfilter

from benchmarks.timing import race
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

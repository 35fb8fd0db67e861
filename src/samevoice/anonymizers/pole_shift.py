"""McAdams anonymization (Patino et al., 2021): move each frame's resonances, keep its source."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from samevoice import audio
from samevoice.anonymizers.base import Speaker, Speech
from samevoice.errors import InputError

FRAME = 320
HOP = 160
ORDER = 20
ALPHA_RANGE = (0.5, 0.9)
WINDOW = np.sqrt(np.hanning(FRAME) * HOP / np.hanning(FRAME).sum())

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
_REAL_AXIS = 1e-7
_MOST_ROUNDS = 200


def mcadams(wave: ArrayLike, alpha: float = 0.8) -> np.ndarray:
    """Move every complex LPC pole from angle φ to φ**alpha. Length and level are kept."""
    if not 0 < alpha <= 2:
        raise InputError(f"alpha must be above 0 and at most 2, got {alpha}")
    samples = audio.as_wave(wave)
    if not samples.any():
        return samples.copy()
    padded = np.pad(samples / np.abs(samples).max(), (HOP, FRAME))
    shifted = _shift_frames(padded, float(alpha), WINDOW)
    return audio.match_level(shifted[HOP:-FRAME], samples)


def random_mcadams(speech: Speech, speaker: Speaker, rng: np.random.Generator) -> np.ndarray:
    """`mcadams` with a new alpha for each clip, as in VoicePrivacy 2024."""
    return mcadams(speech.wave, rng.uniform(*ALPHA_RANGE))


@_compiled
def _shift_frames(wave: np.ndarray, alpha: float, window: np.ndarray) -> np.ndarray:
    output = np.zeros_like(wave)
    real, imaginary = _spread_roots()
    for start in range(0, len(wave) - FRAME + 1, HOP):
        frame = wave[start : start + FRAME] * window
        if np.abs(frame).max() < 1e-9:
            continue
        predictor = burg(frame)
        # Neighbouring frames have similar poles, so the last ones are a good first guess.
        if not _refine_roots(predictor, real, imaginary):
            real, imaginary = _spread_roots()
            if not _refine_roots(predictor, real, imaginary):
                real, imaginary = _spread_roots()
                continue  # leave a gap: passing the frame through would leak the voice
        filtered = _filter(predictor, _polynomial(moved_poles(real, imaginary, alpha)), frame)
        for i in range(FRAME):
            output[start + i] += filtered[i] * window[i]
    return output


@_compiled
def burg(frame: np.ndarray) -> np.ndarray:
    """Linear prediction coefficients by Burg's method, starting with 1."""
    predictor, previous = np.zeros(ORDER + 1), np.zeros(ORDER + 1)
    predictor[0] = 1.0
    forward, backward = frame.copy(), frame.copy()
    floor = 1e-11 * (frame * frame).sum()  # keeps a pure tone's poles off the unit circle
    for order in range(1, ORDER + 1):
        ahead = forward[order:]
        cross, energy = 0.0, floor
        for i in range(len(ahead)):
            cross += ahead[i] * backward[i]
            energy += ahead[i] * ahead[i] + backward[i] * backward[i]
        reflection = -2 * cross / energy
        for i in range(len(ahead)):
            late, early = ahead[i], backward[i]
            ahead[i], backward[i] = late + reflection * early, early + reflection * late
        for i in range(order):
            previous[i] = predictor[i]
        for i in range(1, order + 1):
            predictor[i] += reflection * previous[order - i]
    return predictor


@_compiled
def _spread_roots() -> tuple[np.ndarray, np.ndarray]:
    angles = (np.arange(ORDER) + 0.3) * (2 * np.pi / ORDER)
    return 0.9 * np.cos(angles), 0.9 * np.sin(angles)


@_compiled
def _refine_roots(polynomial: np.ndarray, x: np.ndarray, y: np.ndarray) -> bool:
    """Move the guesses x + iy to the roots, by Aberth's method. False if they do not settle."""
    for i in range(ORDER):  # a mirrored pair could never split into two real roots
        x[i], y[i] = x[i] - 0.01 * y[i], y[i] + 0.01 * x[i]
    work = np.empty((6, ORDER))
    value_x, value_y, slope_x, slope_y = work[0], work[1], work[2], work[3]
    push_x, push_y = work[4], work[5]
    for _ in range(_MOST_ROUNDS):
        work[:] = 0.0
        for coefficient in polynomial:
            for i in range(len(x)):
                z, value = complex(x[i], y[i]), complex(value_x[i], value_y[i])
                slope = complex(slope_x[i], slope_y[i]) * z + value
                value = value * z + coefficient
                value_x[i], value_y[i] = value.real, value.imag
                slope_x[i], slope_y[i] = slope.real, slope.imag
        for other in range(ORDER):
            other_x, other_y = x[other], y[other]
            for i in range(len(x)):
                gap_x, gap_y = x[i] - other_x, y[i] - other_y
                closeness = 1 / (gap_x * gap_x + gap_y * gap_y + 1e-100)
                push_x[i] += gap_x * closeness
                push_y[i] -= gap_y * closeness
        moved = 0.0
        for i in range(len(x)):
            value = complex(value_x[i], value_y[i])
            divisor = complex(slope_x[i], slope_y[i]) - value * complex(push_x[i], push_y[i])
            step = value * divisor.conjugate() * (1 / (divisor.real**2 + divisor.imag**2 + 1e-200))
            x[i] -= step.real
            y[i] -= step.imag
            moved += step.real**2 + step.imag**2
        if moved < 1e-11:
            return True
    return False


@_compiled
def moved_poles(x: np.ndarray, y: np.ndarray, alpha: float) -> np.ndarray:
    """The poles x + iy after McAdams' move. Real poles stay."""
    poles = x + 1j * y
    for i, pole in enumerate(poles):
        if abs(pole.imag) > _REAL_AXIS:
            angle = min(np.arctan2(abs(pole.imag), pole.real) ** alpha, np.pi)
            poles[i] = abs(pole) * complex(np.cos(angle), np.sign(pole.imag) * np.sin(angle))
    return poles


@_compiled
def _polynomial(roots: np.ndarray) -> np.ndarray:
    polynomial = np.zeros(ORDER + 1, dtype=np.complex128)
    polynomial[0] = 1
    for count, root in enumerate(roots):
        for i in range(count + 1, 0, -1):
            polynomial[i] -= root * polynomial[i - 1]
    return polynomial.real.copy()


@_compiled
def _filter(numerator: np.ndarray, denominator: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Take the old resonances out of a frame and put the new ones in."""
    signal = np.zeros(ORDER + FRAME)
    for delay in range(ORDER + 1):
        delayed, weight = signal[ORDER + delay :], numerator[delay]
        for i in range(len(delayed)):
            delayed[i] += weight * frame[i]
    for i in range(FRAME):
        total = signal[ORDER + i]
        for delay in range(ORDER, 1, -1):
            total -= denominator[delay] * signal[np.uint64(ORDER + i - delay)]
        signal[ORDER + i] = total - denominator[1] * signal[np.uint64(ORDER + i - 1)]
    return signal[ORDER:]

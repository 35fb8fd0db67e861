"""Ways to change a recording without changing who is speaking."""

import numpy as np
import scipy.fft

from samevoice.audio import SAMPLE_RATE
from samevoice.conditions import add_noise, room_response
from samevoice.features import WINDOW

_BINS = np.arange(WINDOW // 2 + 1)
# Smooths a log spectrum by dropping the ripples that a pitch below 570 Hz would make.
_SMOOTHER = np.fft.rfft(
    np.fft.irfft(np.eye(len(_BINS))) * (np.abs(np.fft.fftfreq(WINDOW, 1 / WINDOW)) < 28)
).real.astype(np.float32)


def coloured_noise(rng: np.random.Generator, length: int) -> np.ndarray:
    """Noise anywhere from hiss to rumble."""
    spectrum = rng.standard_normal(2 * (length // 2 + 1), dtype=np.float32).view(np.complex64)
    slope = np.arange(30, 30 + len(spectrum), dtype=np.float32) ** -float(rng.uniform(0, 1.2))
    return scipy.fft.irfft(spectrum * slope, length)


def microphone_gains(rng: np.random.Generator, hertz: np.ndarray) -> np.ndarray:
    """A smooth random frequency response, sometimes with its low or high end cut off."""
    knots = 700 * np.expm1(np.linspace(0, np.log1p(hertz[-1] / 700), 7))
    gains = 10 ** (np.interp(hertz, knots, rng.normal(0, 3, len(knots))) / 20)
    if rng.random() < 0.2:
        gains /= np.sqrt(1 + (rng.uniform(50, 300) / (hertz + 1)) ** 4)
    if rng.random() < 0.2:
        gains /= np.sqrt(1 + (hertz / rng.uniform(3400, 7500)) ** 32)
    return gains.astype(np.float32)


def rerecord(rng: np.random.Generator, wave: np.ndarray, babble: np.ndarray) -> np.ndarray:
    """The same speech through another microphone, perhaps in another room and with noise."""
    if rng.random() < 0.1:  # a long pause
        pause = np.arange(len(wave)) < len(wave) * rng.uniform(0.2, 0.5)
        wave = np.where(pause[:: rng.choice([1, -1])], 0, wave)
    length = scipy.fft.next_fast_len(len(wave) + SAMPLE_RATE // 2, real=True)
    spectrum = scipy.fft.rfft(wave, length)
    spectrum *= microphone_gains(rng, scipy.fft.rfftfreq(length, 1 / SAMPLE_RATE))
    if rng.random() < 0.4:
        room = room_response(rng, rng.uniform(0.1, 0.6), rng.uniform(0, 15))
        spectrum *= scipy.fft.rfft(room, length)
    wave = scipy.fft.irfft(spectrum, length)[: len(wave)]
    if (draw := rng.random()) < 0.5:
        return add_noise(wave, coloured_noise(rng, len(wave)), rng.uniform(5, 35))
    return add_noise(wave, babble, rng.uniform(13, 25)) if draw < 0.6 else wave


def change_room_tone(rng: np.random.Generator, wave: np.ndarray) -> np.ndarray:
    """Cut the recording's own rumble, and add another room's rumble, mains hum and offset.

    Hardly anyone hears these, but a network would use them to name the recording.
    """
    length = scipy.fft.next_fast_len(len(wave), real=True)
    spectrum = scipy.fft.rfft(wave, length)
    hertz = scipy.fft.rfftfreq(length, 1 / SAMPLE_RATE)[: length * 1000 // SAMPLE_RATE]
    low = spectrum[: len(hertz)]
    if rng.random() < 0.5:
        low /= np.sqrt(1 + (rng.uniform(30, 100) / (hertz + 1)) ** 12)
    rumble = rng.standard_normal(len(hertz)) / (1 + (hertz / rng.uniform(20, 200)) ** 3)
    hum, harmonics = np.zeros(len(hertz)), np.arange(1, 9)
    hum[np.searchsorted(hertz, rng.choice([50, 60]) * harmonics)] = rng.random(8) ** 3 / harmonics
    phases = np.exp(2j * np.pi * rng.random(len(hertz)))
    for tone, chance in ((rumble * phases, 0.7), (hum * phases, 0.5), (hertz == 0, 0.3)):
        if rng.random() < chance:
            level = 10 ** (rng.uniform(-45, -12) / 20) * wave.std() * length / np.sqrt(2)
            low += tone * (level / np.linalg.norm(tone))
    return scipy.fft.irfft(spectrum, length)[: len(wave)]


def mask(rng: np.random.Generator, frames: np.ndarray) -> None:
    """Blank a few neighbouring frames and a few neighbouring bands, in place."""
    for view, widest in ((frames, 12), (frames.T, 8)):
        width = rng.integers(widest + 1)
        start = rng.integers(len(view) - width + 1)
        view[start : start + width] = 0


def formant_gains(power: np.ndarray, factor: float) -> np.ndarray:
    """Multiply `power` (frames, 201) by this to move its formants by `factor`, not its pitch."""
    source = np.minimum(_BINS / factor, _BINS[-1] - 1e-6)
    below, share = source.astype(int), (source % 1).astype(np.float32)
    moved = _SMOOTHER[:, below] * (1 - share) + _SMOOTHER[:, below + 1] * share
    return np.exp(np.log(power + 1e-9) @ (moved - _SMOOTHER))


def blend_colours(rng: np.random.Generator, batch: np.ndarray) -> None:
    """Pull most crops' average spectrum toward another crop's, in place.

    With one recording a speaker, that average would give the answer away.
    """
    means = batch.mean(axis=1, keepdims=True)
    shares = rng.random((len(batch), 1, 1)) * (rng.random((len(batch), 1, 1)) < 0.7)
    batch += shares.astype(np.float32) * (np.roll(means, 1, axis=0) - means)

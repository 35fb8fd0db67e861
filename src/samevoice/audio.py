"""Reading, checking and writing speech. A *wave* is a float32 mono array at 16 kHz."""

import io
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import soundfile
from numpy.typing import ArrayLike

from samevoice.errors import InputError
from samevoice.files import PathLike, atomic_path

SAMPLE_RATE = 16_000
MIN_SECONDS = 0.5
MAX_SECONDS = 3 * 3600

# A playlist posing as audio must not make the decoder open other files or addresses.
_ONLY_THIS_FILE = {"protocol_whitelist": "none"}
_DITHER_RMS = 5e-5  # about 1.5 steps of 16-bit audio


def load(path: PathLike) -> np.ndarray:
    """Read an audio file of any common format as float32, mono, 16 kHz."""
    try:
        with Path(path).open("rb") as file, av.open(file, "r", options=_ONLY_THIS_FILE) as source:
            return _decode(source)
    except av.FFmpegError as error:
        raise InputError(f"{path}: not audio, or damaged ({error.strerror})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _decode(source: av.container.InputContainer) -> np.ndarray:
    if not source.streams.audio:
        raise InputError("the file holds no audio")
    _check_length((source.duration or 0) / av.time_base)
    blocks = []
    for block in _resampled_seconds(source):
        blocks.append(block.to_ndarray().reshape(block.samples, -1).mean(axis=1))
        _check_length(len(blocks) - 1)
    if not blocks:
        raise InputError("the file holds no audio")
    return np.concatenate(blocks)


def _resampled_seconds(source: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE)
    for frame in source.decode(audio=0):
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"longer than the limit of {MAX_SECONDS // 3600} hours; split it first")


def as_wave(wave: ArrayLike) -> np.ndarray:
    """Return `wave` as a 1-D float32 array of finite samples, or say what is wrong with it."""
    if isinstance(wave, str | Path):
        raise InputError(f"expected samples, got the path {str(wave)!r}; read it with audio.load")
    samples = np.asarray(wave, dtype=np.float32)
    if samples.ndim != 1:
        raise InputError(f"a wave has one axis (mono samples), got shape {samples.shape}")
    if not np.isfinite(samples).all():
        raise InputError("the wave holds NaN or infinite samples")
    return samples


def check_speech(wave: ArrayLike) -> np.ndarray:
    """Like `as_wave`, and also refuse a clip that is silent, too short or too long."""
    samples = as_wave(wave)
    seconds = len(samples) / SAMPLE_RATE
    if seconds < MIN_SECONDS:
        raise InputError(f"too short: {seconds:.2f} s, and at least {MIN_SECONDS} s is needed")
    _check_length(seconds)
    if is_silent(samples):
        raise InputError("the clip is silent")
    return samples


def is_silent(wave: np.ndarray) -> bool:
    """True for a constant signal or faint, even hiss. Faint speech rises and falls, so it stays."""
    if wave.size == 0 or wave.min() == wave.max():
        return True
    if wave.std() > _DITHER_RMS:
        return False
    blocks = np.array_split(wave, max(1, len(wave) // 800))
    levels = np.array([block.std(dtype=np.float64) for block in blocks])
    return bool(levels.max() < 2 * levels.min())


def set_level(wave: np.ndarray, dbfs: float = -25.0) -> np.ndarray:
    """Scale a wave that is not silent so that its RMS level is `dbfs` decibels."""
    scaled = wave / np.abs(wave).max()
    scaled *= 10 ** (dbfs / 20) / scaled.std()
    return scaled


def to_mp3(wave: np.ndarray) -> bytes:
    """Encode a wave for listening: small, and at one comfortable level."""
    buffer = io.BytesIO()
    peak = np.abs(wave).max(initial=1e-9)
    soundfile.write(buffer, 0.7 * wave / peak, SAMPLE_RATE, format="MP3", compression_level=0.7)
    return buffer.getvalue()


def save(path: PathLike, wave: ArrayLike) -> None:
    """Write a wave, with no tags, in the format its extension names (.wav, .flac, .mp3, .ogg)."""
    if Path(path).suffix[1:].lower() not in ("wav", "flac", "mp3", "ogg"):
        raise InputError(f"{path}: name the output .wav, .flac, .mp3 or .ogg")
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        soundfile.write(file, np.clip(as_wave(wave), -1, 1), SAMPLE_RATE)

"""Reading, checking and writing speech. A *wave* is a float32 mono array at 16 kHz."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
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
        with _open(path) as source:
            wave = _decode(source)
            _check_whole(Path(path), source, len(wave) / SAMPLE_RATE)
            return wave
    except av.FFmpegError as error:
        raise InputError(f"{path}: not audio, or damaged ({error.strerror})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def holds_audio(path: PathLike) -> bool:
    """Whether a file starts like audio, whatever it is called."""
    try:
        with _open(path) as source:
            return bool(source.streams.audio)
    except (av.FFmpegError, OSError):
        return False


@contextmanager
def _open(path: PathLike) -> Iterator[av.container.InputContainer]:
    with (
        Path(path).open("rb") as file,
        av.open(file, "r", options=_ONLY_THIS_FILE) as source,
    ):
        yield source


def _decode(source: av.container.InputContainer) -> np.ndarray:
    if not source.streams.audio:
        raise InputError("the file holds no audio")
    check_length((source.duration or 0) / av.time_base)
    samples = bytearray()  # it grows in place, where a list of blocks would need twice the memory
    for seconds, block in enumerate(_resampled_seconds(source)):
        samples += block.to_ndarray().reshape(block.samples, -1).mean(axis=1).data
        check_length(seconds)
    if not samples:
        raise InputError("the file holds no audio")
    return np.frombuffer(samples, dtype=np.float32)


def _resampled_seconds(source: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE)
    for frame in source.decode(audio=0):
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _check_whole(path: Path, source: av.container.InputContainer, seconds: float) -> None:
    """Refuse a file that ends before its header says it should. Decoders pass over that."""
    stream, kind = source.streams.audio[0], source.format.name
    promised = float((stream.duration or 0) * (stream.time_base or 0))
    with path.open("rb") as file:
        header = file.read(1024)
    if header.startswith(b"RIFF"):
        size = int.from_bytes(header[4:8], "little")
        # A recorder that writes to a pipe cannot know the size, and puts a huge one.
        promised = seconds * size / path.stat().st_size if size < 0x7FFF0000 else 0
    elif kind == "nistsphere" and (count := re.search(rb"sample_count -i (\d+)", header)):
        promised = int(count[1]) / stream.cctx.rate
    elif kind == "aac" or (kind == "mp3" and not stream.start_time):
        promised = 0  # these state no length, and the decoder only guessed one
    if seconds < 0.98 * promised - 0.15:
        raise InputError(f"cut short: it holds {seconds:.1f} s of the {promised:.1f} s it promises")


def check_length(seconds: float) -> None:
    """Refuse audio that is over the limit."""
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
    check_length(seconds)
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


def check_output_name(path: PathLike) -> None:
    """Refuse a name that `save` could not write."""
    if Path(path).suffix.lower() not in (".wav", ".flac", ".mp3", ".ogg"):
        raise InputError(f"{path}: name the output .wav, .flac, .mp3 or .ogg")


def save(path: PathLike, wave: ArrayLike) -> None:
    """Write a wave, with no tags, in the format that its extension names."""
    check_output_name(path)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        soundfile.write(file, np.clip(as_wave(wave), -1, 1), SAMPLE_RATE)


def split_at_pauses(wave: np.ndarray, seconds: float) -> list[np.ndarray]:
    """Cut a wave at its quietest moments into pieces of at most `seconds`, none of them tiny."""
    longest, block = int(seconds * SAMPLE_RATE), SAMPLE_RATE // 10
    pieces = []
    while len(wave) > longest:
        earliest = min(longest, len(wave) // 2) * 2 // 3
        search = wave[earliest : min(longest, len(wave) - earliest)]
        levels = search[: len(search) // block * block].reshape(-1, block).std(axis=1)
        cut = earliest + block * int(levels.argmin()) + block // 2
        pieces.append(wave[:cut])
        wave = wave[cut:]
    return [*pieces, wave]


def match_level(wave: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Scale `wave` to the level of `like`, or lower if that would clip."""
    if not wave.any():
        return wave.astype(np.float32)
    gain = min(like.std() / max(wave.std(), 1e-30), 0.99 / np.abs(wave).max())
    return (wave * gain).astype(np.float32)

"""Voice activity: where anyone speaks, by Silero's network."""

import warnings
from functools import cache
from typing import Any

import numpy as np
import torch
from scipy import ndimage

from samevoice import audio, compute
from samevoice._imports import import_onnx_runtime

FRAME = 512
FRAME_SECONDS = FRAME / audio.SAMPLE_RATE

_BLOCK = 2000 * FRAME  # about a minute for one core, and the only audio that is copied
_LEVEL = 10 ** (-38 / 20)  # any louder, and voices from across the room count as speech
_STARTS_AT, _LASTS_UNTIL = 0.5, 0.3
_SHORTEST_PAUSE_SECONDS = 0.3


@cache
def _silero() -> Any:
    import_onnx_runtime()
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # the import leaves torch with one thread
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return silero_vad.load_silero_vad(sequence=True)


def speech_probabilities(wave: np.ndarray) -> np.ndarray:
    """How likely each 32 ms frame is to be speech. The recording's gain does not matter."""
    blocks = [wave[start : start + _BLOCK] for start in range(0, len(wave), _BLOCK)]
    if all(map(audio.is_silent, blocks)):
        return np.zeros(-(-len(wave) // FRAME), dtype=np.float32)
    power = np.average([block.var() for block in blocks], weights=[*map(len, blocks)])
    network, gain = _silero(), float(_LEVEL / np.sqrt(power))

    def listen(block: np.ndarray) -> np.ndarray:
        return network.audio_forward((block - block.mean()) * gain)

    return np.concatenate(compute.map_on_cores(listen, blocks))


def speech_frames(probabilities: np.ndarray) -> np.ndarray:
    """Stretches that are likely speech throughout and clearly speech somewhere, with tiny gaps."""
    clear, likely = probabilities > _STARTS_AT, probabilities > _LASTS_UNTIL
    return bridged(ndimage.binary_propagation(clear, mask=likely), _SHORTEST_PAUSE_SECONDS)


def bridged(frames: np.ndarray, seconds: float) -> np.ndarray:
    """Fill every gap that is shorter than `seconds`."""
    width = int(seconds / FRAME_SECONDS) | 1
    return ndimage.grey_closing(np.pad(frames, width), width)[width:-width]

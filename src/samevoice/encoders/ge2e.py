"""GE2E (Wan et al., 2018): a three-layer LSTM, with the weights that Resemblyzer ships."""

from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path

import librosa
import numpy as np
import torch
from scipy.ndimage import binary_dilation
from torch import Tensor, nn

from samevoice import compute, features
from samevoice._imports import import_quietly
from samevoice.audio import MIN_SECONDS, SAMPLE_RATE
from samevoice.encoders.base import PieceEncoder
from samevoice.hashes import hash_of

WINDOW_FRAMES = 160

_WINDOW_STEP = 77
_WINDOWS_AT_ONCE = 64
_VAD_BLOCK = 480
_HANN = np.hanning(features.WINDOW + 1)[:-1].astype(np.float32)


class GE2E(PieceEncoder):
    """Embeds overlapping 1.6 s windows of the speech and averages them, as Resemblyzer does."""

    name = "ge2e"
    size = 256

    def __init__(self) -> None:
        self._file = Path(str(distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")))
        state = torch.load(self._file, map_location="cpu", weights_only=True)["model_state"]
        self.network = nn.ModuleDict(
            {"lstm": nn.LSTM(40, 256, 3, batch_first=True), "linear": nn.Linear(256, self.size)}
        )
        self.network.load_state_dict({key: state[key] for key in self.network.state_dict()})
        self.network.eval().requires_grad_(False)
        self.n_weights = compute.count_weights(self.network)
        self.filters = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=features.WINDOW, n_mels=40).T
        self._detector = import_quietly("webrtcvad").Vad

    @cached_property
    def fingerprint(self) -> str:
        return hash_of(self._file.read_bytes())

    def embed_windows(self, windows: np.ndarray) -> Tensor:
        """Unit vectors (N, 256) for windows (N, frames, 40) of power through `filters`."""
        with torch.no_grad(), compute.fast_precision(torch.device("cpu")):
            _, (hidden, _) = self.network["lstm"](torch.from_numpy(windows))
        return nn.functional.normalize(self.network["linear"](hidden[-1].float()).relu())

    def embed_pieces(self, pieces: list[np.ndarray]) -> np.ndarray:
        per_piece = compute.map_on_cores(self._windows, pieces)
        # Windows all have one length, so those of different clips share a batch with no padding.
        windows = np.concatenate(per_piece)
        batches = np.array_split(windows, -(-len(windows) // _WINDOWS_AT_ONCE))
        vectors = torch.cat(compute.map_on_cores(self.embed_windows, batches))
        return np.stack([rows.mean(dim=0) for rows in vectors.split([*map(len, per_piece)])])

    def _windows(self, wave: np.ndarray) -> np.ndarray:
        speech = self._without_pauses(wave)
        # A last window is kept when speech fills three quarters of it.
        last_start = max(0, len(speech) // features.HOP - WINDOW_FRAMES * 3 // 4)
        starts = np.arange(0, last_start + 1, _WINDOW_STEP)
        shortfall = max(0, (starts[-1] + WINDOW_FRAMES) * features.HOP - len(speech))
        spectra = features.power_spectra(np.pad(speech, (0, shortfall)), _HANN)
        power = np.concatenate([block @ self.filters for block in spectra])
        return power[starts[:, None] + np.arange(WINDOW_FRAMES)]

    def _without_pauses(self, wave: np.ndarray) -> np.ndarray:
        blocks = wave[: len(wave) // _VAD_BLOCK * _VAD_BLOCK].reshape(-1, _VAD_BLOCK)
        detector = self._detector(3)
        pcm = (blocks.clip(-1, 1) * 32767).round().astype(np.int16)
        votes = np.array([detector.is_speech(block.tobytes(), SAMPLE_RATE) for block in pcm])
        majority = np.convolve(votes, np.ones(8))[4 : 4 + len(votes)] > 4
        speech = blocks[binary_dilation(majority, np.ones(7))].ravel()
        return speech if len(speech) >= MIN_SECONDS * SAMPLE_RATE else wave

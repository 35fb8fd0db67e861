"""Chapter 05's experiment: a tiny CNN, trained in seconds on a few clips."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from samevoice import features, verify
from samevoice.networks.losses import AAMSoftmax, Softmax
from samevoice.networks.tiny_cnn import TinyCnn

CROP_FRAMES = 150
STEPS = 200


def spectrogram(wave: np.ndarray) -> Tensor:
    """The log-mel frames of a clip, minus their overall level."""
    frames = features.logmel(wave)
    return torch.from_numpy(frames - frames.mean())


def random_crop(frames: Tensor) -> Tensor:
    """1.5 s from a random place. A shorter clip wraps around."""
    start = int(torch.randint(max(1, len(frames) - CROP_FRAMES + 1), ()))
    return frames[torch.arange(start, start + CROP_FRAMES) % len(frames)]


def train_tiny(
    spectrograms: Sequence[Tensor], speakers: pd.Series, *, margin: float | None, seed: int
) -> TinyCnn:
    """Train with AAM-softmax and this `margin`, or with plain softmax when it is None."""
    torch.manual_seed(seed)
    codes, names = pd.factorize(speakers)
    labels, network = torch.tensor(codes), TinyCnn()
    size = network.project.out_features
    head = Softmax(size, len(names)) if margin is None else AAMSoftmax(size, len(names), margin)
    optimizer = torch.optim.Adam([*network.parameters(), *head.parameters()], lr=1e-3)
    for _ in range(STEPS):
        chosen = torch.randint(len(spectrograms), (32,))
        crops = torch.stack([random_crop(spectrograms[index]) for index in chosen])
        loss = head(network(crops), labels[chosen])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return network.eval()


@torch.no_grad()
def embed(network: nn.Module, spectrograms: Sequence[Tensor]) -> np.ndarray:
    """One unit row per whole clip."""
    return verify.unit_rows(torch.cat([network(frames[None]) for frames in spectrograms]).numpy())


def assign_parts(clips: pd.DataFrame) -> pd.Series:
    """Name each TIMIT clip's part. Both tests use each speaker's last five sentences."""
    late = clips.groupby("speaker").cumcount() >= 5
    probe = clips["group"] == "probe"
    parts = np.select(
        [probe & ~late, probe, late], ["training", "unseen sentences", "unseen speakers"], "unused"
    )
    return pd.Series(parts, index=clips.index)

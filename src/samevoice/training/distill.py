"""Learning from GE2E, which has heard thousands of voices that our corpus lacks."""

import numpy as np
import torch
from torch import Tensor, nn

from samevoice.encoders.ge2e import GE2E

_MEAN_POWER = 0.6  # of a frame's bins at about the level that GE2E is given
_VOICE_SHARE = 0.3


class Distillation(nn.Module):
    """A loss: how badly a linear map of our embedding predicts GE2E's, made from the clean crop."""

    totals: Tensor
    counts: Tensor

    def __init__(self, size: int, n_voices: int) -> None:
        super().__init__()
        self._teacher = GE2E()
        self.predict = nn.Linear(size, GE2E.size)
        self.register_buffer("totals", torch.zeros(n_voices, GE2E.size))
        self.register_buffer("counts", torch.zeros(n_voices, 1))

    def forward(self, embeddings: Tensor, voices: Tensor, clean_power: np.ndarray) -> Tensor:
        gains = _MEAN_POWER / clean_power.mean(axis=(1, 2), keepdims=True)
        rows = self._teacher.embed_windows(clean_power @ self._teacher.filters * gains)
        taught = torch.from_numpy(rows).to(embeddings.device)
        self.totals.index_add_(0, voices, taught)
        self.counts.index_add_(0, voices, torch.ones_like(taught[:, :1]))
        # One short crop is a noisy view of a voice, so mix in the voice's mean so far. Then
        # remove the mean of all voices, which says nothing about any of them.
        target = taught.lerp(self.totals[voices] / self.counts[voices], _VOICE_SHARE)
        target -= self.totals.sum(dim=0) / self.counts.sum()
        return 1 - torch.cosine_similarity(self.predict(embeddings), target).mean()

"""Training heads: they turn embeddings and speaker numbers into a loss, and are then dropped."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Softmax(nn.Module):
    """Plain classification: a linear layer and cross-entropy."""

    def __init__(self, size: int, n_speakers: int) -> None:
        super().__init__()
        self.linear = nn.Linear(size, n_speakers)

    def forward(self, embeddings: Tensor, speakers: Tensor) -> Tensor:
        return functional.cross_entropy(self.linear(embeddings), speakers)


class AAMSoftmax(nn.Module):
    """Classification by angle, where the true speaker must win by `margin` radians."""

    def __init__(self, size: int, n_speakers: int, margin: float = 0.2, scale: float = 30) -> None:
        super().__init__()
        self.centres = nn.Parameter(nn.init.xavier_uniform_(torch.empty(n_speakers, size)))
        self.margin, self.scale = margin, scale

    def forward(self, embeddings: Tensor, speakers: Tensor) -> Tensor:
        cosines = functional.normalize(embeddings) @ functional.normalize(self.centres).T
        angles = cosines.gather(1, speakers[:, None]).clamp(-1 + 1e-6, 1 - 1e-6).acos()
        widened = (angles + self.margin).clamp(max=torch.pi).cos()
        logits = self.scale * cosines.scatter(1, speakers[:, None], widened)
        return functional.cross_entropy(logits, speakers)

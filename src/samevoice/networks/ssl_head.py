"""A small head that reads the speaker out of a frozen self-supervised model."""

import torch
from torch import Tensor, nn


class SslHead(nn.Module):
    """Pooled layers (batch, layers, width) to embeddings: a learned mix of layers, then linear."""

    def __init__(self, layers: int = 4, width: int = 1536, size: int = 192) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(layers * width, affine=False)
        self.layer_logits = nn.Parameter(torch.zeros(layers, 1))
        self.project = nn.Linear(width, size)

    def forward(self, x: Tensor) -> Tensor:
        layers = self.norm(x.flatten(1)).view_as(x)
        return self.project((self.layer_logits.softmax(dim=0) * layers).sum(dim=1))

"""The parts that the x-vector and ECAPA-TDNN share. Tensors are (batch, frames, channels)."""

import torch
from torch import Tensor, nn


class TDNN(nn.Module):
    """A time-delay layer: one linear map over a few neighbouring frames, ReLU, batch norm."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.kernel, self.dilation = kernel, dilation
        self.linear = nn.Linear(kernel * inputs, outputs)
        self.norm = nn.BatchNorm1d(outputs)

    def with_neighbours(self, x: Tensor) -> Tensor:
        """Lay each frame's neighbours side by side. The clip is mirrored at both ends."""
        if self.kernel == 1:
            return x
        reach, frames = self.dilation * (self.kernel // 2), x.shape[1]
        x = torch.cat([x[:, 1 : reach + 1].flip(1), x, x[:, -reach - 1 : -1].flip(1)], dim=1)
        starts = range(0, 2 * reach + 1, self.dilation)
        return torch.cat([x[:, start : start + frames] for start in starts], dim=2)

    def forward(self, x: Tensor) -> Tensor:
        x = self.with_neighbours(x)
        rows = self.norm(self.linear(x.flatten(0, 1)).relu_())
        return rows.view(x.shape[0], x.shape[1], -1)


def statistics(x: Tensor, weights: Tensor | None = None) -> Tensor:
    """Each channel's mean and standard deviation over time, shape (batch, 2 * channels).

    `weights` sum to 1 over time; without them every frame counts the same.
    """

    def average(values: Tensor) -> Tensor:
        return values.mean(dim=1) if weights is None else (weights * values).sum(dim=1)

    mean = average(x)
    variance = average((x - mean[:, None]).square()).float()
    return torch.cat([mean.float(), variance.clamp(min=1e-12).sqrt()], dim=1)

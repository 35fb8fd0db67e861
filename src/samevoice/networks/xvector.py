"""The x-vector network (Snyder et al., 2018)."""

from torch import Tensor, nn

from samevoice.networks.layers import TDNN, statistics


class XVector(nn.Module):
    """Five time-delay layers, the mean and standard deviation over time, and a linear layer."""

    def __init__(
        self, bands: int = 80, channels: int = 512, merged: int = 1500, size: int = 512
    ) -> None:
        super().__init__()
        self.frames = nn.Sequential(
            TDNN(bands, channels, kernel=5),
            TDNN(channels, channels, kernel=3, dilation=2),
            TDNN(channels, channels, kernel=3, dilation=3),
            TDNN(channels, channels),
            TDNN(channels, merged),
        )
        self.pooled_norm = nn.BatchNorm1d(2 * merged)
        self.project = nn.Linear(2 * merged, size)

    def forward(self, x: Tensor) -> Tensor:
        return self.project(self.pooled_norm(statistics(self.frames(x))))

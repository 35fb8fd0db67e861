"""The smallest network worth training: chapter 05 builds it by hand."""

from torch import Tensor, nn


class TinyCnn(nn.Module):
    """Three convolution blocks, a mean over time and a narrow linear layer."""

    def __init__(self, bands: int = 80, channels: int = 96, size: int = 64) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(
                nn.Sequential(nn.Conv1d(inputs, channels, 5), nn.BatchNorm1d(channels), nn.ReLU())
                for inputs in (bands, channels, channels)
            )
        )
        self.project = nn.Linear(channels, size)

    def forward(self, x: Tensor) -> Tensor:
        return self.project(self.blocks(x.transpose(1, 2)).mean(dim=2))

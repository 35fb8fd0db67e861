"""The last step of training: shrink the directions in which one voice varies."""

import numpy as np
import pandas as pd
import torch
from torch import nn


def whiten(layer: nn.Linear, embeddings: np.ndarray, speakers: np.ndarray) -> None:
    """Centre a network's last `layer` and fold within-speaker whitening into it, in place."""
    groups = pd.DataFrame(embeddings.astype(np.float64)).groupby(speakers)
    residuals = embeddings - groups.transform("mean").to_numpy()
    variances, directions = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    # Adding the mean variance keeps rarely used directions from being blown up.
    transform = directions / np.sqrt(variances + variances.mean() + 1e-12) @ directions.T
    matrix = torch.from_numpy(transform).to(layer.weight)
    centre = torch.tensor(groups.mean().mean().to_numpy()).to(layer.weight)
    with torch.no_grad():
        layer.weight.copy_(matrix @ layer.weight)
        layer.bias.copy_(matrix @ (layer.bias - centre))

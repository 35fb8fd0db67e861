"""The last step of training: shrink the directions in which one voice varies."""

import numpy as np
import pandas as pd
import torch
from torch import nn


def whitening(embeddings: np.ndarray, speakers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre to subtract from an embedding, and the symmetric matrix to multiply it by."""
    groups = pd.DataFrame(embeddings.astype(np.float64)).groupby(speakers)
    residuals = embeddings - groups.transform("mean").to_numpy()
    variances, directions = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    # Adding the mean variance keeps rarely used directions from being blown up.
    matrix = directions / np.sqrt(variances + variances.mean() + 1e-12) @ directions.T
    return groups.mean().mean().to_numpy(), matrix


def whiten(layer: nn.Linear, embeddings: np.ndarray, speakers: np.ndarray) -> None:
    """Fold `whitening` into a network's last `layer`, in place."""
    centre, matrix = (torch.tensor(x).to(layer.weight) for x in whitening(embeddings, speakers))
    with torch.no_grad():
        layer.weight.copy_(matrix @ layer.weight)
        layer.bias.copy_(matrix @ (layer.bias - centre))

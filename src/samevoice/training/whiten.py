"""The last step of training: shrink the directions in which one voice varies."""

import numpy as np
import torch
from torch import nn

from samevoice.backends import fit_whitening


def whiten(layer: nn.Linear, embeddings: np.ndarray, speakers: np.ndarray) -> None:
    """Fold `fit_whitening` into a network's last `layer`, in place."""
    fitted = fit_whitening(embeddings, speakers)
    centre, matrix = (torch.tensor(x).to(layer.weight) for x in (fitted.centre, fitted.matrix))
    with torch.no_grad():
        layer.weight.copy_(matrix @ layer.weight)
        layer.bias.copy_(matrix @ (layer.bias - centre))

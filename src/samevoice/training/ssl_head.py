"""Training a small speaker head on a frozen wav2vec2."""

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from samevoice import audio
from samevoice.networks.losses import AAMSoftmax
from samevoice.networks.model import Model
from samevoice.training.clip_store import ClipStore
from samevoice.training.whiten import whiten

_CROPS_EACH = 6
_CROP_SAMPLES = 5 * audio.SAMPLE_RATE // 2
_STEPS = 400


def train_ssl_head(clips: pd.DataFrame, *, seed: int = 0, progress: bool = False) -> Model:
    """The backbone never changes, so each crop passes through it only once."""
    torch.manual_seed(seed)
    rng, model = np.random.default_rng(seed), Model("ssl-head")
    store, network = ClipStore(clips, progress=progress), model.network
    speakers = torch.arange(len(store.names)).repeat(_CROPS_EACH)
    crops = (store.crop(rng, speaker, _CROP_SAMPLES) for speaker in speakers.tolist())
    bar = tqdm(crops, "wav2vec2", len(speakers), disable=not progress)
    pooled = torch.stack([model.inputs(crop) for crop in bar])

    head = AAMSoftmax(network.project.out_features, len(store.names))
    optimizer = torch.optim.AdamW([*network.parameters(), *head.parameters()], lr=3e-3)
    for chosen in torch.randint(len(speakers), (_STEPS, 128)):
        loss = head(network(pooled[chosen]), speakers[chosen])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with torch.no_grad():
        whiten(network.project, network.eval()(pooled).numpy(), speakers.numpy())
    return model

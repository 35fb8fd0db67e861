"""The semi-informed attacker: ecapa-small, fine-tuned on speech from the same anonymizer."""

import logging

import pandas as pd

from samevoice import jobs
from samevoice.encoders import Encoder, load_encoder, load_network
from samevoice.files import cache_folder
from samevoice.hashes import corpus_hash, hash_of
from samevoice.networks.model import MODEL_FILE
from samevoice.training import Recipe, train

BASE = "ecapa-small"

_CROPS_PER_CLIP = 14
_STEP_RANGE = (100, 2000)


def fine_tuned(
    training: pd.DataFrame, *, steps: int | None = None, progress: bool = False
) -> Encoder:
    """Fine-tune on a corpus table. Without `steps`, more clips earn a longer run. It is cached."""
    fewest, most = _STEP_RANGE
    steps = steps or min(max(fewest, _CROPS_PER_CLIP * len(training) // Recipe.batch_size), most)
    recipe = Recipe(steps=steps, learning_rate=1e-3, speeds=(1.0,))
    key = repr((corpus_hash(training), recipe, load_encoder(BASE).fingerprint))
    folder = cache_folder() / "attackers" / hash_of(key.encode())
    if not (folder / MODEL_FILE).exists():
        train(load_network(BASE), _usable(training), folder, recipe, progress=progress)
    encoder = load_encoder(folder)
    encoder.name = BASE
    return encoder


def _usable(training: pd.DataFrame) -> pd.DataFrame:
    """An anonymizer may turn a piece with no words into silence. The attacker does without it."""
    problems: dict[str, str] = {}
    for _ in jobs.usable_waves(list(training["path"]), problems):
        pass
    for reason in problems.values():
        logging.getLogger("samevoice").warning("Left out of the attacker's training: %s", reason)
    return training[~training["path"].map(str).isin(problems)]

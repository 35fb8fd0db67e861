"""The semi-informed attacker, who learns from speech that went through the same anonymizer."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from samevoice.encoders import Encoder, embed_files, load_encoder, load_network
from samevoice.encoders.corpus import embed_corpus
from samevoice.files import cache_folder
from samevoice.hashes import corpus_hash, hash_of
from samevoice.networks.model import MODEL_FILE
from samevoice.training import Recipe, train
from samevoice.training.whiten import whitening
from samevoice.verify import unit_rows

BASE = "ecapa-small"

_CROPS_PER_CLIP = 10
_STEP_RANGE = (100, 2000)


def attack_embeddings(
    training: pd.DataFrame, paths: Sequence[Path], *, steps: int | None, progress: bool
) -> dict[str, tuple[np.ndarray, str]]:
    """The attacker's vectors for `paths`, and their fingerprint, under each of its two encoders.

    One is ecapa-small, fine-tuned. The other joins that to GE2E, shrunk in the directions that
    the anonymizer's random draws move it in.
    """
    ge2e = load_encoder("ge2e")
    usable, known, skipped = embed_corpus(ge2e, training, skip_bad=True, progress=progress)
    if skipped:  # an anonymizer may turn a piece with no words into silence
        logging.getLogger("samevoice").warning("In the attacker's training speech, %s", skipped)
    centre, matrix = whitening(known, usable["speaker"].to_numpy())
    adapted = unit_rows((embed_files(ge2e, paths, progress=progress) - centre) @ matrix)
    tuned = _fine_tuned(usable, steps, progress)
    vectors = embed_files(tuned, paths, progress=progress)
    joined = unit_rows(np.hstack([vectors, adapted]))
    return {
        BASE: (vectors, tuned.fingerprint),
        f"{BASE}+ge2e": (joined, f"{tuned.fingerprint}+{ge2e.fingerprint}"),
    }


def _fine_tuned(training: pd.DataFrame, steps: int | None, progress: bool) -> Encoder:
    """Without `steps`, more clips earn a longer run. The result is cached."""
    fewest, most = _STEP_RANGE
    steps = steps or min(max(fewest, _CROPS_PER_CLIP * len(training) // Recipe.batch_size), most)
    # Speeds multiply the voices to learn, which only a long run has time for.
    speeds = (0.9, 1.0, 1.1) if steps >= 1000 else (1.0,)
    recipe = Recipe(steps=steps, learning_rate=1.5e-3, speeds=speeds)
    key = repr((corpus_hash(training), recipe, load_encoder(BASE).fingerprint))
    folder = cache_folder() / "attackers" / hash_of(key.encode())
    if not (folder / MODEL_FILE).exists():
        train(load_network(BASE), training, folder, recipe, progress=progress)
    encoder = load_encoder(folder)
    encoder.name = f"{BASE}, fine-tuned"
    return encoder

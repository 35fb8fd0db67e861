"""Training or fine-tuning a speaker network with AAM-softmax."""

import copy
import json
import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from tqdm import tqdm

from samevoice import audio, compute, cores
from samevoice.encoders.neural import NeuralEncoder, weights_hash
from samevoice.errors import InputError
from samevoice.files import PathLike, atomic_path
from samevoice.networks.losses import AAMSoftmax
from samevoice.networks.model import MODEL_FILE, Model
from samevoice.tables import require_columns
from samevoice.training.batches import Batch, Batches
from samevoice.training.clip_store import ClipStore
from samevoice.training.distill import Distillation
from samevoice.training.recipe import SMALL_SETTINGS, Recipe
from samevoice.training.validation import Validation, hold_out
from samevoice.training.whiten import whiten

CHECKPOINT_FILE = "checkpoint.pt"
HISTORY_FILE = "history.csv"
RUN_FILE = "run.json"

_STEPS_PER_CHECKPOINT = 100
_VALIDATIONS = 8


def new_model(
    architecture: str = "ecapa", *, seed: int = 0, centre_bands: bool = True, **settings: object
) -> Model:
    """An untrained network of a size that trains on a laptop, unless `settings` say otherwise."""
    if architecture not in SMALL_SETTINGS:
        raise InputError(f"cannot train {architecture!r}; choose {', '.join(SMALL_SETTINGS)}")
    torch.manual_seed(seed)
    return Model(architecture, SMALL_SETTINGS[architecture] | settings, centre_bands)


def train(
    model: Model,
    clips: pd.DataFrame,
    folder: PathLike,
    recipe: Recipe,
    *,
    validation: pd.DataFrame | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Train a copy of `model` on a corpus table, save it in `folder`, and return the history.

    A new model is trained from scratch, and a loaded one is fine-tuned. Calling again with the
    same arguments resumes. Without `validation` clips, some speakers are held out.
    """
    require_columns(clips, ["speaker", "path"])
    if validation is None:
        clips, validation = hold_out(clips, recipe.seed)
    if clips["speaker"].nunique() < 2:
        raise InputError("training needs at least two speakers")
    folder, held_out = Path(folder), Validation(validation, clips["speaker"])
    store = ClipStore(clips, progress=progress)
    start = weights_hash(model.network, asdict(model))
    _claim(folder, asdict(recipe) | {"corpus": store.fingerprint, "start": start})
    if not (folder / MODEL_FILE).exists():
        _Run(copy.deepcopy(model), store, recipe, folder).finish(held_out, progress)
    return pd.read_csv(folder / HISTORY_FILE)


def _claim(folder: Path, settings: dict) -> None:
    """Make `folder` this run's, refusing one that holds another run or another model."""
    file, wanted = folder / RUN_FILE, json.loads(json.dumps(settings))
    if file.exists():
        found = json.loads(file.read_text(encoding="utf-8"))
        if changed := [name for name in wanted if found.get(name) != wanted[name]]:
            raise InputError(f"{folder} holds a run with another {changed[0]}; use a new folder")
    elif any((folder / name).exists() for name in (MODEL_FILE, HISTORY_FILE, CHECKPOINT_FILE)):
        raise InputError(f"{folder} already holds a model; use a new folder")
    with atomic_path(file) as scratch:
        scratch.write_text(json.dumps(wanted, indent=2) + "\n", encoding="utf-8")


def _is_trained(network: nn.Module) -> bool:
    return any(getattr(layer, "num_batches_tracked", 0) for layer in network.modules())


class _Run:
    def __init__(self, model: Model, store: ClipStore, recipe: Recipe, folder: Path) -> None:
        self.model, self.store, self.recipe, self.folder = model, store, recipe, folder
        self.batches, self.device = Batches(store, model, recipe), compute.best_device()
        torch.manual_seed(recipe.seed)
        size, n_voices = model.network.project.out_features, self.batches.n_voices
        self.head = AAMSoftmax(size, n_voices)
        self.parts = nn.ModuleDict({"network": model.network, "head": self.head})
        if recipe.distill:
            self.parts["distill"] = Distillation(size, n_voices)
        self.parts.to(self.device)
        self.optimizer = torch.optim.AdamW(
            self.parts.parameters(), weight_decay=recipe.weight_decay, fused=True
        )
        self.losses: list[float] = []
        self.history: list[dict] = []

    def finish(self, validation: Validation, progress: bool) -> None:
        self._resume()
        if not self.losses and _is_trained(self.model.network):
            self._place_centres()
        steps = self.recipe.steps
        checks = {steps * part // _VALIDATIONS for part in range(1, _VALIDATIONS)}
        remaining = range(len(self.losses), steps)
        bar = tqdm(remaining, "Training", steps, initial=len(self.losses), disable=not progress)
        with cores.one_blas_thread():
            for step in bar:
                self.losses.append(self._step(step))
                if step + 1 in checks:
                    bar.set_postfix(self._validate(validation))
                if (step + 1) % _STEPS_PER_CHECKPOINT == 0:
                    self._checkpoint()
        whiten(self.model.network.project, *self._sample_embeddings())
        self._validate(validation)
        with atomic_path(self.folder / HISTORY_FILE) as scratch:
            pd.DataFrame(self.history).to_csv(scratch, index=False)
        self.model.save(self.folder)
        (self.folder / CHECKPOINT_FILE).unlink(missing_ok=True)

    @torch.no_grad()
    def _place_centres(self) -> None:
        """Start each voice's centre where the network puts it. Random ones would undo training."""
        self.parts.train()
        centres = torch.zeros_like(self.head.centres)
        batches = min(self.recipe.steps, 1 + 4 * len(centres) // self.recipe.batch_size)
        for step in range(self.recipe.steps, self.recipe.steps + batches):
            batch = self.batches[step]
            directions = nn.functional.normalize(self._embed(batch.inputs))
            centres.index_add_(0, batch.voices.to(self.device), directions)
        self.head.centres.copy_(nn.functional.normalize(centres + 0.1 * self.head.centres))

    def _step(self, step: int) -> float:
        done = (step + 1) / self.recipe.steps
        rise, fall = 10 * done, (1 + math.cos(math.pi * step / self.recipe.steps)) / 2
        self.optimizer.param_groups[0]["lr"] = self.recipe.learning_rate * min(rise, fall)
        self.head.margin = self.recipe.margin * min(1, done / 0.3)
        self.parts.train()
        loss = self._loss(self.batches[step])
        if not loss.isfinite():
            raise InputError(f"the loss is not finite at step {step}; lower the learning rate")
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def _embed(self, inputs: Tensor) -> Tensor:
        with compute.fast_precision(self.device):
            return self.model.network(inputs.to(self.device)).float()

    def _loss(self, batch: Batch) -> Tensor:
        embeddings, voices = self._embed(batch.inputs), batch.voices.to(self.device)
        loss = self.head(embeddings, voices)
        if self.recipe.distill:
            disagreement = self.parts["distill"](embeddings, voices, batch.clean_power)
            loss = loss + self.recipe.distill * disagreement
        return loss

    @torch.no_grad()
    def _sample_embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        """Embeddings of eight plain 3 s crops from each of up to 1,000 speakers."""
        self.parts.eval()
        rng = np.random.default_rng(self.recipe.seed)
        speakers = rng.permutation(len(self.store.names))[:1000]
        embeddings = []
        for speaker in speakers:
            crops = (self.store.crop(rng, speaker, 3 * audio.SAMPLE_RATE) for _ in range(8))
            embeddings.append(self._embed(torch.stack([self.model.inputs(x) for x in crops])))
        return torch.cat(embeddings).cpu().numpy(), speakers.repeat(8)

    def _validate(self, validation: Validation) -> dict:
        eer = validation.eer(NeuralEncoder(self.model, "in training"))
        row = {"loss": round(float(np.mean(self.losses[-50:])), 3), "validation_eer": round(eer, 2)}
        self.history.append({"step": len(self.losses)} | row)
        return row

    def _checkpoint(self) -> None:
        state = {"parts": self.parts.state_dict(), "optimizer": self.optimizer.state_dict()}
        with atomic_path(self.folder / CHECKPOINT_FILE) as scratch, scratch.open("wb") as file:
            torch.save(state | {"losses": self.losses, "history": self.history}, file)

    def _resume(self) -> None:
        if (file := self.folder / CHECKPOINT_FILE).exists():
            state = torch.load(file, map_location=self.device, weights_only=True)
            self.parts.load_state_dict(state["parts"])
            self.optimizer.load_state_dict(state["optimizer"])
            self.losses, self.history = state["losses"], state["history"]

"""Batches of augmented crops. A batch depends only on the seed and the step, so a run resumes."""

from typing import NamedTuple

import numpy as np
import soxr
import torch
from torch import Tensor

from samevoice import audio, features
from samevoice.networks.model import Model
from samevoice.training import augment
from samevoice.training.clip_store import ClipStore
from samevoice.training.recipe import Recipe

_PITCH_JITTER = 0.05
_AUGMENTED_SHARE = 0.6
_ROOM_TONE_SHARE = 0.85


class Batch(NamedTuple):
    inputs: Tensor  # (batch, frames, bands)
    voices: Tensor  # one number for each speaker at each speed
    clean_power: np.ndarray  # (batch, frames, 201): the same crops before any room or noise


class Batches:
    """``batches[step]`` draws speakers almost evenly, however much each of them recorded."""

    def __init__(self, store: ClipStore, model: Model, recipe: Recipe) -> None:
        self.store, self.model, self.recipe = store, model, recipe
        self.n_voices = len(store.names) * len(recipe.speeds)
        # Thirty times the speech earns a speaker about twice the crops.
        shares = np.bincount(store.speakers, store.lengths) ** 0.25
        self._shares = shares / shares.sum()
        self._length = round(recipe.crop_seconds * audio.SAMPLE_RATE) - 1

    def __getitem__(self, step: int) -> Batch:
        recipe, rng = self.recipe, np.random.default_rng([self.recipe.seed, step])
        speakers = rng.choice(len(self._shares), recipe.batch_size, p=self._shares)
        speeds = rng.integers(len(recipe.speeds), size=recipe.batch_size)
        # Pitch changes with mood, so it is jittered within a voice while the formants stay.
        jitters = np.exp(rng.normal(0, _PITCH_JITTER * recipe.augment, recipe.batch_size))
        rates = np.take(recipe.speeds, speeds) * jitters
        waves = [self._crop(rng, *draw) for draw in zip(speakers, rates, strict=True)]
        examples = [
            self._example(rng, wave, jitter, babble=waves[index - 1])
            for index, (wave, jitter) in enumerate(zip(waves, jitters, strict=True))
        ]
        inputs, clean_power = map(np.stack, zip(*examples, strict=True))
        if recipe.augment:
            augment.blend_colours(rng, inputs)
        voices = speakers * len(recipe.speeds) + speeds
        return Batch(torch.from_numpy(inputs), torch.from_numpy(voices), clean_power)

    def _crop(self, rng: np.random.Generator, speaker: int, rate: float) -> np.ndarray:
        wave = self.store.crop(rng, speaker, int(self._length * rate) + 4)
        return soxr.resample(wave, rate, 1, "MQ")[: self._length]

    def _example(
        self, rng: np.random.Generator, wave: np.ndarray, jitter: float, babble: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        (power,) = features.power_spectra(wave)
        gains = augment.formant_gains(power, 1 / jitter) if self.recipe.augment else 1
        heard = clean = power * gains
        changed = wave
        if self.recipe.augment and rng.random() < _AUGMENTED_SHARE:
            changed = augment.rerecord(rng, changed, babble)
        if self.recipe.room_tone and rng.random() < _ROOM_TONE_SHARE:
            changed = augment.change_room_tone(rng, changed)
        if changed is not wave:
            (power,) = features.power_spectra(changed)
            heard = power * gains
        mel = heard @ features.mel_filters(self.model.bands)
        frames = self.model.centred(features.decibels(mel))
        if self.recipe.augment and rng.random() < _AUGMENTED_SHARE:
            augment.mask(rng, frames)
        return frames, clean

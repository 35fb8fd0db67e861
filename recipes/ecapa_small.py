"""Remake the shipped ecapa-small weights, in two stages. It resumes if stopped."""

import shutil
from dataclasses import replace
from pathlib import Path

from samevoice import librispeech
from samevoice.encoders import load_network
from samevoice.files import WEIGHTS
from samevoice.networks.model import MODEL_FILE
from samevoice.training import Recipe, new_model, train

WORK = Path(__file__).parents[1] / "work" / "ecapa-small"
SPEEDS = (0.82, 0.88, 0.94, 1.0, 1.07, 1.14, 1.21)
FIRST = Recipe(steps=12_000, speeds=SPEEDS, distill=70, room_tone=False)
SECOND = replace(FIRST, steps=3000, crop_seconds=2.0, learning_rate=2e-3, room_tone=True, seed=1)

if __name__ == "__main__":
    clips = librispeech.training_clips("train", "pool")
    options = {"validation": librispeech.training_clips("dev"), "progress": True}
    model = new_model("ecapa", centre_bands=False)
    print(train(model, clips, WORK / "first", FIRST, **options))

    # The second stage takes away two clues to the recording: each band's mean, and the room tone.
    model = load_network(WORK / "first")
    model.centre_bands = True
    print(train(model, clips, WORK / "second", SECOND, **options))
    shutil.copyfile(WORK / "second" / MODEL_FILE, WEIGHTS / "ecapa-small" / MODEL_FILE)

"""Training and fine-tuning speaker networks."""

from samevoice.training.loop import new_model, train
from samevoice.training.recipe import Recipe

__all__ = ["Recipe", "new_model", "train"]

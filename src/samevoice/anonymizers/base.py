"""What an anonymizer is given, and what it must return."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np

Result = TypeVar("Result")


@dataclass(eq=False)
class Speech:
    """One clip. Systems that are run on the same `Speech` share their analysis of it."""

    wave: np.ndarray
    _analyses: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def shared(self, key: Hashable, analyse: Callable[[np.ndarray], Result]) -> Result:
        """``analyse(wave)``, computed once for each `key`."""
        if key not in self._analyses:
            self._analyses[key] = analyse(self.wave)
        return self._analyses[key]


@dataclass
class Speaker:
    """What is the same for all of one person's clips: a sample, a seed, and a gender if known."""

    sample: Speech
    seed: int
    gender: str = ""


class Anonymizer(Protocol):
    """A function from a clip to a 16 kHz wave. It takes its randomness from `rng`."""

    def __call__(
        self, speech: Speech, speaker: Speaker, rng: np.random.Generator
    ) -> np.ndarray: ...


def derive_seed(seed: int, *names: str) -> int:
    """An independent seed for one clip or speaker. It does not reveal `seed`."""
    return int.from_bytes(hashlib.sha256(repr((int(seed), names)).encode()).digest())

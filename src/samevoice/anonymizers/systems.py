"""The built-in anonymizers, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from samevoice.anonymizers.base import Anonymizer
from samevoice.anonymizers.pole_shift import random_mcadams
from samevoice.errors import InputError

if TYPE_CHECKING:
    from samevoice.anonymizers.content import ContentModel
    from samevoice.anonymizers.pool import Voice


@dataclass(frozen=True)
class Settings:
    """The models and voices behind the systems. None means the default."""

    pool: Path | None = None
    feature_model: str | None = None
    feature_layer: int | None = None
    recognizer: str | None = None
    voice: str | None = None


def _given(**options: object) -> dict:
    return {name: value for name, value in options.items() if value is not None}


@cache
def _pool(settings: Settings, english: bool) -> tuple[list["Voice"], "ContentModel"]:
    from samevoice.anonymizers import content, default_pools, pool
    from samevoice.corpora import read_corpus

    if settings.pool:
        clips = read_corpus(settings.pool)
    else:
        clips = default_pools.english_pool() if english else default_pools.other_language_pool()
    model = content.content_model(
        **_given(model=settings.feature_model, layer=settings.feature_layer)
    )
    return pool.load_pool(clips, model, progress=True), model


def _knnvc(settings: Settings, english: bool = True, same_gender: bool = False) -> Anonymizer:
    from samevoice.anonymizers.conversion import KnnVC

    return KnnVC(*_pool(settings, english), same_gender=same_gender)


def _private(settings: Settings) -> Anonymizer:
    from samevoice.anonymizers.private import PrivateKnnVC

    return PrivateKnnVC(*_pool(settings, True))


def _pseudo_speaker(settings: Settings) -> Anonymizer:
    from samevoice.anonymizers.conversion import PseudoSpeaker

    return PseudoSpeaker(*_pool(settings, True))


def _asr_tts(settings: Settings) -> Anonymizer:
    from samevoice.anonymizers.asr_tts import AsrTts

    return AsrTts(**_given(recognizer=settings.recognizer, voice=settings.voice))


SYSTEMS: dict[str, Callable[[Settings], Anonymizer]] = {
    "mcadams": lambda settings: random_mcadams,
    "knnvc_same_language": _knnvc,
    "knnvc_same_language_same_gender": lambda settings: _knnvc(settings, same_gender=True),
    "knnvc_other_language": lambda settings: _knnvc(settings, english=False),
    "private_knnvc": _private,
    "pseudo_speaker": _pseudo_speaker,
    "asr_tts": _asr_tts,
}


def load_anonymizer(name: str, settings: Settings | None = None) -> Anonymizer:
    """A built-in system, ready to call."""
    if name.lower() not in SYSTEMS:
        raise InputError(f"unknown system {name!r}; choose from {', '.join(SYSTEMS)}")
    return SYSTEMS[name.lower()](settings or Settings())

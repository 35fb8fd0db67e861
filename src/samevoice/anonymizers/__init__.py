"""Anonymizers change a voice and keep the words: ``anonymize(load_anonymizer(name), wave)``."""

from samevoice.anonymizers.base import Anonymizer, Speaker, Speech
from samevoice.anonymizers.pole_shift import mcadams
from samevoice.anonymizers.run import anonymize, anonymize_corpus
from samevoice.anonymizers.systems import SYSTEMS, Settings, load_anonymizer

__all__ = [
    "SYSTEMS",
    "Anonymizer",
    "Settings",
    "Speaker",
    "Speech",
    "anonymize",
    "anonymize_corpus",
    "load_anonymizer",
    "mcadams",
]

"""Thresholds for comparing one clip with one other."""

import json

from samevoice.encoders.base import Encoder
from samevoice.files import WEIGHTS

THRESHOLDS_FILE = WEIGHTS / "thresholds.json"
FALSE_ACCEPT_RATE = 0.01

# The default of SpeechBrain's SpeakerRecognition.verify_batch. We have not measured it.
_PUBLISHED = {"ecapa-voxceleb": 0.25}


def default_threshold(encoder: Encoder) -> float | None:
    """Ours if these weights were calibrated, else their makers'. None when nobody has set one."""
    calibrated = json.loads(THRESHOLDS_FILE.read_text(encoding="utf-8"))
    if encoder.name in calibrated:
        return calibrated[encoder.name]["threshold"]
    return _PUBLISHED.get(encoder.name)

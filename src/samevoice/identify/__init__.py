"""Who is this? A database of enrolled voices, and open-set search in it."""

from samevoice.identify.database import VoiceDatabase
from samevoice.identify.gallery import Gallery, Match, mismatched
from samevoice.identify.impostors import ImpostorScores, shipped_impostors

__all__ = ["Gallery", "ImpostorScores", "Match", "VoiceDatabase", "mismatched", "shipped_impostors"]

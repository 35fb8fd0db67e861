"""Attacking anonymized speech, and ranking systems by their worst case."""

from samevoice.privacy.ranking import attack_table, leaderboard, readable, write_leaderboard
from samevoice.privacy.study import ATTACKERS, Study

__all__ = ["ATTACKERS", "Study", "attack_table", "leaderboard", "readable", "write_leaderboard"]

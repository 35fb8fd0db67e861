"""Timing two ways of doing one job."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Race(NamedTuple):
    """Median seconds, and what each side returned."""

    ours: float
    theirs: float
    our_result: Any
    their_result: Any

    def line(self, job: str, note: str = "") -> str:
        ratio = self.theirs / self.ours
        return f"| {job} | {self.ours:.3f} s | {self.theirs:.3f} s | {ratio:.1f}x | {note} |"


def race(ours: Callable[[], Any], theirs: Callable[[], Any], rounds: int = 3) -> Race:
    """Warm both up, then take turns, so that a busy moment hurts both alike."""
    results = ours(), theirs()
    seconds: tuple[list[float], list[float]] = ([], [])
    for _ in range(rounds):
        for side, run in zip(seconds, (ours, theirs), strict=True):
            started = time.perf_counter()
            run()
            side.append(time.perf_counter() - started)
    return Race(statistics.median(seconds[0]), statistics.median(seconds[1]), *results)

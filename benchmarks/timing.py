"""Timing several ways of doing one job."""

import statistics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

RACE_HEADER = "| Job | Ours | Peer | Ratio | Notes |\n|---|---|---|---|---|"
SCRIPTS = Path(sysconfig.get_path("scripts"))
SAMEVOICE = SCRIPTS / "samevoice"


class Race(NamedTuple):
    """Median seconds, and what each side returned."""

    ours: float
    theirs: float
    our_result: Any
    their_result: Any

    def line(self, job: str, note: str = "") -> str:
        times = f"{self.ours:.3g} s | {self.theirs:.3g} s"
        return f"| {job} | {times} | {self.theirs / self.ours:.1f}x | {note} |"


def medians(ways: Mapping[str, Callable[[], Any]], rounds: int) -> dict[str, tuple[float, Any]]:
    """Warm every way up, then take turns, so that a busy moment hurts all alike."""
    results = {name: run() for name, run in ways.items()}
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, run in ways.items():
            started = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - started)
    return {name: (statistics.median(seconds[name]), results[name]) for name in ways}


def race(ours: Callable[[], Any], theirs: Callable[[], Any], rounds: int = 3) -> Race:
    times, results = zip(*medians({"ours": ours, "theirs": theirs}, rounds).values(), strict=True)
    return Race(*times, *results)


def against_real_time(job: str, ours: Callable[[], Any], seconds: float) -> str:
    taken, _ = medians({"ours": ours}, 3)["ours"]
    return Race(taken, seconds, None, None).line(job, "beside real time")


def process(*arguments: object) -> Callable[[], str]:
    """A job that runs a whole program, and gives what it printed."""
    command = [*map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def script(code: str, *arguments: object) -> Callable[[], str]:
    return process(sys.executable, "-c", code, *arguments)

"""Peak memory of `samevoice evaluate` on the test set, and on ten times as many clips.

Usage: python -m benchmarks.memory (Linux; needs LibriSpeech test-clean)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soxr

from samevoice import audio, librispeech


def add_speakers(corpus: Path, speed: float) -> None:
    """The test speakers at another speed are new speakers, and nothing of theirs is cached."""
    for clip in librispeech.test_clips().itertuples():
        wave = soxr.resample(audio.load(clip.path), speed, 1, "LQ")
        audio.save(corpus / f"{clip.speaker}-{speed}" / f"{clip.utt_id}.wav", wave)


def measure(corpus: Path, scratch: Path) -> str:
    command = [
        Path(sys.executable).with_name("samevoice"),
        "evaluate",
        corpus,
        "--encoder",
        "ecapa-small",
    ]
    environment = os.environ | {"SAMEVOICE_CACHE": str(scratch / "cache")}
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        [*command, "-o", scratch / "out"], env=environment, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("samevoice evaluate failed")
    clips = len(list(corpus.glob("*/*")))
    return f"| {clips:,} | {time.perf_counter() - started:.0f} s | {usage.ru_maxrss / 1e6:.2f} GB |"


if __name__ == "__main__":
    print("| Clips | Time | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(10):
            add_speakers(Path(folder, "corpus"), round(1 + 0.03 * copy, 2))
            if copy in (0, 9):
                print(measure(Path(folder, "corpus"), Path(folder, str(copy))), flush=True)

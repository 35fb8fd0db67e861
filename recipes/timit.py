"""Remake data/audio from the TIMIT sample in NLTK's data.

Usage: python recipes/timit.py NLTK_DATA/corpora/timit
"""

import sys
from pathlib import Path

import pandas as pd
import soundfile

OUT = Path(__file__).parents[1] / "data" / "audio"


def main(source: Path) -> None:
    rows = []
    for original in sorted(source.glob("dr*/*.wav")):
        region, speaker = original.parent.name.split("-")
        samples, rate = soundfile.read(original, dtype="int16")
        path = Path(speaker, f"{original.stem}.flac")
        (OUT / speaker).mkdir(parents=True, exist_ok=True)
        soundfile.write(OUT / path, samples, rate, compression_level=1.0)
        transcript = original.with_suffix(".txt").read_text(encoding="utf-8")
        rows.append(
            {
                "utt_id": f"{speaker}-{original.stem}",
                "speaker": speaker,
                "gender": {"f": "female", "m": "male"}[speaker[0]],
                # Each dialect region has one woman and one man, so both groups are balanced.
                "group": "probe" if int(region[2]) % 2 else "unseen",
                "sentence_id": original.stem,
                "duration": round(len(samples) / rate, 2),
                "path": path.as_posix(),
                "text": transcript.split(maxsplit=2)[2].strip(),
            }
        )
    pd.DataFrame(rows).sort_values("utt_id").to_csv(OUT / "clips.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

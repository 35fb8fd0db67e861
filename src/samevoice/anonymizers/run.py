"""Running anonymizers over a clip or a corpus."""

import json
import secrets
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from samevoice import audio, jobs
from samevoice.anonymizers.base import Anonymizer, Speaker, Speech, derive_seed
from samevoice.errors import InputError
from samevoice.files import atomic_path, cache_folder
from samevoice.hashes import corpus_hash, hash_of

RECORD_FILE = "anonymized.json"

_SAMPLE_SECONDS = 20


def secret_seed() -> int:
    """A seed that nobody can guess. Whoever knows the seed can repeat, and partly undo, a draw."""
    return secrets.randbits(128)


def anonymize(
    anonymizer: Anonymizer, wave: np.ndarray, *, gender: str = "", seed: int | None = None
) -> np.ndarray:
    """Anonymize one clip. The randomness is secret unless you pass a `seed`."""
    seed = secret_seed() if seed is None else seed
    speech = Speech(audio.as_wave(wave))
    speaker = Speaker(_sample(speech.wave), derive_seed(seed, "speaker"), gender)
    return audio.as_wave(anonymizer(speech, speaker, np.random.default_rng(derive_seed(seed))))


def output_paths(clips: pd.DataFrame, folder: Path) -> list[Path]:
    """Where each clip goes: ``folder/<utt_id>.flac``, always inside `folder`."""
    paths = []
    for utt_id in clips["utt_id"]:
        parts = [part.replace(":", "") for part in utt_id.replace("\\", "/").split("/")]
        paths.append(folder / ("/".join(part for part in parts if part.strip(".")) + ".flac"))
    if len(set(paths)) < len(paths):
        raise InputError("two clips would get the same file name; give them distinct utt_ids")
    return paths


def anonymize_corpus(
    anonymizers: Mapping[Path, Anonymizer],
    clips: pd.DataFrame,
    *,
    made_by: Mapping[Path, str],
    seed: int | None = None,
    progress: bool = False,
) -> None:
    """Write every clip through each anonymizer into its folder. The systems share their analysis.

    `made_by` describes each folder's system and settings: a stopped run resumes, but a folder is
    never filled by two. Clips with one ``speaker`` share that speaker's draws, as do clips with
    one ``session`` if the table has that column.
    """
    inputs = corpus_hash(clips)
    outputs = {folder: output_paths(clips, folder) for folder in anonymizers}
    if {path.resolve() for paths in outputs.values() for path in paths} & {
        p.resolve() for p in clips["path"]
    }:
        raise InputError("the output would overwrite the input; choose another folder")
    records = {
        folder: {"system": made_by[folder], "clips": inputs, "seed": seed} for folder in anonymizers
    }
    for folder, record in records.items():
        _claim(folder, record)
    # A secret seed is kept, away from the output, only until the run is complete.
    secret = (
        cache_folder() / "unfinished" / hash_of(repr([f.resolve() for f in anonymizers]).encode())
    )
    if seed is None and not secret.exists():
        with atomic_path(secret) as scratch:
            scratch.write_text(str(secret_seed()), encoding="ascii")
    seed = int(secret.read_text(encoding="ascii")) if seed is None else seed

    sessions = clips.get("session", clips["speaker"]).fillna(clips["utt_id"])
    sizes = clips["path"].map(lambda path: path.stat().st_size if path.exists() else 0)
    table = clips.assign(
        session=sessions, sample=clips["path"][sizes.groupby(sessions).transform("idxmax")].array
    )
    tasks = [
        (clip, waiting)
        for row, clip in enumerate(table.to_dict("records"))
        if (waiting := {f: paths[row] for f, paths in outputs.items() if not paths[row].exists()})
    ]
    problems: dict[str, str] = {}
    work = partial(_run_batch, anonymizers, made_by, seed)
    for refused in jobs.in_batches(
        work, tasks, size=8, progress="Anonymizing" if progress else None
    ):
        problems |= refused
    secret.unlink(missing_ok=True)
    if problems:
        raise jobs.BadClipsError(problems)


def _claim(folder: Path, record: dict) -> None:
    """Only an empty folder, or this same run's, may be written. Any other may hold real voices."""
    file = folder / RECORD_FILE
    # The record must tell two seeds apart without giving a small one away.
    wanted = record | {"seed": record["seed"] is not None and _seed_note(record["seed"])}
    if file.exists() and json.loads(file.read_text(encoding="utf-8")) == wanted:
        return
    if folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
        raise InputError(
            f"{folder} is not empty, and was not made from these clips with these settings; "
            "choose a new folder"
        )
    with atomic_path(file) as scratch:
        scratch.write_text(json.dumps(wanted) + "\n", encoding="utf-8")


def _seed_note(seed: int) -> str:
    salt = cache_folder() / "salt"
    if not salt.exists():
        with atomic_path(salt) as scratch:
            scratch.write_bytes(secrets.token_bytes(32))
    return hash_of(salt.read_bytes(), str(seed).encode())


def _sample(wave: np.ndarray) -> Speech:
    return Speech(
        max(audio.split_at_pauses(wave, _SAMPLE_SECONDS), key=lambda x: np.square(x).sum())
    )


def _run_batch(
    anonymizers: Mapping[Path, Anonymizer],
    made_by: Mapping[Path, str],
    seed: int,
    tasks: Sequence[tuple[dict, dict[Path, Path]]],
) -> dict[str, str]:
    problems, samples = {}, {}
    for clip, outputs in tasks:
        try:
            speech = Speech(audio.load(clip["path"]))
            if clip["sample"] not in samples:
                own = clip["sample"] == clip["path"]
                samples[clip["sample"]] = _sample(
                    speech.wave if own else audio.load(clip["sample"])
                )
        except InputError as error:
            problems[str(clip["path"])] = str(error)
            continue
        for folder, output in outputs.items():
            speaker_seed = derive_seed(seed, made_by[folder], "speaker", clip["session"])
            speaker = Speaker(samples[clip["sample"]], speaker_seed, clip.get("gender", ""))
            rng = np.random.default_rng(derive_seed(seed, made_by[folder], "clip", clip["utt_id"]))
            audio.save(output, anonymizers[folder](speech, speaker, rng))
    return problems

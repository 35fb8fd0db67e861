"""Corpus readers. A corpus is a table with one row per clip: ``utt_id, speaker, path, ...``."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from samevoice.errors import InputError, name_some
from samevoice.files import PathLike
from samevoice.tables import read_genders, read_table, read_text

AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac"}
AUDIO_SUFFIXES |= {".webm", ".sph", ".aif", ".aiff", ".caf", ".wma", ".amr", ".3gp", ".g722"}

_LIBRISPEECH_CLIP = re.compile(r"(\d+)-(\d+)-\d+")


def read_corpus(source: PathLike) -> pd.DataFrame:
    """List the clips of a LibriSpeech tree, a folder per speaker (as VoxCeleb) or a CSV manifest.

    The columns are ``utt_id``, ``speaker`` and ``path``, then ``chapter``, ``gender`` and ``text``
    where the corpus has them. Rows are sorted by ``utt_id``.
    """
    source = Path(source)
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if source.is_dir():
        clips = _read_tree(source)
    elif source.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(f"{source}: this is one clip; give a folder or a CSV manifest")
    else:
        clips = _read_manifest(source)
    if (repeated := clips["utt_id"].duplicated(keep=False)).any():
        raise InputError(f"these clips share an id: {name_some(clips['path'][repeated])}")
    return clips.sort_values("utt_id", ignore_index=True)


def audio_files(folder: Path) -> Iterator[Path]:
    """Every audio file under `folder`, following links and passing over hidden files."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in AUDIO_SUFFIXES:
                yield Path(parent, name)


def _read_tree(folder: Path) -> pd.DataFrame:
    paths = list(audio_files(folder))
    if not paths:
        raise InputError(f"{folder}: found no audio files")
    if all(_in_librispeech_place(path) for path in paths):
        return _read_librispeech(paths)
    inside = [path.relative_to(folder) for path in paths]
    return pd.DataFrame(
        {
            "utt_id": [path.with_suffix("").as_posix() for path in inside],
            # A clip outside any speaker's folder has no known speaker.
            "speaker": [path.parts[0] if len(path.parts) > 1 else None for path in inside],
            "path": paths,
        }
    )


def _in_librispeech_place(path: Path) -> bool:
    match = _LIBRISPEECH_CLIP.fullmatch(path.stem)
    return match is not None and match.groups() == path.absolute().parts[-3:-1]


def _read_librispeech(paths: list[Path]) -> pd.DataFrame:
    clips = pd.DataFrame({"utt_id": [path.stem for path in paths]})
    ids = clips["utt_id"].str.extract(_LIBRISPEECH_CLIP)
    clips = clips.assign(speaker=ids[0], path=paths, chapter=ids[1])
    transcripts = {}
    for chapter in {path.parent for path in paths}:
        for file in chapter.glob("[!.]*.trans.txt"):
            lines = (line.strip().partition(" ") for line in read_text(file).splitlines())
            transcripts |= {utt_id: text for utt_id, _, text in lines}
    clips["text"] = [transcripts.get(utt_id, "") for utt_id in clips["utt_id"]]
    speaker_list = paths[0].absolute().parent.parent.parent.parent / "SPEAKERS.TXT"
    if speaker_list.is_file():
        genders = dict(re.findall(r"^(\d+)\s*\|\s*([FM])", read_text(speaker_list), re.MULTILINE))
        clips["gender"] = read_genders(clips["speaker"].map(genders))
    return clips


def _read_manifest(manifest: Path) -> pd.DataFrame:
    clips = read_table(manifest, ["speaker", "path"])
    written = clips["path"].str.replace("\\", "/")
    named = clips.get("utt_id", pd.Series("", index=clips.index))
    clips["utt_id"] = named.mask(named == "", written.str.replace(r"\.\w+$", "", regex=True))
    clips["path"] = [manifest.parent / path for path in written]
    if missing := [line for line, path in clips["path"].items() if not path.is_file()]:
        raise InputError(
            f"{manifest}, line {missing[0]}: no such file: {name_some(written[missing])}"
        )
    if "gender" in clips:
        clips["gender"] = read_genders(clips["gender"])
    first = ["utt_id", "speaker", "path"]
    return clips[first + [column for column in clips if column not in first]]

"""Where the package keeps things, and how it writes them without leaving half a file."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

PathLike = str | os.PathLike[str]

WEIGHTS = Path(__file__).parent / "weights"


def cache_folder() -> Path:
    """``SAMEVOICE_CACHE``, or the system's cache folder. Only its owner can open a new one."""
    folder = Path(os.environ.get("SAMEVOICE_CACHE") or platformdirs.user_cache_path("samevoice"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def corpora_folder() -> Path:
    """``SAMEVOICE_CORPORA``, or ``corpora`` in the system's data folder."""
    default = platformdirs.user_data_path("samevoice") / "corpora"
    return Path(os.environ.get("SAMEVOICE_CORPORA") or default)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` only if the block finishes."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.with_name(f".{uuid.uuid4().hex}{final.suffix}")
    try:
        yield scratch
        scratch.replace(final)
    finally:
        scratch.unlink(missing_ok=True)

"""Embedding files: ``.npz`` with ``utt_id`` (N,) and ``emb`` (N, D), and never a pickle."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from samevoice.errors import InputError, name_some
from samevoice.files import PathLike, atomic_path

FORMAT_VERSION = 1
PLDA_KEY = "plda_variances"


def save_embeddings(
    path: PathLike, utt_ids: Iterable[str], vectors: np.ndarray, **notes: str | np.ndarray
) -> None:
    """Write one row per clip, with notes on what made them (``encoder=...``)."""
    arrays: dict = {"utt_id": np.array(list(utt_ids), dtype=str), "emb": vectors, **notes}
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)


@contextmanager
def _open(path: PathLike) -> Iterator[np.lib.npyio.NpzFile]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            yield archive
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: expected an .npz with the plain arrays utt_id and emb. Pickles are never "
            "opened: save ids as np.array(ids, dtype=str)"
        ) from error


def made_by(path: PathLike) -> dict[str, str]:
    """The ``encoder`` and ``fingerprint`` that a file names. Other tools' files name neither."""
    with _open(path) as archive:
        return {key: str(archive[key]) for key in ("encoder", "fingerprint") if key in archive}


def plda_variances(path: PathLike) -> np.ndarray | None:
    """The voice variances of a file whose rows are in a PLDA's basis. None means: use cosine."""
    with _open(path) as archive:
        variances = archive[PLDA_KEY].astype(np.float64) if PLDA_KEY in archive else None
    if variances is not None and not (variances.ndim == 1 and (variances > 0).all()):
        raise InputError(f"{path}: {PLDA_KEY} must hold one positive number per column of emb")
    return variances


def load_embeddings(path: PathLike) -> dict[str, np.ndarray]:
    """Read an embedding file as a mapping from ``utt_id`` to float32 vector."""
    with _open(path) as archive:
        utt_ids, vectors = archive["utt_id"].astype(str), archive["emb"].astype(np.float32)
    if utt_ids.ndim != 1 or vectors.ndim != 2 or len(utt_ids) != len(vectors):
        raise InputError(f"{path}: utt_id has shape {utt_ids.shape} but emb has {vectors.shape}")
    if (repeated := pd.Index(utt_ids).duplicated()).any():
        raise InputError(f"{path}: utt_id {name_some(utt_ids[repeated])} appears twice")
    return dict(zip(utt_ids.tolist(), vectors, strict=True))

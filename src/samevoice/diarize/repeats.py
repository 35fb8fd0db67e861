"""Finding audio that is played again, such as a jingle or a hold message."""

import numpy as np
from scipy import ndimage

from samevoice.diarize.clustering import STEPS_IN_WINDOW

_RUN = 9  # a repeat is believed when most of this many windows in a row are repeats
_ROWS_AT_ONCE = 256


def first_hearings(vectors: np.ndarray) -> np.ndarray:
    """For each window, the row at which its audio was first heard. That is usually its own row.

    A repeat is more like some earlier window than like its own neighbours, which overlap it.
    """
    rows = np.arange(len(vectors))
    neighbours = np.vecdot(vectors[1:], vectors[:-1])
    nearest, repeated = np.zeros_like(rows), np.zeros(len(rows), dtype=bool)
    to_beat = np.maximum(np.r_[neighbours, -1], np.r_[-1, neighbours])
    for block in np.split(rows, rows[_ROWS_AT_ONCE::_ROWS_AT_ONCE]):
        cosines = vectors[block] @ vectors[: block[-1] + 1].T
        cosines[rows[: block[-1] + 1] > block[:, None] - STEPS_IN_WINDOW] = -1
        nearest[block], repeated[block] = cosines.argmax(1), cosines.max(1) > to_beat[block]
    repeated = ndimage.median_filter(repeated, _RUN) & (rows >= _RUN)
    for row in np.flatnonzero(repeated):
        rows[row] = rows[nearest[row]]
    return rows

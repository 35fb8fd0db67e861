"""What comes after the encoder: projections, PLDA, score normalization and calibration."""

from samevoice.backends.calibration import (
    Calibration,
    actual_dcf,
    bayes_threshold,
    cllr,
    fit_calibration,
    min_cllr,
)
from samevoice.backends.normalization import normalized_scores
from samevoice.backends.plda import Plda, fit_plda
from samevoice.backends.projections import Projection, fit_centring, fit_lda, fit_whitening

__all__ = [
    "Calibration",
    "Plda",
    "Projection",
    "actual_dcf",
    "bayes_threshold",
    "cllr",
    "fit_calibration",
    "fit_centring",
    "fit_lda",
    "fit_plda",
    "fit_whitening",
    "min_cllr",
    "normalized_scores",
]

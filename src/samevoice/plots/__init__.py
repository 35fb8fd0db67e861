"""The book's figures and audio players. A figure function leaves its result in ``plt.gcf()``."""

from samevoice.plots.privacy import attack_bars, privacy_against_wer, score_shifts, spectra
from samevoice.plots.scores import (
    det_curves,
    error_curves,
    errors_by_speaker,
    histograms,
    intervals,
)
from samevoice.plots.sound import pitch_tracks, play, play_grid, show_clip, show_mfcc, spectrograms
from samevoice.plots.timelines import similarity_in_time, timelines
from samevoice.plots.vectors import bars, curves, dots, heatmaps, lines, vector_rows

__all__ = [
    "attack_bars",
    "bars",
    "curves",
    "det_curves",
    "dots",
    "error_curves",
    "errors_by_speaker",
    "heatmaps",
    "histograms",
    "intervals",
    "lines",
    "pitch_tracks",
    "play",
    "play_grid",
    "privacy_against_wer",
    "score_shifts",
    "show_clip",
    "show_mfcc",
    "similarity_in_time",
    "spectra",
    "spectrograms",
    "timelines",
    "vector_rows",
]

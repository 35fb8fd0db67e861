from .bootstrap import eer_ci, eer_difference_ci
from .breakdown import errors_by
from .metrics import det_curve, eer, error_rates, is_target, min_dcf
from .trials import all_pairs, build_trials, score_trials, speaker_models, unit_rows

__all__ = [
    "all_pairs",
    "build_trials",
    "det_curve",
    "eer",
    "eer_ci",
    "eer_difference_ci",
    "error_rates",
    "errors_by",
    "is_target",
    "min_dcf",
    "score_trials",
    "speaker_models",
    "unit_rows",
]

"""Who gets the errors."""

import pandas as pd
from numpy.typing import ArrayLike

from samevoice.verify.metrics import check_trials


def errors_by(
    scores: ArrayLike, labels: ArrayLike, groups: ArrayLike, threshold: float
) -> pd.DataFrame:
    """Each group's ``targets``, ``frr``, ``nontargets`` and ``far`` (percent) at a threshold."""
    values, target = check_trials(scores, labels)
    wrong = pd.Series((values >= threshold) != target, index=pd.Index(groups))
    rejects, accepts = (wrong[chosen].groupby(level=0) for chosen in (target, ~target))
    return pd.DataFrame(
        {
            "targets": rejects.size(),
            "frr": 100 * rejects.mean(),
            "nontargets": accepts.size(),
            "far": 100 * accepts.mean(),
        }
    )

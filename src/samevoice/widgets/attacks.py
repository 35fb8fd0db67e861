"""The threshold explorer, with a choice of system and attacker."""

import pandas as pd

from samevoice.privacy.ranking import strongest_scores
from samevoice.privacy.study import ORIGINAL, Study
from samevoice.widgets.threshold import ThresholdExplorer


class AttackExplorer(ThresholdExplorer):
    """Each system under each attacker's strongest encoder. `attacks` is the `attack_table`."""

    def __init__(self, study: Study, attacks: pd.DataFrame) -> None:
        if study.systems == [ORIGINAL]:
            rows = attacks[attacks["attacker"] == "ignorant"].sort_values("eer").itertuples()
            scores = {row.encoder: study.scores(ORIGINAL, "ignorant", row.encoder) for row in rows}
            super().__init__(scores, study.is_target, menus=["Encoder"])
            return
        by_cell = strongest_scores(study, attacks, ["system", "attacker"])
        super().__init__(by_cell, study.is_target, menus=["System", "Attacker"])

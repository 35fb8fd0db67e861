"""The threshold explorer."""

from collections.abc import Mapping, Sequence
from typing import Any

import traitlets
from numpy.typing import ArrayLike

from samevoice.errors import InputError, name_some
from samevoice.files import PathLike
from samevoice.verify.metrics import SortedScores, cost_weights
from samevoice.widgets.base import Widget, module
from samevoice.widgets.score_summary import summarize

PANELS = ("histogram", "rates", "det", "cost")
PRIORS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


class ThresholdExplorer(Widget):
    """Drag a threshold and watch both kinds of error, the DET point and the cost move.

    `scores` is one list, or a mapping from system names to lists for the same trials. A name
    may be a tuple, with one part for each of `menus`. In a live
    notebook, ``threshold``, ``p_tar`` and ``system`` can be read and set from Python.
    """

    _esm = module("threshold.js")

    curves: traitlets.Dict = traitlets.Dict().tag(sync=True)
    choices: traitlets.Dict = traitlets.Dict().tag(sync=True)
    menus: traitlets.List = traitlets.List().tag(sync=True)
    panels: traitlets.List = traitlets.List().tag(sync=True)
    priors: traitlets.List = traitlets.List().tag(sync=True)
    system = traitlets.Unicode().tag(sync=True)
    threshold = traitlets.CFloat().tag(sync=True)
    p_tar = traitlets.CFloat().tag(sync=True)
    c_miss = traitlets.CFloat().tag(sync=True)
    c_fa = traitlets.CFloat().tag(sync=True)

    def __init__(
        self,
        scores: ArrayLike | Mapping[Any, ArrayLike],
        labels: ArrayLike,
        *,
        threshold: float | None = None,
        p_tar: float = 0.05,
        c_miss: float = 1.0,
        c_fa: float = 1.0,
        panels: Sequence[str] = PANELS,
        menus: Sequence[str] = ("System",),
    ) -> None:
        if unknown := set(panels) - set(PANELS):
            raise InputError(f"unknown panel {name_some(unknown)}; choose from {', '.join(PANELS)}")
        cost_weights(p_tar, c_miss, c_fa)
        systems = scores if isinstance(scores, Mapping) else {"scores": scores}
        choices = [list(map(str, key if isinstance(key, tuple) else [key])) for key in systems]
        names = [" / ".join(choice) for choice in choices]
        classes = (SortedScores.of(values, labels) for values in systems.values())
        self._classes = dict(zip(names, classes, strict=True))
        curves = {name: summarize(pair) for name, pair in self._classes.items()}
        super().__init__(
            curves=curves,
            choices=dict(zip(names, choices, strict=True)),
            menus=list(menus),
            panels=list(panels),
            priors=sorted({*PRIORS, float(p_tar)}),
            system=next(iter(curves)),
            p_tar=p_tar,
            c_miss=c_miss,
            c_fa=c_fa,
        )
        self.threshold = self._classes[self.system].eer()[1] if threshold is None else threshold
        self._keep_counts_exact()
        self.observe(self._keep_counts_exact, ["threshold", "system"])

    def _keep_counts_exact(self, _change: object = None) -> None:
        """A threshold set from Python becomes one more step, so its counts are not rounded."""
        if self.threshold not in self.curves[self.system]["thresholds"]:
            curve = summarize(self._classes[self.system], [self.threshold])
            self.curves = self.curves | {self.system: curve}

    def save_gif(self, path: PathLike, *, frames: int = 40) -> None:
        """Write the threshold's sweep as an animated GIF, for slides."""
        from samevoice.widgets.threshold_gif import write_gif

        weights = cost_weights(self.p_tar, self.c_miss, self.c_fa)
        write_gif(path, self.curves[self.system], weights, frames)

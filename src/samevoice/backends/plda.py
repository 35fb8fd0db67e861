"""Two-covariance PLDA: a voice is drawn from one bell curve, and each clip from another."""

import numpy as np
import pandas as pd
import scipy.linalg
from numpy.typing import ArrayLike

from samevoice.backends.scatter import Scatter, as_rows
from samevoice.verify.trials import Embeddings, TrialVectors


class Plda:
    """Voices follow N(`centre`, `between`), and a voice's clips N(voice, `within`)."""

    def __init__(self, centre: np.ndarray, between: np.ndarray, within: np.ndarray) -> None:
        self.centre, self.between, self.within = centre, between, within
        # In this basis the clips' covariance is the identity and the voices' is diagonal.
        variances, basis = scipy.linalg.eigh(between, within)
        telling = variances > 1e-9 * variances.max()
        self.voice_variances, self._basis = variances[telling], basis[:, telling]

    @classmethod
    def diagonal(cls, voice_variances: np.ndarray) -> "Plda":
        """The model for rows that are already `turned`."""
        size = len(voice_variances)
        return cls(np.zeros(size), np.diag(voice_variances), np.eye(size))

    def llr(self, enrolment: ArrayLike, clips: ArrayLike) -> np.ndarray:
        """The log-likelihood ratio of each row of `clips` against one person's enrolment rows."""
        enrolled = as_rows(np.atleast_2d(enrolment))
        model = self._model_terms(enrolled.mean(axis=0, keepdims=True), np.array([len(enrolled)]))
        return self._clip_terms(np.atleast_2d(clips)) @ model[0]

    def score_trials(
        self,
        trials: pd.DataFrame,
        utts: pd.DataFrame,
        emb_trial: Embeddings,
        emb_enroll: Embeddings | None = None,
    ) -> np.ndarray:
        """Like `verify.score_trials`, with log-likelihood ratios. No vector is rescaled."""
        return self.trial_terms(trials, utts, emb_trial, emb_enroll).dots()

    def trial_terms(
        self,
        trials: pd.DataFrame,
        utts: pd.DataFrame,
        emb_trial: Embeddings,
        emb_enroll: Embeddings | None = None,
    ) -> TrialVectors:
        """Rows for the speakers and the clips whose dot products are the ratios."""
        vectors = TrialVectors.of(trials, utts, emb_trial, emb_enroll, scale=as_rows)
        models = self._model_terms(vectors.models, vectors.counts)
        return vectors._replace(models=models, clips=self._clip_terms(vectors.clips))

    def turned(self, vectors: ArrayLike) -> np.ndarray:
        """Rows in the basis that ``Plda.diagonal(voice_variances)`` scores to the same ratios."""
        return (as_rows(vectors, len(self.centre)) - self.centre) @ self._basis

    def _clip_terms(self, clips: ArrayLike) -> np.ndarray:
        """The ratio is quadratic in the clip, so it is a dot product with (x, x², 1)."""
        turned = self.turned(clips)
        return np.hstack([turned, turned**2, np.ones((len(turned), 1))])

    def _model_terms(self, means: np.ndarray, counts: np.ndarray) -> np.ndarray:
        doubt = self.voice_variances / (counts[:, None] * self.voice_variances + 1)
        voice = counts[:, None] * doubt * self.turned(means)
        if_same, if_other = 1 + doubt, 1 + self.voice_variances
        constant = (np.log(if_other / if_same) - voice**2 / if_same).sum(axis=1, keepdims=True)
        return np.hstack([voice / if_same, (1 / if_other - 1 / if_same) / 2, constant / 2])


def fit_plda(vectors: ArrayLike, speakers: ArrayLike, *, shrinkage: float = 1.0) -> Plda:
    """Estimate both covariances by their moments. `shrinkage` pads the within-speaker one."""
    scatter = Scatter.of(vectors, speakers)
    # The mean of a few clips still holds some of their noise, which is not the voice's.
    variances, directions = np.linalg.eigh(
        scatter.between - scatter.within * (1 / scatter.counts).mean()
    )
    if not variances.max() > 0:
        variances = np.full_like(variances, 1e-9)  # the speakers do not differ: all ratios near 0
    between = directions * variances.clip(min=0) @ directions.T
    return Plda(scatter.centre, between, scatter.padded_within(shrinkage))

"""The anomaly detector."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from ._base import Estimator, Seed
from ._boundary import Array, Params
from ._model import Facts, Fitted
from ._tables import ColumnNames


class KernelAnomalyDetector(OutlierMixin, Estimator):  # type: ignore[misc]
    """Scores rows by their residual in feature space, at a fine and a coarse resolution.

    X may be an array or a frame, with text and missing cells. It needs no scaling, and may hold
    some anomalies. A training row is not compared with itself, so `fit_predict` finds those.

    Parameters
    ----------
    false_alarm_rate : float
        The share of usual rows that may be flagged, up to 0.5.
    categorical_features, include_features, max_memory, random_state, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    offset_ : float
        Rows whose `score_samples` is lower are flagged. It comes from held-out residuals.
    """

    _kind = "detector"

    def __init__(
        self,
        false_alarm_rate: float = 0.01,
        *,
        categorical_features: ColumnNames = None,
        include_features: ColumnNames = None,
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learns what is usual from the rows of X."""
        table = self._read_training(X)
        if len(table.samples) == 1:
            raise ValueError("X has one sample, which cannot show what is usual")
        self._fit(table)
        return self

    def score_samples(self, X: ArrayLike) -> Array:
        """How usual each row is: about 0, give or take 1, and lower for anomalies."""
        return -self._apply("anomaly_scores", X)

    def decision_function(self, X: ArrayLike) -> Array:
        """`score_samples` less `offset_`, which is negative for anomalies."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Array:
        """1 for each usual row, and -1 for each anomaly."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def blame(self, X: ArrayLike) -> Array:
        """For each row, each column's share of the blame for its score.

        `feature_names_in_[blame(X).argmax(axis=1)]` names the worst column of each row.
        """
        return self._widened(self._apply("blame", X), 0)

    def _params_of(self, facts: Facts) -> Params:
        return {"false_alarm_rate": (facts["threshold"] or [])[1]}

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self.offset_ = -(model.facts["threshold"] or [])[0]

"""The classifiers."""

from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from ._base import Estimator, Landmarks, Seed
from ._boundary import Array, Params, plain_labels, read_weights
from ._functions import Selection
from ._model import Facts, Fitted
from ._tables import ColumnNames

Rule: TypeAlias = Literal["ridge", "per-class", "joint"]


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """What the classifiers share."""

    rule: Rule | None
    ridge: float | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learns from the rows of X and a label for each."""
        return self._fit_labels(X, y, None)

    def _fit_labels(
        self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None, **overrides: Any
    ) -> Self:
        table = self._read_training(X, y)
        targets = column_or_1d(plain_labels(y), warn=True)
        check_consistent_length(table.samples, targets)
        weights = read_weights(sample_weight, len(targets))
        try:
            assert_all_finite(targets, input_name="y")
            check_classification_targets(targets)
            # A class that has no weight is no class, and its samples' labels are never read.
            classes = np.unique(targets if weights is None else targets[weights > 0])
            labels = classes.searchsorted(targets).clip(max=len(classes) - 1)
        except TypeError as error:
            raise ValueError(f"y has missing labels, or labels of mixed types: {error}") from error
        self._fit(table, labels, weights, classes, **overrides)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The label of each sample."""
        indices = self._apply("predict", X)
        return self.classes_.take(indices.view(np.intp))

    def decision_function(self, X: ArrayLike) -> Array:
        """Each class's score, larger being better. With two classes, the second's lead."""
        scores = self._apply("scores", X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _has_probabilities(self) -> bool:
        if self.__sklearn_is_fitted__():
            return self._model.facts["has_probabilities"]
        return self.rule == "ridge" or self.ridge is not None

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Array:
        """The calibrated probability of each class, in the order of `classes_`.

        Under `balance=True`, `predict` may prefer a rare class to the most probable one.
        """
        return self._apply("probabilities", X)

    def _params_of(self, facts: Facts) -> Params:
        atoms = max(facts["class_atoms"] or (), default=None)
        return super()._params_of(facts) | {"n_components": atoms}

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self.classes_ = model.labels()


class ClassDictionaries(Classifier):
    """A classifier that learns atoms for each class."""

    max_iter: int

    def _params_of(self, facts: Facts) -> Params:
        if facts["has_probabilities"]:
            return super()._params_of(facts) | {"rule": "ridge"}
        return super()._params_of(facts) | {"n_nonzero_coefs": facts["sparsity"]}

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self.n_iter_ = len(model.facts["history"]) or self.max_iter


class NLDDClassifier(ClassDictionaries):
    """Non-linear discriminative dictionaries (Shrivastava, Nguyen, Patel and Chellappa).

    Parameters
    ----------
    n_components : int
        The most atoms for each class.
    kernel, gamma, degree, coef0, kernel_params
        As in `kernel_matrix`, or "precomputed". An open `gamma` is one over the mean distance.
    n_nonzero_coefs : int, optional
        The most atoms in a code at prediction. By default a tenth of those to choose from.
    fisher, coherence : float
        The paper's λ₁ and λ₂.
    pool : {"own", "shared"}
        Whether a class picks among its own candidate atoms, or among all as the paper prints it.
    max_iter : int
        The rounds of coding and updating.
    selection : {"correlation", "residual"}
        As in `omp`.
    rule : {"per-class", "joint", "ridge"}, optional
        By default "per-class" if every class has 40 samples, and else "joint". Only "ridge" has
        `predict_proba`.
    eta : float, optional
        The paper's η, which selects `rule="joint"`. By default 0.5.
    ridge, balance, categorical_features, include_features
        As in `KernelDictionaryClassifier`.
    n_landmarks, max_memory, random_state, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    classes_ : ndarray
    objective_ : list of dict
        The reconstruction, Fisher and coherence terms at each iteration.
    gamma_ : float or None
    n_landmarks_ : int, or None if the fit was exact
    """

    _kind = "nldd"

    def __init__(
        self,
        n_components: int = 100,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: Params | None = None,
        n_nonzero_coefs: int | None = None,
        fisher: float = 0.7,
        coherence: float = 0.4,
        pool: Literal["own", "shared"] = "own",
        max_iter: int = 10,
        selection: Selection = "correlation",
        rule: Rule | None = None,
        eta: float | None = None,
        ridge: float | None = None,
        balance: bool = True,
        categorical_features: ColumnNames = None,
        include_features: ColumnNames = None,
        n_landmarks: Landmarks = "auto",
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self.objective_: list[dict[str, float]] = model.facts["history"]


class KSVDClassifier(ClassDictionaries):
    """A kernel K-SVD dictionary for each class. Under `kernel="linear"` it is plain K-SVD.

    The parameters are those of `NLDDClassifier`, but `n_nonzero_coefs` holds in training too.
    """

    _kind = "ksvd-classifier"

    def __init__(
        self,
        n_components: int = 100,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: Params | None = None,
        n_nonzero_coefs: int | None = None,
        max_iter: int = 10,
        selection: Selection = "correlation",
        rule: Rule | None = None,
        eta: float | None = None,
        ridge: float | None = None,
        balance: bool = True,
        categorical_features: ColumnNames = None,
        include_features: ColumnNames = None,
        n_landmarks: Landmarks = "auto",
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

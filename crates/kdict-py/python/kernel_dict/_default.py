"""The default models, which choose their own settings."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from . import _cluster
from ._base import Estimator, Landmarks, Seed
from ._boundary import Array, Params, read_weights, threads
from ._classifiers import Classifier, Rule
from ._model import Facts, Fitted
from ._tables import ColumnNames

Steps: TypeAlias = Sequence[Literal["standardise", "unit-length"]] | None
Features: TypeAlias = Literal["pixels", "oriented", "learned"] | None


class Default(Estimator):
    """What the default classifier and regressor share."""

    def _fit_here(self, X: Any, y: Any, sample_weight: Any, **overrides: Any) -> Self:
        raise NotImplementedError

    def _fit_anywhere(self, X: Any, y: Any, sample_weight: Any) -> Self:
        if _cluster.is_lazy(X):
            _cluster.fit(self, X, y, sample_weight)
            return self
        return self._fit_here(X, y, sample_weight)

    def _params_of(self, facts: Facts) -> Params:
        # A new fit chooses its own preprocessing, and a width to suit.
        params = super()._params_of(facts) | {"image_shape": facts["image_shape"], "gamma": None}
        is_mix = (
            facts["choices"] is not None and "one width" not in facts["choices"]["mix"][0]["name"]
        )
        return params | ({"kernel": None} if is_mix else {})

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self.choices_: dict[str, Any] = model.facts["choices"] or {}

    @property
    def atoms_(self) -> Array:
        """A row for each trained atom, class by class: the sample that it stands for.

        Image features have no way back, so there it is an average of images, for the first atoms.
        """
        model = self._fitted()
        if not model.facts["has_trained_atoms"]:
            raise AttributeError("Only a model of trained atoms has atoms_. Set n_components.")
        return self._widened(model.native.atoms(threads(self.n_jobs)), np.nan)

    def atom_shares(self, X: ArrayLike) -> Array:
        """For each sample, each trained atom's share in its prediction. A row sums to 1."""
        if not self._fitted().facts["has_trained_atoms"]:
            raise ValueError("This model has no trained atoms. Set n_components.")
        return self._apply("transform", X)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of how far the predictions depend on the columns."""
        self._fitted()
        if self.choices_["importances"] is None:
            raise AttributeError("Only a model that was fitted to a table has feature_importances_")
        return self._widened(np.array(self.choices_["importances"]), 0)


class KernelDictionaryClassifier(Default, Classifier):
    """The classifier that chooses its own settings, by validation on the training data.

    X may be an array, or a pandas or polars frame with text, dates and missing cells. A parameter
    that is None is chosen, and one that is set is kept. A Dask array or frame is fitted where it
    lies, and its predictions are lazy.

    Parameters
    ----------
    n_components : int, optional
        Train this many atoms for each class, or in all for a regressor. The model is then small
        and quick, and holds no training sample. With a rule or another kernel, NLDD learns them.
    kernel : str, optional
        As in `kernel_matrix`, or "precomputed". By default a table gets a mix of kernels with
        learned metrics, and images get "rbf". Setting `gamma` selects "rbf" too.
    gamma, degree, coef0, kernel_params
        As in `kernel_matrix`.
    image_shape : (int, int) or (int, int, 3), optional
        The height, width and channels, if each row is an image stored row by row. X may instead be
        a stack of images, of shape (n_samples, height, width) or (n_samples, height, width, 3).
    features : {"pixels", "oriented", "learned"}, optional
        What the kernel sees of an image.
    cell : int, optional
        The cell size of oriented features, in pixels.
    preprocessing : sequence of {"standardise", "unit-length"}, optional
        An empty sequence means none.
    n_nonzero_coefs : int, optional
        The most atoms in a code. Setting it selects a learned dictionary and a residual rule.
    rule : {"ridge", "per-class", "joint"}, optional
        The ridge read-out, or one of the NLDD paper's two residual rules.
    ridge : float, optional
        The read-out's penalty, as a multiple of the mean k(x, x).
    balance : bool
        Whether decisions favour classes under half the size of the largest.
    class_weight : dict or "balanced", optional
        How much a mistake on each class costs. It takes the place of `balance`.
    quick : bool
        Whether to skip learning a weight for each column. The validation is the same.
    categorical_features : sequence of str or int, optional
        Columns whose numbers are codes for categories, by name or by place.
    include_features : sequence of str or int, optional
        Columns of a frame to keep even if they look like names or row numbers.
    n_landmarks : int, "auto" or None
        None is the exact fit. "auto" turns to landmarks when that would be slow or too large.
    max_memory : float, optional
        The fit's budget in bytes. By default half of the machine's memory.
    random_state : int or RandomState, optional
        An integer is the same seed as on the command line.
    n_jobs : int, optional
        Threads. By default all cores, unless joblib or the environment sets a limit.

    Attributes
    ----------
    classes_ : ndarray
    choices_ : dict
        What the fit ended with. `choices_["validation"]["accuracy"]` is the accuracy on held-out
        rows, or None if none could be held out.
    feature_importances_ : ndarray of shape (n_features_in_,)
    gamma_ : float or None
    n_landmarks_ : int, or None if the fit was exact
    """

    _kind = "auto"
    class_weight: Mapping[Any, float] | Literal["balanced"] | None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | None = None,
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: Params | None = None,
        image_shape: tuple[int, ...] | None = None,
        features: Features = None,
        cell: int | None = None,
        preprocessing: Steps = None,
        n_nonzero_coefs: int | None = None,
        rule: Rule | None = None,
        ridge: float | None = None,
        balance: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        quick: bool = False,
        categorical_features: ColumnNames = None,
        include_features: ColumnNames = None,
        n_landmarks: Landmarks = "auto",
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learns from the rows of X and a label for each. A weight of 2 is the same as a repeat."""
        return self._fit_anywhere(X, y, sample_weight)

    def _fit_here(self, X: Any, y: Any, sample_weight: Any, **overrides: Any) -> Self:
        return self._fit_labels(X, y, sample_weight, **overrides)

    @_cluster.by_blocks
    def predict(self, X: ArrayLike) -> Array:
        """The label of each sample."""
        return super().predict(X)

    @_cluster.by_blocks
    def decision_function(self, X: ArrayLike) -> Array:
        """Each class's score, larger being better. With two classes, the second's lead."""
        return super().decision_function(X)

    @_cluster.by_blocks
    def predict_proba(self, X: ArrayLike) -> Array:
        """The calibrated probability of each class, in the order of `classes_`.

        Under `balance=True`, `predict` may prefer a rare class to the most probable one.
        """
        return self._apply("probabilities", X)

    def _native_params(self) -> Params:
        # JSON would turn the labels of a dict into text.
        weights = self.class_weight
        pairs = {"class_weight": list(weights.items())} if isinstance(weights, Mapping) else {}
        return super()._native_params() | pairs

    def _restore(self, params: Params) -> None:
        pairs = params.get("class_weight")
        super()._restore(
            params | ({"class_weight": dict(pairs)} if isinstance(pairs, list) else {})
        )

    def _settings(self, params: Params, classes: Array | None) -> Params:
        settings = super()._settings(params, classes)
        if isinstance(self.class_weight, Mapping) and classes is not None:
            labels = classes.tolist()
            unknown = [label for label in self.class_weight if label not in labels]
            # A fold may lack a class, so a stray key is a slip only if some class has no weight.
            if unknown and not all(label in self.class_weight for label in labels):
                raise ValueError(f"class_weight names {unknown}, which are not among the classes")
            settings["class_weight"] = {"by-label": [self.class_weight.get(it, 1) for it in labels]}
        return settings


class KernelDictionaryRegressor(RegressorMixin, Default):  # type: ignore[misc]
    """The regressor that chooses its own settings, by validation on the training data.

    The parameters are those of `KernelDictionaryClassifier`.

    Attributes
    ----------
    choices_ : dict
        What the fit ended with. `choices_["validation"]` has the `rmse` and `r2` on held-out rows.
    feature_importances_ : ndarray of shape (n_features_in_,)
    gamma_ : float or None
    n_landmarks_ : int, or None if the fit was exact
    """

    _kind = "regressor"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | None = None,
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: Params | None = None,
        image_shape: tuple[int, ...] | None = None,
        features: Features = None,
        cell: int | None = None,
        preprocessing: Steps = None,
        ridge: float | None = None,
        quick: bool = False,
        categorical_features: ColumnNames = None,
        include_features: ColumnNames = None,
        n_landmarks: Landmarks = "auto",
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learns from the rows of X and a value for each. A weight of 2 is the same as a repeat."""
        return self._fit_anywhere(X, y, sample_weight)

    def _fit_here(self, X: Any, y: Any, sample_weight: Any, **overrides: Any) -> Self:
        table = self._read_training(X, y)
        values = column_or_1d(
            check_array(y, ensure_2d=False, dtype=float, input_name="y"), warn=True
        )
        check_consistent_length(table.samples, values)
        self._fit(table, values, read_weights(sample_weight, len(values)), **overrides)
        return self

    @_cluster.by_blocks
    def predict(self, X: ArrayLike) -> Array:
        """The value of each sample."""
        return self._apply("values", X)

    @_cluster.by_blocks
    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> Array:
        """For each sample a row of a lower and an upper end, from the held-out residuals.

        A share `coverage` of samples like the training ones have their true value between the two.
        """
        samples = self._read(X)
        return self._model.native.intervals(samples, coverage, threads(self.n_jobs))

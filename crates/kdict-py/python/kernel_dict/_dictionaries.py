"""Dictionaries that are learned without labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags

from ._base import Landmarks, Seed, Transformer
from ._boundary import Array, Params, rows, sparse_codes, threads
from ._functions import Selection
from ._model import Facts, Fitted
from ._tables import ColumnNames, Table

DEFAULT_ATOMS = 100


class Dictionary(Transformer):
    """What the dictionaries share."""

    _kind = "dictionary"
    n_components: int | None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learns atoms from the rows of X."""
        self._fit(self._read_training(X))
        return self

    def encode(self, X: ArrayLike) -> sparse.csr_array:
        """The codes that `transform` gives, as a sparse array."""
        samples = self._read(X)
        codes = self._model.native.apply("encode", samples, threads(self.n_jobs))
        return sparse_codes(codes, len(self._filled))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the mean of `reconstruction_errors`, which compares models under one kernel."""
        return -float(self.reconstruction_errors(X).mean())

    def _atoms(self) -> Array:
        atoms = self._padded(self._model.native.atoms(threads(self.n_jobs)).T).T
        return self._widened(atoms, np.nan)

    def _params_of(self, facts: Facts) -> Params:
        sizes = {"n_components": facts["outputs"], "max_iter": len(facts["history"]) or 10}
        return super()._params_of(facts) | sizes | coder_params(facts["coder"] or {})

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        entry, found = model.facts["entry"], model.facts["outputs"]
        asked = (entry["params"].get("n_components") if entry else None) or found
        self._filled = np.arange(max(asked, found)) < found
        self.error_ = np.array(model.facts["history"])
        self.n_iter_ = len(self.error_)


def coder_params(coder: dict[str, Params]) -> Params:
    """The parameters of `KSVD` that give a model's coder."""
    ((name, own),) = coder.items()
    if name == "lasso":
        return {"alpha": own["alpha"], "l2": own["ridge"], "positive_code": own["non_negative"]}
    return {
        "n_nonzero_coefs": own["max_atoms"],
        "tol": own["tolerance"] and own["tolerance"] ** 2,
        "selection": own["selection"],
        "positive_code": name != "omp",
    }


class LinearDictionary(Dictionary):
    """A dictionary whose atoms are plain vectors. NaN and masked values are left out of a code."""

    _takes_tables = False
    dict_init: ArrayLike | None
    # The model's atoms, and the copy of them that users see, once they have asked for it.
    _stored: Array
    _components: Array | None
    # The atoms that are taking the model's place, while they do.
    _given: Array | None = None

    @classmethod
    def from_atoms(cls, atoms: ArrayLike, **params: Any) -> Self:
        """A model of these atoms, a row each, as they are. It keeps what it needs to code fast."""
        estimator = cls(**params)
        estimator.components_ = atoms
        return estimator

    @property
    def components_(self) -> Array:
        """The atoms, a row each. To assign to it, or to change it, changes the model."""
        self._fitted()
        if self._components is None:
            self._components = self._stored.copy()
        return self._components

    @components_.setter
    def components_(self, atoms: ArrayLike) -> None:
        given = rows(atoms, "components_")
        if self.__sklearn_is_fitted__():
            self._check_width(given.shape[1])
            given = given.astype(self._model.dtype)
        self.n_features_in_, self._given = given.shape[1], given
        try:
            self._fit(Table(given, [], list(range(given.shape[1]))), max_iter=0, dict_init=given)
        finally:
            del self._given

    def _fitted(self) -> Fitted:
        super()._fitted()
        if self._components is not None and not np.array_equal(self._components, self._stored):
            # Whoever changed the array may still hold it, and change it again.
            changed = self._components
            self.components_ = changed
            self._components = changed
        return self._model

    def _start(self) -> Array | None:
        start = self.dict_init if self._given is None else self._given
        return None if start is None else rows(start, "dict_init")

    def _native_params(self) -> Params:
        params, start = super()._native_params(), self._start()
        # The model need not hold its start.
        params |= {"kernel": "linear", "dict_init": None}
        is_open = self._given is not None or self.n_components in (None, DEFAULT_ATOMS)
        return params | ({"n_components": len(start)} if start is not None and is_open else {})

    def _settings(self, params: Params, classes: Array | None) -> Params:
        return super()._settings(params, classes) | {"dict_init": self._start()}

    @classmethod
    def _suits(cls, facts: Facts) -> bool:
        is_linear = facts["kernel"]["kernel"] == "linear" and not facts["has_image_features"]
        return super()._suits(facts) and is_linear

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self._stored, self._components = self._atoms(), None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class KSVD(LinearDictionary):
    """K-SVD (Aharon, Elad and Bruckstein), so that X ≈ transform(X) @ components_.

    NaN and the masked values of a masked array are missing, in training and after.

    Parameters
    ----------
    n_components : int
        The number of atoms. Those past the number of samples are zero.
    n_nonzero_coefs : int, optional
        The most atoms in a code, in training and after. By default a tenth of the atoms.
    max_iter : int
        The rounds of coding and updating.
    tol, selection
        As in `omp`.
    alpha, l2 : float, optional
        As in `lasso`, which `alpha` selects in place of OMP.
    positive_code, positive_dict : bool
        Whether the codes, and the atoms, are kept from falling below zero.
    dict_init : array-like of shape (n_components, n_features), optional
        The first atoms, such as those of `overcomplete_dct`. By default random samples.
    max_memory, random_state, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The atoms, of unit length.
    error_ : ndarray of shape (n_iter_,)
        The training samples' summed squared residual at the start of each iteration, plus twice the
        lasso's penalties.
    """

    def __init__(
        self,
        n_components: int = DEFAULT_ATOMS,
        *,
        n_nonzero_coefs: int | None = None,
        max_iter: int = 10,
        tol: float | None = None,
        selection: Selection = "correlation",
        alpha: float | None = None,
        l2: float = 0,
        positive_code: bool = False,
        positive_dict: bool = False,
        dict_init: ArrayLike | None = None,
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    @classmethod
    def _suits(cls, facts: Facts) -> bool:
        return super()._suits(facts) and facts["online"] is None


class KernelKSVD(Dictionary):
    """K-SVD in a kernel's feature space (Nguyen, Patel, Nasrabadi and Chellappa).

    Parameters
    ----------
    n_components, n_nonzero_coefs, max_iter, tol, selection, alpha, l2, positive_code
        As in `KSVD`.
    kernel, gamma, degree, coef0, kernel_params
        As in `kernel_matrix`, or "precomputed". An open `gamma` is one over the mean distance.
    categorical_features, include_features, n_landmarks, max_memory, random_state, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    error_ : ndarray of shape (n_iter_,)
        The training samples' summed squared residual at the start of each iteration.
    gamma_ : float or None
    n_landmarks_ : int, or None if the fit was exact
    """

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
        tol: float | None = None,
        selection: Selection = "correlation",
        alpha: float | None = None,
        l2: float = 0,
        positive_code: bool = False,
        categorical_features: ColumnNames = None,
        include_features: ColumnNames = None,
        n_landmarks: Landmarks = "auto",
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def preimages(self) -> Array:
        """For each atom a row: the point whose features are most like it."""
        self._fitted()
        return self._atoms()

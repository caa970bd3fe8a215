"""Dictionaries that are learned without labels."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ._base import Landmarks, Seed, Transformer
from ._boundary import Array, Params, sparse_codes, threads
from ._functions import Selection
from ._model import Facts, Fitted
from ._tables import ColumnNames


class Dictionary(Transformer):
    """What K-SVD and kernel K-SVD share."""

    _kind = "dictionary"
    n_components: int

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
        atoms = self._padded(self._fitted().native.atoms(threads(self.n_jobs)).T).T
        return self._widened(atoms, np.nan)

    def _params_of(self, facts: Facts) -> Params:
        sizes = {"n_components": facts["outputs"], "n_nonzero_coefs": facts["sparsity"]}
        return super()._params_of(facts) | sizes | {"max_iter": len(facts["history"])}

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self._filled = np.arange(self.n_components) < model.facts["outputs"]
        self.error_ = np.array(model.facts["history"])
        self.n_iter_ = len(self.error_)


class KSVD(Dictionary):
    """K-SVD (Aharon, Elad and Bruckstein), so that X ≈ transform(X) @ components_.

    Parameters
    ----------
    n_components : int
        The number of atoms. Those past the number of samples are zero.
    n_nonzero_coefs : int, optional
        The most atoms in a code, in training and after. By default a tenth of the atoms.
    max_iter : int
        The rounds of coding and updating.
    selection : {"correlation", "residual"}
        As in `omp`.
    max_memory, random_state, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The atoms, of unit length.
    error_ : ndarray of shape (n_iter_,)
        The training samples' summed squared residual at the start of each iteration.
    """

    _takes_tables = False

    def __init__(
        self,
        n_components: int = 100,
        *,
        n_nonzero_coefs: int | None = None,
        max_iter: int = 10,
        selection: Selection = "correlation",
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _native_params(self) -> Params:
        return super()._native_params() | {"kernel": "linear"}

    @classmethod
    def _suits(cls, facts: Facts) -> bool:
        is_linear = facts["kernel"]["kernel"] == "linear" and not facts["has_image_features"]
        return super()._suits(facts) and is_linear

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self.components_ = self._atoms()


class KernelKSVD(Dictionary):
    """K-SVD in a kernel's feature space (Nguyen, Patel, Nasrabadi and Chellappa).

    Parameters
    ----------
    n_components, n_nonzero_coefs, max_iter, selection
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
        selection: Selection = "correlation",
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
        return self._atoms()

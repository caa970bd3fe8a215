"""Kernel PCA, at one resolution or several."""

import warnings
from collections.abc import Callable, Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import pairwise_kernels

from ._base import Landmarks, Path, Seed, Transformer
from ._boundary import Array, Params, rows
from ._model import Facts, Fitted
from ._tables import ColumnNames


class Components(Transformer):
    """What the two forms of kernel PCA share. Plain kernel PCA counts as one level."""

    n_components: int | None
    remove_zero_eig: bool

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Finds the components of the rows of X."""
        self._fit_scores(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        """Fits, and returns the scores of X, which come at no further cost."""
        return self._fit_scores(X)

    def _fit_scores(self, X: ArrayLike) -> Array:
        return self._padded(np.asarray(self._fit(self._read_training(X))))

    def _params_of(self, facts: Facts) -> Params:
        most = max(len(level["eigenvalues"]) for level in facts["spectra"])
        return super()._params_of(facts) | {"n_components": most or None, "remove_zero_eig": True}

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        spectra = model.facts["spectra"]
        asked = 0 if self.remove_zero_eig else self.n_components or 0
        least = min(asked, model.facts["training_samples"])
        counts = [len(level["eigenvalues"]) for level in spectra]
        self._widths = [max(count, least) for count in counts]
        self._filled = np.concatenate([np.arange(max(count, least)) < count for count in counts])
        values = [value for level in spectra for value in level["eigenvalues"]]
        ratios = [value for level in spectra for value in level["ratios"]]
        self.eigenvalues_ = self._padded(np.array(values, dtype=model.dtype))
        self.explained_variance_ratio_ = self._padded(np.array(ratios, dtype=model.dtype))


class KernelPCA(Components):
    """Kernel principal component analysis, in place of `sklearn.decomposition.KernelPCA`.

    Parameters
    ----------
    n_components, gamma, degree, coef0, remove_zero_eig, random_state
        As in scikit-learn.
    kernel : str or callable
        As in `kernel_matrix`, or "precomputed". scikit-learn computes the values of "sigmoid" and
        of a callable, and such a model can be pickled but not saved.
    kernel_params : dict, optional
        The settings of a wavelet kernel or a callable.
    alpha, fit_inverse_transform, eigen_solver, tol, max_iter, iterated_power, copy_X
        Accepted, with no effect. The solver works to rounding, X is never changed, and
        `inverse_transform` needs no fit of its own.
    n_landmarks : int, "auto" or None
        None is the exact fit. "auto" turns to landmarks when that would be slow or too large.
    max_memory, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        Those of the centred kernel matrix, falling.
    eigenvectors_ : ndarray of shape (n_samples, n_components)
        Not kept in a model file.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each component's share of all the variance in feature space.
    gamma_ : float or None
    n_landmarks_ : int, or None if the fit was exact
    """

    _kind = "kernel-pca"
    _takes_tables = False
    _own = (
        "alpha",
        "fit_inverse_transform",
        "eigen_solver",
        "tol",
        "max_iter",
        "iterated_power",
        "remove_zero_eig",
        "copy_X",
    )
    kernel: str | Callable[..., float]
    kernel_params: Params | None
    gamma: float | None
    coef0: float
    # The training samples, kept only where scikit-learn computes the kernel.
    _known: Array | None = None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: Params | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: Literal["auto", "dense", "arpack", "randomized"] = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | Literal["auto"] = "auto",
        remove_zero_eig: bool = False,
        random_state: Seed = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        n_landmarks: Landmarks = None,
        max_memory: float | None = None,
    ) -> None:
        self._keep(locals())

    def save(self, path: Path) -> None:
        """Writes a model file, which `load`, the `kdict` command and the Rust crates read."""
        if self._known is not None:
            raise ValueError("A model file cannot hold a sigmoid or callable kernel. Use pickle.")
        super().save(path)

    def _fit_scores(self, X: ArrayLike) -> Array:
        table = self._read_training(X)
        samples = table.samples
        is_foreign = callable(self.kernel) or self.kernel == "sigmoid"
        self._known = samples.copy() if is_foreign else None
        table.samples = self._foreign_kernel(samples, None) if is_foreign else samples
        scores = self._padded(np.asarray(self._fit(table)))
        self.n_features_in_ = samples.shape[1]
        lengths = np.sqrt(self.eigenvalues_)
        self.eigenvectors_ = scores / np.where(lengths > 0, lengths, 1)
        return scores

    def _native_params(self) -> Params:
        foreign = {"kernel": "precomputed", "kernel_params": None}
        return super()._native_params() | ({} if self._known is None else foreign)

    def _read(self, X: ArrayLike) -> Array:
        samples = super()._read(X)
        return samples if self._known is None else self._foreign_kernel(samples, self._known)

    def _foreign_kernel(self, samples: Array, known: Array | None) -> Array:
        sigmoid = {"gamma": self.gamma, "coef0": self.coef0}
        params = (self.kernel_params or {}) if callable(self.kernel) else sigmoid
        values = pairwise_kernels(samples, known, metric=self.kernel, **params)
        return rows(values, "the kernel matrix", samples.dtype)


class MultiResolutionKernelPCA(Components):
    """Kernel PCA on the wavelet kernel of each of several levels (Wu, Gong and Shang).

    The output holds the levels side by side, from fine to coarse.

    Parameters
    ----------
    n_components : int or None
        The components of each level, or None for all that there are.
    wavelet : str or sequence of float
        "haar", "db4", "sym8", "coif2" and the like, or the taps of an orthonormal filter.
    levels : sequence of int, optional
        Consecutive levels, such as `range(-2, 2)`. Level j has cells of width 2**j. By default
        four that suit the data.
    band : {"approximation", "detail", "diagonal"}
        The space that each level's kernel reproduces.
    grid : {"fixed", "averaged"}
        The paper's grid, or the mean over its positions, under which the origin has no effect.
    normalised : bool
        Whether the kernels are scaled to a unit diagonal.
    remove_zero_eig : bool
        Whether to leave out the columns of zeros of a level that has too few components.
    categorical_features, include_features, n_landmarks, max_memory, random_state, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    levels_ : ndarray of shape (n_levels,)
    component_levels_ : ndarray
        The level of each column of the output.
    eigenvalues_, explained_variance_ratio_ : ndarray
        For each column of the output, within its level.
    n_landmarks_ : int, or None if the fit was exact
    """

    _kind = "mkpca"
    _own = ("remove_zero_eig",)

    def __init__(
        self,
        n_components: int | None = 8,
        *,
        wavelet: str | Sequence[float] = "db4",
        levels: Sequence[int] | None = None,
        band: Literal["approximation", "detail", "diagonal"] = "approximation",
        grid: Literal["fixed", "averaged"] = "fixed",
        normalised: bool = True,
        remove_zero_eig: bool = False,
        categorical_features: ColumnNames = None,
        include_features: ColumnNames = None,
        n_landmarks: Landmarks = "auto",
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _fit_scores(self, X: ArrayLike) -> Array:
        scores = super()._fit_scores(X)
        if levels := self._model.facts["too_fine"]:
            message = f"Levels {levels} are too fine to mean anything: the samples hardly overlap"
            warnings.warn(message, stacklevel=3)
        return scores

    def _params_of(self, facts: Facts) -> Params:
        kernel: Params = facts["kernel"]["kernel_params"]
        return super()._params_of(facts) | kernel | {"levels": facts["levels"]}

    def _adopt(self, model: Fitted) -> None:
        super()._adopt(model)
        self.levels_ = np.array(model.facts["levels"])
        self.component_levels_ = self.levels_.repeat(self._widths)

    def _suffixes(self) -> list[str]:
        levels = zip(self.levels_, self._widths, strict=True)
        return [f"_level{level}_{column}" for level, width in levels for column in range(width)]

"""Pursuit and kernel matrices."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from . import _native
from ._boundary import Array, Params, rows, sparse_codes, threads, to_json

Selection: TypeAlias = Literal["correlation", "residual"]


def omp(
    X: ArrayLike,
    dictionary: ArrayLike,
    n_nonzero_coefs: int | None = None,
    tol: float | None = None,
    selection: Selection = "correlation",
    *,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """Codes each signal by orthogonal matching pursuit, so that X ≈ codes @ dictionary.

    Parameters
    ----------
    X : array-like of shape (n_signals, n_features)
    dictionary : array-like of shape (n_atoms, n_features)
        The atoms need not have unit length, nor be independent.
    n_nonzero_coefs : int, optional
        The most atoms in a code. By default a tenth of the atoms.
    tol : float, optional
        The squared residual that is small enough. It overrides `n_nonzero_coefs`.
    selection : {"correlation", "residual"}
        Take the atom that correlates best with the residual, as scikit-learn does, or the one
        that lowers the residual most, as SPAMS does.
    n_jobs : int, optional
        Threads. By default all cores, unless joblib or the environment sets a limit.

    Returns
    -------
    codes : scipy.sparse.csr_array of shape (n_signals, n_atoms)
    """
    params = {"n_nonzero_coefs": n_nonzero_coefs, "tol": tol, "selection": selection}
    return _pursue(*_pair(X, dictionary, "dictionary"), params, n_jobs)


def somp(
    X: ArrayLike,
    dictionary: ArrayLike,
    n_nonzero_coefs: int | None = None,
    tol: float | None = None,
    selection: Selection = "correlation",
    *,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """Codes signals over atoms that they share, by simultaneous orthogonal matching pursuit.

    The parameters and the result are those of `omp`, with `tol` summed over a group's signals.
    `groups` gives the sizes of the consecutive runs of signals that share their atoms. By default
    all signals do.
    """
    signals, atoms = _pair(X, dictionary, "dictionary")
    sizes = [len(signals)] if groups is None else np.asarray(groups)
    params = {"n_nonzero_coefs": n_nonzero_coefs, "tol": tol, "selection": selection}
    return _pursue(signals, atoms, params | {"groups": sizes}, n_jobs)


def kernel_matrix(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    kernel: str = "rbf",
    gamma: float | None = None,
    *,
    degree: int = 3,
    coef0: float = 1,
    n_jobs: int | None = None,
    **kernel_params: Any,
) -> Array:
    """The kernel's value for each row of X with each row of Y, or of X itself.

    Parameters
    ----------
    X : array-like of shape (n_samples_X, n_features)
    Y : array-like of shape (n_samples_Y, n_features), optional
        A wavelet kernel's open `level` or `width` is chosen from Y, so pass the training set here.
    kernel : str
        "linear", "cosine", "poly", "rbf", "laplacian", "chi2", "intersection", "wavelet" or
        "morlet".
    gamma, degree, coef0
        As in `sklearn.metrics.pairwise_kernels`, defaults included.
    n_jobs : int, optional
        Threads. By default all cores, unless joblib or the environment sets a limit.
    **kernel_params
        `wavelet`, `level`, `band` and `normalised` for "wavelet", and `width` for "morlet".

    Returns
    -------
    K : ndarray of shape (n_samples_X, n_samples_Y)
    """
    x, y = (rows(X, "X"), None) if Y is None or Y is X else _pair(X, Y, "Y")
    params = {"kernel": kernel, "gamma": gamma, "degree": degree, "coef0": coef0}
    described = to_json(params | {"kernel_params": kernel_params})
    return _native.kernel_matrix(x, y, described, threads(n_jobs))


def _pair(X: ArrayLike, other: ArrayLike, name: str) -> tuple[Array, Array]:
    """Both matrices in one precision, which is float32 only if both have it."""
    first, second = rows(X, "X"), rows(other, name)
    dtype = np.result_type(first, second)
    return first.astype(dtype, copy=False), second.astype(dtype, copy=False)


def _pursue(signals: Array, atoms: Array, params: Params, n_jobs: int | None) -> sparse.csr_array:
    codes = _native.pursue(signals, atoms, to_json(params), threads(n_jobs))
    return sparse_codes(codes, len(atoms))

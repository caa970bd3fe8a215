"""Sparse coding and kernel matrices."""

from collections.abc import Sequence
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
    positive: bool = False,
    mask: ArrayLike | None = None,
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
    positive : bool
        Whether the weights are kept from falling below zero.
    mask : array-like of bool, of shape (n_signals, n_features) or (n_features,), optional
        True where a value is known. Each signal is coded on its known values alone, and the others
        may be anything. The masked values of a NumPy masked array are not known.
    n_jobs : int, optional
        Threads. By default all cores, unless joblib or the environment sets a limit.

    Returns
    -------
    codes : scipy.sparse.csr_array of shape (n_signals, n_atoms)
    """
    params = {"n_nonzero_coefs": n_nonzero_coefs, "tol": tol, "selection": selection}
    return _code(X, dictionary, mask, params | {"positive": positive}, n_jobs)


def lasso(
    X: ArrayLike,
    dictionary: ArrayLike,
    alpha: float,
    positive: bool = False,
    *,
    l2: float = 0,
    mask: ArrayLike | None = None,
    tol: float | None = None,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """For each signal x, the code c that minimises ½‖x − c @ dictionary‖² + alpha‖c‖₁.

    `alpha` is that of scikit-learn's `sparse_encode`. With `l2`, ½ l2‖c‖² is added, which is the
    elastic net. `tol` is the duality gap that is small enough, as a share of the objective: by
    default 1e-9, or 1e-4 in float32. The rest is as in `omp`.
    """
    params = {"alpha": float(alpha), "l2": l2, "positive": positive, "tol": tol}
    return _code(X, dictionary, mask, params, n_jobs)


def overcomplete_dct(shape: int | Sequence[int], n_components: int) -> Array:
    """Unit atoms of cosines, a row each, for signals of this shape: (8, 8) for grey patches."""
    return _native.dct(np.atleast_1d(shape).tolist(), n_components)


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
    return sparse_codes(
        _native.pursue(signals, atoms, None, to_json(params | {"groups": sizes}), threads(n_jobs)),
        len(atoms),
    )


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
        "linear", "cosine", "poly", "rbf", "matern", "laplacian", "chi2", "intersection",
        "wavelet" or "morlet".
    gamma, degree, coef0
        As in `sklearn.metrics.pairwise_kernels`, defaults included.
    n_jobs : int, optional
        Threads. By default all cores, unless joblib or the environment sets a limit.
    **kernel_params
        `wavelet`, `level`, `band`, `grid` and `normalised` for "wavelet". `width` for "morlet".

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


def _code(
    X: ArrayLike, dictionary: ArrayLike, mask: ArrayLike | None, params: Params, n_jobs: int | None
) -> sparse.csr_array:
    signals, atoms = _pair(X, dictionary, "dictionary")
    known = ~np.ma.getmaskarray(X) if isinstance(X, np.ma.MaskedArray) else None
    if mask is not None:
        flags = np.asarray(mask)
        if flags.shape not in (signals.shape, signals.shape[1:]):
            raise ValueError(f"mask has shape {flags.shape}, and X has shape {signals.shape}")
        if flags.dtype != bool and not np.isin(flags, (0, 1)).all():
            raise ValueError("mask must hold only True, where a value is known, and False")
        flags = np.broadcast_to(flags.astype(bool, copy=False), signals.shape)
        known = flags if known is None else flags & known
    known = None if known is None else np.ascontiguousarray(known)
    codes = _native.pursue(signals, atoms, known, to_json(params), threads(n_jobs))
    return sparse_codes(codes, len(atoms))

"""What crosses to the native module: arrays, parameters and a thread count."""

import copy
import functools
import json
import multiprocessing
import os
import sys
from numbers import Integral
from typing import Any, TypeAlias

import joblib
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse
from sklearn.utils import check_array

Array: TypeAlias = NDArray[Any]
Params: TypeAlias = dict[str, Any]

PRECISIONS = (np.float64, np.float32)
# The most values that sparse input may come to once it is dense: 2 GiB of float64.
MOST_DENSE_VALUES = 2**28


def rows(X: ArrayLike, name: str, dtype: DTypeLike | None = None) -> Array:
    """X as a C-ordered matrix of floats, which is X itself where possible.

    NaN and infinity pass, since Rust looks for them anyway. A masked value becomes NaN.
    """
    if is_ready(X, dtype):
        return np.asarray(X)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(X.dtype if X.dtype in PRECISIONS else float), np.nan)
    wanted = PRECISIONS if dtype is None else dtype
    checked = check_array(
        X, accept_sparse=True, dtype=wanted, order="C", ensure_all_finite=False, input_name=name
    )
    if sparse.issparse(checked):
        if checked.shape[0] * checked.shape[1] > MOST_DENSE_VALUES:
            raise ValueError(
                f"{name} is sparse, and its shape {checked.shape} is too large to make dense. "
                "Reduce it first, for example with TruncatedSVD, or pass it in batches."
            )
        checked = checked.toarray(order="C")
    return np.require(np.asarray(checked), requirements=["C", "A"])


def is_ready(X: object, dtype: DTypeLike | None) -> bool:
    """Whether Rust can read X as it is."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size > 0
        and (X.dtype in PRECISIONS if dtype is None else X.dtype == dtype)
        and X.flags.c_contiguous
        and X.flags.aligned
    )


def plain_labels(y: Any) -> Array:
    """Labels as an array of a plain type, which pandas' nullable types are not."""
    labels = np.asarray(y)
    if labels.dtype.kind == "S" or (
        labels.dtype == object and any(isinstance(it, bytes) for it in labels.flat)
    ):
        raise ValueError("y holds bytes. Decode them to text first, as with y.astype(str).")
    is_nullable = labels.dtype == object and hasattr(getattr(y, "dtype", None), "numpy_dtype")
    return np.array(labels.tolist()) if is_nullable else labels


def read_weights(sample_weight: ArrayLike | None, count: int) -> Array | None:
    """A weight for each of `count` samples, or None if they are all equal by default."""
    if sample_weight is None:
        return None
    weights = np.array(sample_weight, dtype=float)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has shape {weights.shape}, not {(count,)}")
    if not (weights > 0).any():
        raise ValueError("All sample weights are zero or less, and some must be above zero")
    return weights


def sparse_codes(parts: tuple[Array, Array, Array], n_atoms: int) -> sparse.csr_array:
    """Wraps the arrays that Rust built."""
    weights, atoms, starts = parts
    # SciPy wants one index type.
    if max(len(weights), len(starts)) < 2**31:
        starts = starts.astype(np.int32)
    else:
        atoms = atoms.astype(np.int64)
    # SciPy's checks would take longer than coding a signal, and the arrays are canonical already.
    codes = copy.copy(_no_codes(len(starts) - 1, n_atoms))
    codes.data, codes.indices, codes.indptr = weights, atoms, starts
    return codes


@functools.lru_cache(maxsize=2)
def _no_codes(n_signals: int, n_atoms: int) -> sparse.csr_array:
    return sparse.csr_array((n_signals, n_atoms))


def _plain(other: object) -> object:
    if isinstance(other, np.ndarray | np.generic):
        return other.tolist()
    return list(other) if isinstance(other, range) else str(other)


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False)


def to_json(value: object) -> str:
    """JSON in which NumPy's values and ranges are plain ones, and all else is text."""
    try:
        return _ENCODER.encode(value)
    except ValueError as error:
        raise ValueError(f"Parameters must be finite, but they are {value}") from error


@functools.cache
def _cores() -> int:
    return int(joblib.cpu_count())


def _has_started_dask_workers() -> bool:
    """Dask starts its workers by changing this process's environment, and never changes it back."""
    is_marked = "distributed.nanny" in sys.modules and "MALLOC_TRIM_THRESHOLD_" in os.environ
    return is_marked and multiprocessing.parent_process() is None


_OWN_LIMIT = "" if _has_started_dask_workers() else os.environ.get("OMP_NUM_THREADS", "")


def _openmp_limit() -> str:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return _OWN_LIMIT if limit == "1" and _has_started_dask_workers() else limit


def threads(n_jobs: int | None) -> int:
    """The number of threads for `n_jobs`, which is never more than there are cores."""
    if n_jobs is None:
        # The workers of joblib and Dask get their share of the machine through OMP_NUM_THREADS.
        limit = os.environ.get("RAYON_NUM_THREADS") or _openmp_limit()
        allowed = int(limit) if limit.isdecimal() and int(limit) > 0 else _cores()
        return min(allowed, threads(joblib.parallel.get_active_backend()[1] or -1))
    if not isinstance(n_jobs, int | Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs is {n_jobs!r}, but must be None or an integer other than 0")
    return int(min(n_jobs, _cores()) if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1))

"""Restoring images."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._boundary import Array, threads

Method: TypeAlias = Literal["groups", "ksvd"]


def denoise(
    image: ArrayLike,
    sigma: float | None = None,
    *,
    method: Method = "groups",
    n_jobs: int | None = None,
) -> Array:
    """Removes white noise.

    Parameters
    ----------
    image : array-like of shape (height, width) or (height, width, channels)
    sigma : float, optional
        The noise's standard deviation, in the image's own units. By default it is estimated.
    method : {"groups", "ksvd"}
        Code each patch over the patches that are like it, or over a dictionary from K-SVD.
    n_jobs : int, optional
        Threads. By default all cores, unless joblib or the environment sets a limit.

    Returns
    -------
    clean : ndarray
        Floats in the image's shape and units. They are not clipped to its range.
    """
    if np.ma.is_masked(image):
        raise ValueError("image has masked pixels. Fill them in first, with inpaint.")
    given = _read(image)
    values, centre, unit = _single(given, given)
    level = None if sigma is None else sigma / unit
    clean = _native.denoise(values, level, method, threads(n_jobs))
    return _restored(clean, given, centre, unit)


def inpaint(
    image: ArrayLike,
    missing: ArrayLike | None = None,
    *,
    method: Method = "groups",
    n_jobs: int | None = None,
) -> Array:
    """Fills in the pixels where `missing` is true, whatever they hold. The others stay as they are.

    `missing` has the image's shape, or its height and width. By default the masked values and NaN
    are missing. The rest is as in `denoise`.
    """
    given = _read(image)
    flags = np.isnan(given) if missing is None else np.asarray(missing, dtype=bool)
    if flags.shape not in (given.shape, given.shape[:2]):
        raise ValueError(f"missing has shape {flags.shape}, and image has shape {given.shape}")
    flags = flags if flags.ndim == given.ndim else flags[..., None]
    flags = flags | np.ma.getmaskarray(np.asanyarray(image))
    values, centre, unit = _single(given, given[~flags])
    pixels = np.ascontiguousarray(flags.reshape(values.shape).any(axis=2))
    filled = _native.inpaint(values, pixels, method, threads(n_jobs))
    return np.where(flags, _restored(filled, given, centre, unit), given)


def _read(image: ArrayLike) -> Array:
    given = np.asarray(image)
    if given.ndim not in (2, 3) or given.size == 0 or given.dtype.kind not in "biuf":
        raise ValueError(
            "image must hold numbers, in the shape (height, width) or (height, width, channels), "
            f"but it holds {given.dtype} in the shape {given.shape}"
        )
    return given


def _single(given: Array, known: Array) -> tuple[Array, float, float]:
    """The image in float32, which restoring works in, and its centre and unit before that."""
    centre, unit = 0.0, 1.0
    if not np.can_cast(given.dtype, np.float32) and known.size:
        low, high = float(known.min()), float(known.max())
        if np.isfinite(high - low):
            centre, unit = low, (high - low) or 1.0
    values = np.empty(given.shape, np.float32)
    with np.errstate(over="ignore"):
        for row, own in zip(values, given, strict=True):
            row[:] = (own - centre) / unit
    return values.reshape(*given.shape[:2], -1), centre, unit


def _restored(values: Array, given: Array, centre: float, unit: float) -> Array:
    restored = values.reshape(given.shape).astype(np.result_type(given, np.float32), copy=False)
    restored *= unit
    restored += centre
    return restored

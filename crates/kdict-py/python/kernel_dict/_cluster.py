"""Fitting and applying the default models where a Dask array or frame lies.

A sample gives the metrics, the atoms and the mix. Each block then gives its normal equations, whose
size does not depend on its rows, and their total gives the weights.
"""

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numpy as np

from ._boundary import Array, plain_labels, threads
from ._model import Fitted

if TYPE_CHECKING:
    from ._default import Default

# Some rows, their targets, and their weights or None.
Block: TypeAlias = tuple[Any, Array, Array | None]
Method = TypeVar("Method", bound=Callable[..., Array])

# The sample has at most this many rows. It has fewer, down to a tenth, to keep to this many values.
SAMPLE_ROWS, SAMPLE_VALUES = 30_000, 2**24
# The atoms of each kernel model. A block's sums take 16 MB for each model.
LANDMARKS = 2000
# Sums are added this many at a time.
FAN = 4


def is_lazy(X: object) -> bool:
    return type(X).__module__.partition(".")[0] in ("dask", "dask_expr")


def _blocks(X: Any) -> tuple[list[Any], Any]:
    """Blocks of whole rows, and their lengths, which are NaN where Dask does not know them."""
    if hasattr(X, "chunks"):
        whole = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
        return list(whole.to_delayed().ravel()), whole.chunks[0]
    return X.to_delayed(), (np.nan,) * X.npartitions


def _cut(values: Any, lengths: tuple[int, ...], name: str) -> list[Any]:
    """A value for each row, in blocks of these lengths."""
    import dask.array as da

    if hasattr(values, "to_dask_array"):
        values = values.to_dask_array(lengths=True)
    elif not is_lazy(values):
        values = da.from_array(plain_labels(values), chunks=-1)
    elif np.isnan(values.shape[0]):
        values = values.copy().compute_chunk_sizes()
    if values.shape not in ((sum(lengths),), (sum(lengths), 1)):
        raise ValueError(f"{name} has shape {values.shape}, and X has {sum(lengths)} rows")
    return list(values.ravel().rechunk((lengths,)).to_delayed())


def _take(X: Any, y: Array, weights: Array | None, places: Array) -> Block:
    rows = X.iloc[places] if hasattr(X, "iloc") else X[places]
    return rows, y[places], None if weights is None else weights[places]


def _one_of_each_class(X: Any, y: Array, weights: Array | None) -> Block:
    counted = np.arange(len(y)) if weights is None else np.flatnonzero(weights > 0)
    firsts = dict(zip(y[counted].tolist(), counted, strict=True))
    return _take(X, y, weights, np.array(list(firsts.values()), dtype=int))


def _joined(blocks: list[Block]) -> Block:
    rows, targets, weights = zip(*blocks, strict=True)
    join = np.concatenate
    if hasattr(rows[0], "iloc"):
        from pandas import concat as join  # type: ignore[no-redef]
    joined = None if weights[0] is None else np.concatenate(weights)
    return join(rows), np.concatenate(targets), joined


def _sums(estimator: "Default", X: Any, y: Array, weights: Array | None) -> Array:
    if hasattr(estimator, "classes_"):
        # Only a class without weight can be unknown.
        y = estimator.classes_.searchsorted(y).clip(max=len(estimator.classes_) - 1)
    teaching = (np.array(y, dtype=float), None if weights is None else np.array(weights, float))
    return estimator._model.native.sums(estimator._read(X), teaching, threads(estimator.n_jobs))


def _has_sums(estimator: "Default") -> bool:
    """Whether its settings leave it kernel ridge regression on landmarks."""
    params = estimator.get_params()
    is_coded = params.get("n_nonzero_coefs") or params.get("rule") not in (None, "ridge")
    is_whole = params["n_landmarks"] is None or params["kernel"] == "precomputed"
    return not (params["n_components"] or is_coded or is_whole)


def fit(estimator: "Default", X: Any, y: Any, sample_weight: Any) -> None:
    import dask

    parts, known = _blocks(X)
    lengths = dask.compute(*map(dask.delayed(len), parts)) if np.isnan(known).any() else known
    count, width = sum(lengths), int(np.prod(X.shape[1:]))
    weights = (
        [None] * len(parts)
        if sample_weight is None
        else _cut(sample_weight, lengths, "sample_weight")
    )
    every = zip(parts, _cut(y, lengths, "y"), weights, strict=True)
    blocks = [block for block, length in zip(every, lengths, strict=True) if length]
    size = int(np.clip(SAMPLE_VALUES // max(width, 1), SAMPLE_ROWS // 10, SAMPLE_ROWS))
    if count <= size or not _has_sums(estimator):
        estimator._fit_here(*_joined(dask.compute(*blocks)))
        return

    random = np.random.default_rng(estimator._native_params()["random_state"])
    drawn, ends = (
        np.sort(random.choice(count, size, replace=False)),
        np.cumsum([*filter(None, lengths)]),
    )
    places = np.split(drawn, drawn.searchsorted(ends[:-1]))
    starts = [0, *ends[:-1]]
    picks = [
        dask.delayed(_take)(*block, own - start)
        for block, own, start in zip(blocks, places, starts, strict=True)
    ]
    classes = blocks if estimator._kind == "auto" else []
    picks, spares = dask.compute(picks, [dask.delayed(_one_of_each_class)(*it) for it in classes])
    sample = _joined(picks)
    if spares:
        # A class that the sample has missed still gets its place in the model.
        spare, found = _joined(spares), set(_one_of_each_class(*sample)[1].tolist())
        missed = np.flatnonzero([label not in found for label in spare[1].tolist()])
        sample = _joined([sample, _take(*spare, missed)])
    landmarks = (
        {"n_landmarks": LANDMARKS} if estimator.get_params()["n_landmarks"] == "auto" else {}
    )
    estimator._fit_here(*sample, **landmarks)
    del picks, sample

    shared = dask.delayed(estimator, traverse=False)
    sums = [dask.delayed(_sums)(shared, *block) for block in blocks]
    while len(sums) > 1:
        sums = [dask.delayed(sum)(sums[at : at + FAN]) for at in range(0, len(sums), FAN)]
    try:
        total = np.require(sums[0].compute(), requirements=["C", "A"])
        native = estimator._model.native.refit(total, count, threads(estimator.n_jobs))
    finally:
        # A fit that fails must not leave the sample's model behind.
        del estimator._model
    estimator._adopt(Fitted(native))


def _applied(
    estimator: "Default", name: str, X: Any, empty: Array, *arguments: Any, **options: Any
) -> Any:
    return getattr(estimator, name)(X, *arguments, **options) if len(X) else empty


def by_blocks(method: Method) -> Method:
    """Makes a method give a lazy array for a Dask array or frame."""

    @functools.wraps(method)
    def apply(estimator: "Default", X: Any, *arguments: Any, **options: Any) -> Any:
        if not is_lazy(X):
            return method(estimator, X, *arguments, **options)
        import dask
        import dask.array as da

        dtype, classes = estimator._fitted().dtype, getattr(estimator, "classes_", None)
        name = method.__name__
        if classes is None:
            empty = np.empty((0,) if name == "predict" else (0, 2), dtype)
        elif name == "predict":
            empty = classes[:0]
        else:
            is_flat = name == "decision_function" and len(classes) == 2
            empty = np.empty((0,) if is_flat else (0, len(classes)), dtype)
        # A later fit must not change what has been promised here.
        shared = dask.delayed(copy.copy(estimator), traverse=False)
        results = [
            da.from_delayed(
                dask.delayed(_applied)(shared, name, part, empty, *arguments, **options),
                (length, *empty.shape[1:]),
                meta=empty,
            )
            for part, length in zip(*_blocks(X), strict=True)
        ]
        return da.concatenate(results)

    return cast(Method, apply)

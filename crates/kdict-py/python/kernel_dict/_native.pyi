from os import PathLike
from typing import Any, Literal, Self, TypeAlias, final, overload

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Native",
    "dct",
    "denoise",
    "fit",
    "inpaint",
    "judge",
    "kernel_matrix",
    "pursue",
]

_Array: TypeAlias = NDArray[Any]
_SparseRows: TypeAlias = tuple[_Array, NDArray[np.int32], NDArray[np.int64]]
_Dense: TypeAlias = Literal[
    "predict",
    "values",
    "scores",
    "probabilities",
    "transform",
    "inverse_transform",
    "reconstruction_errors",
    "anomaly_scores",
    "blame",
]

VERSION: str

@final
class Native:
    def __new__(cls, content: bytes, threads: int) -> Self: ...
    @staticmethod
    def load(path: str | PathLike[str], threads: int) -> Native: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def to_bytes(self) -> bytes: ...
    def describe(self) -> str: ...
    @overload
    def apply(self, method: Literal["encode"], rows: _Array, threads: int) -> _SparseRows: ...
    @overload
    def apply(self, method: _Dense, rows: _Array, threads: int) -> _Array: ...
    def intervals(self, rows: _Array, coverage: float, threads: int) -> _Array: ...
    def partial_fit(self, rows: _Array, threads: int) -> Native: ...
    def sums(
        self, rows: _Array, teaching: tuple[_Array, _Array | None], threads: int
    ) -> _Array: ...
    def refit(self, sums: _Array, count: int, threads: int) -> Native: ...
    def read_texts(self, column: int, texts: list[str]) -> list[float]: ...
    def atoms(self, threads: int) -> _Array: ...

def fit(
    samples: _Array,
    teaching: tuple[_Array | None, _Array | None],
    params: str,
    request: str,
    threads: int,
) -> tuple[Native, _Array | None]: ...
def judge(
    columns: list[tuple[Any, str]],
) -> list[tuple[str | list[str] | None, list[float], str | None]]: ...
def pursue(
    signals: _Array, atoms: _Array, known: _Array | None, params: str, threads: int
) -> _SparseRows: ...
def kernel_matrix(x: _Array, y: _Array | None, params: str, threads: int) -> _Array: ...
def dct(shape: list[int], count: int) -> _Array: ...
def denoise(image: _Array, sigma: float | None, method: str, threads: int) -> _Array: ...
def inpaint(image: _Array, missing: _Array, method: str, threads: int) -> _Array: ...

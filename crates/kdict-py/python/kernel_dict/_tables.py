"""Data frames and arrays of mixed cells, as the matrix of numbers that a model takes.

What a cell or a column means is decided in Rust, by the rules that files follow.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._boundary import Array
from ._model import Fitted

ColumnNames: TypeAlias = Sequence[str | int] | None
# The value of a category that training did not see.
UNSEEN = -1


@dataclass
class Column:
    """Numbers or seconds in `cells`, or else each cell's place among `texts`."""

    name: object
    cells: Array
    texts: list[str] | None = None
    is_date: bool = False
    is_category: bool = False

    def as_texts(self) -> "Column":
        return self if self.texts is not None else _text_column(self.name, self.cells)

    def values(self, of_texts: list[float]) -> Array:
        return self.cells if self.texts is None else np.array(of_texts)[self.cells]


@dataclass
class Table:
    samples: Array
    kinds: list[str | list[str]]
    # The places of the columns that are features.
    features: list[int]


def columns_of(X: Any) -> list[Column] | None:
    """The columns of a frame or of an array that holds text. None for plain numbers."""
    if hasattr(X, "columns") and hasattr(X, "dtypes"):
        series = (X.iloc[:, at] if hasattr(X, "iloc") else X[:, at] for at in range(X.shape[1]))
        return [_column(name, own) for name, own in zip(X.columns, series, strict=True)]
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype.kind in "OUS"):
        cells = np.asarray(X, dtype=object)
        if cells.ndim == 2 and any(isinstance(cell, str | bytes) for cell in cells.flat):
            return numbered(cells)
    return None


def stack_shape(X: Any) -> tuple[int, ...] | None:
    """The shape of an image, if X is an array or a list of images."""
    is_list = isinstance(X, list | tuple) and len(X) > 0 and getattr(X[0], "ndim", 0) > 1
    if is_list and any(np.shape(image) != X[0].shape for image in X):
        raise ValueError("The images in X differ in size. Resize them to one size first.")
    shape = tuple(X[0].shape if is_list else getattr(X, "shape", ())[1:])
    if len(shape) > 2 and shape[2:] not in ((1,), (3,)):
        raise ValueError(
            f"X holds images of shape {shape}, but each must be (height, width) or "
            "(height, width, 3). Move the channels to the last axis, and leave out any alpha."
        )
    return None if len(shape) < 2 else shape if shape[2:] == (3,) else shape[:2]


def numbered(cells: Array) -> list[Column]:
    return [_column(at, own) for at, own in enumerate(cells.T)]


def _column(name: object, series: Any) -> Column:
    cells = np.asarray(series)
    if cells.dtype.kind == "M":
        seconds = (cells - np.datetime64("1970-01-01", "s")) / np.timedelta64(1, "s")
        return Column(name, seconds, is_date=True)
    if cells.dtype.kind == "m":
        return Column(name, cells / np.timedelta64(1, "s"))
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {name!r}")
    is_numeric = cells.dtype.kind in "iuf"
    column = (
        Column(name, cells.astype(float, copy=False)) if is_numeric else _text_column(name, cells)
    )
    column.is_category = str(getattr(series, "dtype", "")).lower().startswith(("categor", "enum"))
    return column


def _text_column(name: object, cells: Array) -> Column:
    places: dict[str, int] = {}
    codes = [places.setdefault(text, len(places)) for text in map(_text, cells.tolist())]
    return Column(name, np.array(codes, dtype=np.intp), list(places))


def _text(cell: object) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else cell.decode() if isinstance(cell, bytes) else str(cell)


def _fault(error: ValueError, columns: Sequence[Column]) -> ValueError:
    """Rust names a text by its place, and the user needs its row."""
    place, text, cause = error.args
    column = columns[place]
    row = np.argmax(column.cells == text)
    return ValueError(f"X, row {row}, column {column.name!r}: {_in_python_terms(cause)}")


def _in_python_terms(message: str) -> str:
    return message.replace("--categorical", "categorical_features").replace(
        "--include", "include_features"
    )


def _places(names: ColumnNames, columns: list[Column], parameter: str) -> set[int]:
    """Columns are given by name or by place."""
    known = {at: at for at in range(len(columns))} | {
        it.name: at for at, it in enumerate(columns) if isinstance(it.name, str)
    }
    given = [names] if isinstance(names, str) else [] if names is None else list(names)
    if unknown := [
        name for name in given if name not in known or isinstance(name, bool | np.bool_)
    ]:
        raise ValueError(f"{parameter} names {unknown}, which are not columns of X")
    return {known[name] for name in given}


def read_training(
    columns: list[Column], categorical: ColumnNames, included: ColumnNames, is_frame: bool
) -> Table:
    """Judges the columns. Only a frame's may be left out, as names or row numbers."""
    declared = _places(categorical, columns, "categorical_features")
    declared |= {at for at, column in enumerate(columns) if column.is_category}
    kept = _places(included, columns, "include_features") if is_frame else range(len(columns))
    columns = [it.as_texts() if at in declared else it for at, it in enumerate(columns)]

    def described(at: int, it: Column) -> tuple[Any, str]:
        cells = (
            (it.cells, it.is_date)
            if it.texts is None
            else (it.texts, np.bincount(it.cells).tolist())
        )
        return cells, "categories" if at in declared else "feature" if at in kept else ""

    try:
        verdicts = _native.judge([described(at, it) for at, it in enumerate(columns)])
    except ValueError as error:
        raise _fault(error, columns) from None
    for column, (kind, _, note) in zip(columns, verdicts, strict=True):
        if note:
            advice = (
                f"is left out ({note}); include_features keeps it"
                if kind is None
                else _in_python_terms(note)
            )
            warnings.warn(f"Column {column.name!r} {advice}", stacklevel=2)
    kinds = {at: kind for at, (kind, _, _) in enumerate(verdicts) if kind is not None}
    if not kinds:
        raise ValueError("X has no column with any value")
    samples = np.column_stack([columns[at].values(verdicts[at][1]) for at in kinds])
    return Table(samples, list(kinds.values()), list(kinds))


def read_later(columns: list[Column], model: Fitted) -> Array:
    """The model's features, in its order, under the kinds that they had in training."""
    kinds = model.facts["kinds"] or ["number"] * len(columns)
    columns = [
        it.as_texts() if kind == "category" else it for it, kind in zip(columns, kinds, strict=True)
    ]
    samples = np.empty((len(columns[0].cells), len(columns)), model.dtype)
    for at, column in enumerate(columns):
        try:
            samples[:, at] = column.values(model.native.read_texts(at, column.texts or []))
        except ValueError as error:
            raise _fault(error, columns) from None
        if kinds[at] == "category" and (unseen := np.count_nonzero(samples[:, at] == UNSEEN)):
            message = f"Column {column.name!r} has {unseen} cells of categories unseen in training"
            warnings.warn(message, stacklevel=2)
    return samples

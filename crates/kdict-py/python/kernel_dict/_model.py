"""A native model, with the facts that fitted attributes are made from."""

import json
import re
from typing import Any, NotRequired, Self, TypedDict

import numpy as np

from . import _native
from ._boundary import Array, Params, threads


class Entry(TypedDict):
    """What this package adds to a model file, to give the same estimator back."""

    estimator: str
    params: Params
    # The width and names of the training table, and the places of its features, if some are not.
    columns: NotRequired[tuple[int, list[str] | None, list[int]]]
    labels: NotRequired[list[Any]]
    label_dtype: NotRequired[str]


class Spectrum(TypedDict):
    eigenvalues: list[float]
    ratios: list[float]


class Facts(TypedDict):
    """The result of `describe.rs`."""

    kind: str
    dtype: str
    features: int
    feature_names: list[str] | None
    kinds: list[str] | None
    image_shape: list[int] | None
    has_image_features: bool
    classes: list[str]
    training_samples: int
    kernel: Params
    landmarks: int | None
    outputs: int
    class_atoms: list[int] | None
    has_trained_atoms: bool
    coder: dict[str, Params] | None
    # The coder in training, the batch size, and whether atoms are non-negative.
    online: tuple[dict[str, Params], int, bool] | None
    # A detector's, with the rate of false alarms that it is for.
    threshold: list[float] | None
    too_fine: list[int]
    sparsity: int | None
    has_probabilities: bool
    choices: dict[str, Any] | None
    history: list[Any]
    spectra: list[Spectrum]
    levels: list[int]
    entry: Entry | None


class Fitted:
    """A fitted model, which pickles as the content of its model file."""

    def __init__(self, native: _native.Native) -> None:
        self.native = native
        self.facts: Facts = json.loads(native.describe())
        self.dtype = np.dtype(self.facts["dtype"])
        self.has_categories = "category" in (self.facts["kinds"] or ())

    def __getstate__(self) -> bytes:
        return self.native.to_bytes()

    def __setstate__(self, content: bytes) -> None:
        Fitted.__init__(self, _native.Native(content, threads(None)))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def labels(self) -> Array:
        """The classes: as Python gave them, or else as integers if they read as such."""
        entry, names = self.facts["entry"], self.facts["classes"]
        if entry is not None and len(entry.get("labels", ())) == len(names):
            return np.array(entry["labels"], dtype=entry["label_dtype"])
        matches = [re.fullmatch(r"([+-]?(?:0|[1-9][0-9]{0,17}))(?:\.0+)?", name) for name in names]
        numbers = [int(match[1]) for match in matches if match]
        return np.array(numbers if len(set(numbers)) == len(names) else names)

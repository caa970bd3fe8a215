"""What all estimators share: reading input, fitting, saving and loading."""

import os
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, assert_all_finite, check_random_state
from sklearn.utils.validation import validate_data

from . import _native, _tables
from ._boundary import Array, Params, is_ready, rows, threads, to_json
from ._model import Entry, Facts, Fitted
from ._tables import Table

Landmarks: TypeAlias = int | Literal["auto"] | None
Path: TypeAlias = str | os.PathLike[str]
Seed: TypeAlias = int | np.random.RandomState | None

TABLE_PARAMS = ("categorical_features", "include_features")


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator over a native model."""

    # The kind of model, as the model file names it.
    _kind: ClassVar[str]
    # The parameters that are no settings of the native fit.
    _own: ClassVar[tuple[str, ...]] = ()
    # Whether it takes categories and missing cells.
    _takes_tables: ClassVar[bool] = True
    _model: Fitted
    # The places of the training columns that are features, unless all are.
    _features: list[int] | None
    # The shape of an image, if X was a stack of them.
    _stack_shape: Sequence[int] | None = None
    n_jobs: int | None

    def _keep(self, arguments: Params) -> None:
        """Stores a constructor's arguments untouched, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def save(self, path: Path) -> None:
        """Writes a model file, which `load`, the `kdict` command and the Rust crates read."""
        self._fitted().native.save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a model file that holds this kind of model. See `kernel_dict.load`."""
        model = Fitted(_native.Native.load(path, threads(None)))
        facts, entry = model.facts, model.facts["entry"]
        suited = [own for own in _estimators(cls) if own._suits(facts)]
        if not suited:
            raise ValueError(f"{path} holds a model of kind {facts['kind']}, not a {cls.__name__}")
        named = (own for own in suited if entry and own.__name__ == entry["estimator"])
        estimator: Self = next(named, suited[0])()
        estimator._restore(entry["params"] if entry else estimator._params_of(facts))
        estimator._adopt(model)
        return estimator

    def _restore(self, params: Params) -> None:
        """Takes those of a model file's parameters that this estimator has."""
        self._keep({name: params[name] for name in vars(self).keys() & params.keys()})

    @classmethod
    def _suits(cls, facts: Facts) -> bool:
        return facts["kind"] == cls._kind

    def _params_of(self, facts: Facts) -> Params:
        """The parameters that a model from the command line or Rust shows."""
        landmarks = {"n_landmarks": facts["landmarks"]} if facts["landmarks"] else {}
        return facts["kernel"] | landmarks

    def _native_params(self) -> Params:
        """The parameters to keep with the model. Those not in `_own` are the fit's settings."""
        params: Params = self.get_params(deep=False)
        del params["n_jobs"]
        seed = params["random_state"]
        if not isinstance(seed, Integral):
            params["random_state"] = check_random_state(seed).randint(2**31)
        return params

    def _is_for_tables(self) -> bool:
        is_matrix = getattr(self, "kernel", None) == "precomputed"
        return self._takes_tables and not is_matrix and self._image_shape() is None

    def _image_shape(self) -> Sequence[int] | None:
        return getattr(self, "image_shape", None) or self._stack_shape

    def _unstacked(self, X: Any, shape: Sequence[int] | None) -> Any:
        """A stack of images as rows, and anything else as it is."""
        found = _tables.stack_shape(X) if hasattr(self, "image_shape") else None
        if found is None:
            return X
        if shape is not None and tuple(shape) not in (found, found[:2]):
            raise ValueError(f"X holds images of shape {found}, not {tuple(shape)}")
        return np.reshape(X, (len(X), -1))

    def _read_training(self, X: ArrayLike, y: object = "no_validation") -> Table:
        # A fit that fails must not leave the old model under the new data's feature names.
        self.__dict__.pop("_model", None)
        if hasattr(self, "image_shape"):
            self._stack_shape = _tables.stack_shape(X)
            X = self._unstacked(X, self.image_shape)
        declared, included = (getattr(self, name, None) for name in TABLE_PARAMS)
        columns = _tables.columns_of(X) if self._is_for_tables() else None
        is_frame = hasattr(X, "columns")
        if columns is None and declared is not None and self._is_for_tables():
            columns = _tables.numbered(rows(X, "X"))
        if columns and len(columns[0].cells):
            table = _tables.read_training(columns, declared, included, is_frame)
            if is_frame and all(str(it).lower() == "float32" for it in getattr(X, "dtypes", ())):
                table.samples = table.samples.astype(np.float32)
        else:
            samples = rows(X, "X")
            table = Table(samples, ["number"] * samples.shape[1], list(range(samples.shape[1])))
        validate_data(self, X, y, skip_check_array=True)
        return table

    def _settings(self, params: Params, classes: Array | None) -> Params:
        """The parameters that the native fit takes."""
        own = (*self._own, *TABLE_PARAMS)
        stack = {"image_shape": self._stack_shape} if self._stack_shape else {}
        return {name: it for name, it in params.items() if name not in own} | stack

    def _fit(
        self,
        table: Table,
        targets: Array | None = None,
        weights: Array | None = None,
        classes: Array | None = None,
        **overrides: Any,
    ) -> Array | None:
        """Fits the model, and returns the samples' scores if they came free."""
        params = self._native_params()
        entry = Entry(estimator=type(self).__name__, params=params)
        names = getattr(self, "feature_names_in_", None)
        if len(table.features) < self.n_features_in_:
            entry["columns"] = (self.n_features_in_, names, table.features)
        if classes is not None:
            entry |= {"labels": classes.tolist(), "label_dtype": classes.dtype.str}
        request = {
            "kind": self._kind,
            "feature_names": None if names is None else names[table.features],
            "schema": table.kinds if self._is_for_tables() else None,
            "class_names": [] if classes is None else [str(label) for label in classes],
            "entry": entry,
        }
        settings = to_json(self._settings(params, classes) | overrides)
        teaching = (None if targets is None else np.array(targets, dtype=float), weights)
        native, scores = _native.fit(
            table.samples, teaching, settings, to_json(request), threads(self.n_jobs)
        )
        self._adopt(Fitted(native))
        return scores

    def _adopt(self, model: Fitted) -> None:
        """Sets the fitted attributes."""
        facts, entry = model.facts, model.facts["entry"]
        whole = (facts["features"], facts["feature_names"], None)
        self.n_features_in_, names, self._features = entry.get("columns", whole) if entry else whole
        self._model = model
        self.n_landmarks_ = facts["landmarks"]
        self.gamma_ = facts["kernel"].get("gamma")
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _widened(self, values: Array, rest: float) -> Array:
        """Values for each feature, with `rest` for the columns that were left out."""
        if self._features is None:
            return values
        widened = np.full((*values.shape[:-1], self.n_features_in_), rest, values.dtype)
        widened[..., self._features] = values
        return widened

    def _fitted(self) -> Fitted:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def _read(self, X: ArrayLike) -> Array:
        """New samples, in the model's precision."""
        model = self._fitted()
        if model.facts["image_shape"] is not None:
            X = self._unstacked(X, model.facts["image_shape"])
        if not is_ready(X, model.dtype) or hasattr(self, "feature_names_in_"):
            # The names come first, since a frame with the wrong columns may not convert at all.
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        columns = None if model.facts["kinds"] is None else _tables.columns_of(X)
        if columns is None and (model.has_categories or self._features is not None):
            columns = _tables.numbered(rows(X, "X"))
        if columns and len(columns[0].cells):
            self._check_width(len(columns))
            return _tables.read_later(
                [columns[at] for at in self._features or range(len(columns))], model
            )
        samples = rows(X, "X", model.dtype)
        # Precomputed kernel values may be followed by each sample's own k(x, x).
        surplus = samples.shape[1] - self.n_features_in_
        if surplus != 0 and (surplus, model.facts["kernel"]["kernel"]) != (1, "precomputed"):
            # scikit-learn names NaN first when both are wrong.
            assert_all_finite(
                samples, allow_nan=self.__sklearn_tags__().input_tags.allow_nan, input_name="X"
            )
            self._check_width(samples.shape[1])
        return samples

    def _check_width(self, width: int) -> None:
        if width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    def _apply(self, method: "_native._Dense", X: ArrayLike) -> Array:
        samples = self._read(X)
        return self._model.native.apply(method, samples, threads(self.n_jobs))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._is_for_tables()
        tags.input_tags.pairwise = getattr(self, "kernel", None) == "precomputed"
        return tags


class Transformer(TransformerMixin, Estimator):  # type: ignore[misc]
    """An estimator whose output has a column of zeros for each component that the data lacks."""

    # Which of the output's columns the model fills.
    _filled: Array

    def transform(self, X: ArrayLike) -> Array:
        """The component scores of each sample, or its code with the zeros written out."""
        return self._padded(self._apply("transform", X))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The points that scores or codes stand for. Under a non-linear kernel, pre-images."""
        model = self._fitted()
        outputs = rows(X, "X", model.dtype)
        if outputs.shape[1] != len(self._filled):
            raise ValueError(f"X has {outputs.shape[1]} columns, not {len(self._filled)}")
        if not self._filled.all():
            outputs = outputs.compress(self._filled, axis=1)
        points = model.native.apply("inverse_transform", outputs, threads(self.n_jobs))
        return self._widened(points, np.nan)

    def reconstruction_errors(self, X: ArrayLike) -> Array:
        """Each sample's squared distance from its reconstruction, in feature space."""
        return self._apply("reconstruction_errors", X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of the output's columns. `input_features` is only checked."""
        self._fitted()
        if input_features is not None:
            given = np.asarray(input_features, dtype=object)
            if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(given) != self.n_features_in_:
                raise ValueError(
                    "input_features should have length equal to number of features "
                    f"({self.n_features_in_}), got {len(given)}"
                )
        prefix = type(self).__name__.lower()
        return np.array([prefix + suffix for suffix in self._suffixes()], dtype=object)

    def _suffixes(self) -> list[str]:
        return [str(column) for column in range(len(self._filled))]

    def _padded(self, values: Array) -> Array:
        if values.shape[-1] == len(self._filled):
            return values
        padded = np.zeros((*values.shape[:-1], len(self._filled)), dtype=values.dtype)
        padded[..., self._filled] = values
        return padded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def load(path: Path) -> Any:
    """Reads a model file from Python, the `kdict` command or Rust, as a fitted estimator."""
    return Estimator.load(path)


def _estimators(base: type[Any]) -> Iterator[type[Any]]:
    """`base` if it is an estimator that users make, and else this package's below it."""
    if not base.__module__.startswith(f"{__package__}.") or "__init__" in vars(base):
        yield base
    else:
        for subclass in base.__subclasses__():
            if subclass.__module__.startswith(f"{__package__}."):
                yield from _estimators(subclass)

"""The default models against boosted trees, a forest and an SVM, on well-known tables."""

import io
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernel_dict as kd
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.typing import NDArray
from race import THREADS, Given, markdown
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

Array = NDArray[Any]
# A method is given the training rows and their targets, and returns what predicts new rows:
# each class's probability, or a value.
Method = Callable[[pd.DataFrame, Array], Callable[[pd.DataFrame], Array]]

PEERS = ["catboost", "lightgbm", "scikit-learn"]
MOST_TRAINING, MOST_TEST, SINGLE_FOLD = 2000, 5000, 1500


@dataclass(frozen=True)
class Table:
    """Classes are integers from 0, and values are floats."""

    name: str
    rows: pd.DataFrame
    targets: Array

    @property
    def has_classes(self) -> bool:
        return has_classes(self.targets)

    def splits(self) -> Iterator[tuple[Array, Array]]:
        """Three folds, or only the first on a large table. Spare training rows join the test."""
        folds = (StratifiedKFold if self.has_classes else KFold)(3, shuffle=True, random_state=0)
        for training, test in folds.split(self.targets, self.targets):
            training = np.random.default_rng(0).permutation(training)
            test = np.concatenate([test, training[MOST_TRAINING:]])
            yield training[:MOST_TRAINING], test[:MOST_TEST]
            if len(self.targets) > SINGLE_FOLD:
                return


def has_classes(targets: Array) -> bool:
    return targets.dtype.kind == "i"


def read(path: Path) -> Table:
    """An ARFF file or a CSV without a header. The last column is the target."""
    text, types = path.read_text(errors="replace"), {}
    if data := re.search(r"^@data.*", text, re.I | re.M):
        attributes = re.findall(r"^@attribute.*", text[: data.start()], re.I | re.M)
        types = {at: str if "{" in line else float for at, line in enumerate(attributes)}
        text = text[data.end() :]
    options = {"comment": "%", "quotechar": "'", "skipinitialspace": True, "keep_default_na": False}
    cells = pd.read_csv(io.StringIO(text), header=None, dtype=types, na_values="?", **options)
    targets = cells.pop(cells.columns[-1])
    if pd.api.types.is_numeric_dtype(targets):
        return Table(path.stem, cells.rename(columns=str), targets.to_numpy(float))
    classes = np.unique(targets.astype(str), return_inverse=True)[1]
    return Table(path.stem, cells.rename(columns=str), classes)


def answers(model: Any, targets: Array) -> Callable[[Any], Array]:
    return model.predict_proba if has_classes(targets) else model.predict  # type: ignore[no-any-return]


def ours(rows: pd.DataFrame, targets: Array, quick: bool = False) -> Callable[[Any], Array]:
    kind = kd.KernelDictionaryClassifier if has_classes(targets) else kd.KernelDictionaryRegressor
    return answers(kind(quick=quick, random_state=0).fit(rows, targets), targets)


def text_columns(rows: pd.DataFrame) -> list[str]:
    return list(rows.select_dtypes(exclude="number"))


def catboost(rows: pd.DataFrame, targets: Array) -> Callable[[Any], Array]:
    """Past 15 classes its default coding of categories takes minutes, so those get one-hot."""
    texts = text_columns(rows)
    settings = {"cat_features": texts, "thread_count": THREADS, "allow_writing_files": False}
    if has_classes(targets) and targets.max() > 15:
        settings["one_hot_max_size"] = 16

    def filled(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.fillna(dict.fromkeys(texts, "?")).astype(dict.fromkeys(texts, object))

    model = (CatBoostClassifier if has_classes(targets) else CatBoostRegressor)(**settings)
    answer = answers(model.fit(filled(rows), targets, verbose=False), targets)
    return lambda new: answer(filled(new))


def lightgbm(rows: pd.DataFrame, targets: Array) -> Callable[[Any], Array]:
    types = dict.fromkeys(text_columns(rows), "category")
    model = (LGBMClassifier if has_classes(targets) else LGBMRegressor)(n_jobs=THREADS, verbose=-1)
    answer = answers(model.fit(rows.astype(types), targets), targets)
    return lambda new: answer(new.astype(types))


def encoded(model: Any) -> Any:
    """`model` on standardised numbers, with the mean for missing ones, and one-hot categories."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    return make_pipeline(columns, model)


def forest(rows: pd.DataFrame, targets: Array) -> Callable[[Any], Array]:
    kind = RandomForestClassifier if has_classes(targets) else RandomForestRegressor
    return answers(encoded(kind(n_jobs=THREADS, random_state=0)).fit(rows, targets), targets)


def svm(rows: pd.DataFrame, targets: Array) -> Callable[[Any], Array]:
    """An RBF kernel under a 4x4, three-fold search. Its classes get no probabilities."""
    grid = {"C": [0.3, 3, 30, 300], "gamma": np.array([0.03, 0.2, 1, 5]) / rows.shape[1]}
    folds = KFold(3, shuffle=True, random_state=0)
    model = encoded(
        GridSearchCV(SVC() if has_classes(targets) else SVR(), grid, cv=folds, n_jobs=THREADS)
    )
    if has_classes(targets):
        model.fit(rows, targets)
        return lambda new: np.eye(targets.max() + 1)[model.predict(new)]
    model.fit(rows, targets / targets.std())
    return lambda new: model.predict(new) * targets.std()


METHODS: dict[str, Method] = {
    "kdict": ours,
    "kdict, quick": lambda rows, targets: ours(rows, targets, quick=True),
    "CatBoost": catboost,
    "LightGBM": lightgbm,
    "Random forest": forest,
    "Searched SVM": svm,
}


def measure(
    method: Method, table: Table, training: Array, test: Array
) -> tuple[float, float, float]:
    """The error in percent, the log-loss, and the seconds to fit.

    The error of values is the RMSE in percent of their deviation.
    """
    truth, targets = table.targets[test], table.targets[training]
    if table.has_classes:
        seen, targets = np.unique(targets, return_inverse=True)
    start = time.perf_counter()
    predict = method(table.rows.iloc[training], targets)
    seconds = time.perf_counter() - start
    found = predict(table.rows.iloc[test])
    if not table.has_classes:
        return 100 * np.sqrt(np.mean((found - truth) ** 2)) / table.targets.std(), np.nan, seconds
    own = (found * (seen == truth[:, None])).sum(axis=1)
    return (
        100 * np.mean(seen[found.argmax(axis=1)] != truth),
        -np.log(own.clip(1e-5)).mean(),
        seconds,
    )


def over_splits(method: Method, table: Table) -> Array:
    """The mean error and log-loss, and the total seconds."""
    each = np.array([measure(method, table, *split) for split in table.splits()])
    return np.append(each[:, :2].mean(axis=0), each[:, 2].sum())


def summary(results: dict[str, Array], classes: Array) -> str:
    """Ratios to CatBoost are geometric means, with a floor so that easy tables do not decide."""
    theirs, lines = results["CatBoost"], []
    for name, own in results.items():

        def ratio(tables: Array, figure: int, floor: float, own: Array = own) -> str:
            logs = np.log((own[tables, figure] + floor) / (theirs[tables, figure] + floor))
            return f"{np.exp(logs.mean()):.3f}"

        worst = (own - theirs)[classes, 0].max()
        loss = "" if name == "Searched SVM" else ratio(classes, 1, 0.02)
        errors = [f"{own[classes, 0].mean():.2f}", ratio(classes, 0, 1), loss, f"{worst:+.2f}"]
        lines.append([name, *errors, f"{own[classes, 2].sum():.1f}", ratio(~classes, 0, 0)])
    header = ["Method", "Mean error, %", "Error ratio", "Log-loss ratio", "Worst table, points"]
    return markdown([*header, "Seconds to fit", "RMSE ratio"], lines)


def sections(given: Given) -> Iterator[tuple[str, str]]:
    paths = [*given.folders["tables"].glob("*.arff"), given.folders["tables"] / "adult-train.csv"]
    tables = [read(path) for path in paths if given.wants(path.stem)]
    tables.sort(key=lambda table: (not table.has_classes, table.name))
    figures, lines = [], []
    for table in tables:
        figures.append([over_splits(method, table) for method in METHODS.values()])
        kind = f"{table.targets.max() + 1} classes" if table.has_classes else "values"
        lines.append([table.name, kind, *(f"{own[0]:.2f}" for own in figures[-1])])
        print(" | ".join(lines[-1]), flush=True)
    if len(tables) == len(paths):
        results = dict(zip(METHODS, np.array(figures).swapaxes(0, 1), strict=True))
        yield "tables", summary(results, np.array([table.has_classes for table in tables]))
    if tables:
        yield "each-table", markdown(["Table", "Target", *METHODS], lines)

    for adult in (table for table in tables if table.name.startswith("adult")):
        rows = np.arange(len(adult.targets))
        split, lines = train_test_split(rows, stratify=adult.targets, random_state=0), []
        for name in ("kdict", "CatBoost", "LightGBM"):
            error, loss, seconds = measure(METHODS[name], adult, *split)
            lines.append([name, f"{error:.2f}", f"{loss:.3f}", f"{seconds:.1f}"])
        yield "adult", markdown(["All of Adult", "Error, %", "Log-loss", "Seconds to fit"], lines)

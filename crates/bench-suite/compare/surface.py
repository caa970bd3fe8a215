"""Regression on a million noisy points of a surface with detail at many scales."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import kernel_dict as kd
import numpy as np
from catboost import CatBoostRegressor
from race import THREADS, Given, duration, markdown, once, timed
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsRegressor
from tasks import Array

PEERS = ["scikit-learn", "catboost"]
POINTS, TESTED, NOISE = 1_000_000, 50_000, 0.2


def surface(x: Array) -> Array:
    """Hills, a ripple that quickens towards a point, a cliff and small peaks."""
    hills = np.sin(5 * x[:, 0] + 3 * x[:, 1]) + np.cos(13 * x[:, 1] - 7 * x[:, 0]) / 2
    distance = np.linalg.norm(x - [0.65, 0.4], axis=1)
    cliff = x[:, 1] + 0.15 * np.sin(9 * x[:, 0]) > 0.75
    peaks = KDTree(np.random.default_rng(1).random((80, 2))).query(x)[0]
    ripple = np.sqrt(distance) * np.sin(2.5 / (distance + 0.05))
    return np.asarray(hills + ripple + cliff + 2 * np.exp(-((peaks / 0.006) ** 2)))


def neighbours(x: Array, y: Array) -> Any:
    """The number of neighbours is chosen on 20,000 of the training points."""
    nearest = KDTree(x).query(x[:20_000], 201, workers=THREADS)[1][:, 1:]
    means = y[nearest].cumsum(axis=1) / np.arange(1, 201)
    best = 1 + np.square(means - y[:20_000, None]).mean(axis=0).argmin()
    return KNeighborsRegressor(best, n_jobs=THREADS).fit(x, y)


def catboost(x: Array, y: Array, **settings: Any) -> Any:
    model = CatBoostRegressor(thread_count=THREADS, allow_writing_files=False, **settings)
    return model.fit(x, y, verbose=False)


METHODS: dict[str, Callable[[Array, Array], Any]] = {
    "kdict": lambda x, y: kd.KernelDictionaryRegressor(random_state=0).fit(x, y),
    "kdict, on 2,000 landmarks": lambda x, y: kd.KernelDictionaryRegressor(
        kernel="matern", n_landmarks=2000, random_state=0
    ).fit(x, y),
    "Nearest neighbours, tuned": neighbours,
    "CatBoost": catboost,
    "CatBoost, deeper and finer": partial(catboost, depth=10, border_count=1024, learning_rate=0.2),
}


def sections(given: Given) -> Iterator[tuple[str, str]]:
    random = np.random.default_rng(0)
    x, new = random.random((POINTS, 2)), random.random((TESTED, 2))
    y, truth = surface(x) + NOISE * random.standard_normal(POINTS), surface(new)

    def measure(name: str) -> list[str]:
        model, fitting = timed(METHODS[name], x, y)
        found, predicting = timed(model.predict, new)
        error = np.sqrt(np.mean((found - truth) ** 2))
        return [name, f"{error:.4f}", duration(fitting), duration(predicting)]

    lines = []
    for name in filter(given.wants, METHODS):
        cells, peak = once(partial(measure, name))
        lines.append([*cells, f"{peak:.0f}"])
        print(" | ".join(lines[-1]), flush=True)
    header = ["Method", "RMSE against the true surface", "Fit", "Predict 50,000", "Peak, MiB"]
    yield "surface", markdown(header, lines) if lines else ""

"""The anomaly detector against four of scikit-learn's, from clean and contaminated data."""

from collections.abc import Callable, Iterator

import kernel_dict as kd
import numpy as np
from race import THREADS, Given, duration, markdown, timed
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.svm import OneClassSVM
from tasks import Array

PEERS = ["scikit-learn"]
MOST_ROWS, MOST_TRAINING = 4000, 1000


def ours(x: Array) -> kd.KernelAnomalyDetector:
    return kd.KernelAnomalyDetector(random_state=0).fit(x)


# Each is given the training rows and the new ones, and gives higher scores to usual rows.
METHODS: dict[str, Callable[[Array, Array], Array]] = {
    "kdict": lambda x, new: ours(x).score_samples(new),
    "Isolation forest": lambda x, new: IsolationForest(random_state=0).fit(x).score_samples(new),
    "Local outlier factor": lambda x, new: (
        LocalOutlierFactor(novelty=True, n_jobs=THREADS).fit(x).score_samples(new)
    ),
    "One-class SVM": lambda x, new: OneClassSVM().fit(x).score_samples(new),
    "Fifth neighbour": lambda x, new: -NearestNeighbors().fit(x).kneighbors(new)[0][:, -1],
}


def measure(name: str, x: Array, new: Array, truth: Array) -> tuple[float, float]:
    """The AUC and the seconds. The peers get standardised columns, and we get them as they are."""
    if name != "kdict":
        spread = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
        x, new = (x - x.mean(axis=0)) / spread, (new - x.mean(axis=0)) / spread
    runs = [timed(METHODS[name], x, new) for _ in range(3)]
    return roc_auc_score(truth, -runs[0][0]), min(seconds for _, seconds in runs)


def sections(given: Given) -> Iterator[tuple[str, str]]:
    figures, lines, alarms = [], [], []
    for path in sorted(given.folders["anomaly"].glob("*.npz")):
        name, data = path.stem.partition("_")[2].lower(), np.load(path)
        if not given.wants(name):
            continue
        order = np.random.default_rng(0).permutation(len(data["y"]))[:MOST_ROWS]
        x, y = data["X"][order].astype(float), data["y"][order]
        count = min(len(y) // 2, MOST_TRAINING)
        clean, new, truth = x[:count][y[:count] == 0], x[count:], y[count:]
        own = np.array(
            [[measure(it, known, new, truth) for known in (clean, x[:count])] for it in METHODS]
        )
        repeated = (clean, clean.repeat(3, axis=0))
        alarms.append([100 * np.mean(ours(it).predict(new[truth == 0]) < 0) for it in repeated])
        figures.append(own)
        lines.append([name, *(f"{a:.3f} / {b:.3f}" for a, b in own[..., 0]), rates(alarms[-1])])
        print(" | ".join(lines[-1]), flush=True)
    if figures:
        means, seconds = np.mean(figures, axis=0)[..., 0], np.sum(figures, axis=(0, 2))[:, 1]
        cells = (f"**{a:.3f} / {b:.3f}**" for a, b in means)
        lines.append(["**Mean**", *cells, rates(np.mean(alarms, axis=0).tolist())])
        lines.append(["Time in all", *map(duration, seconds), ""])
        print(*(" | ".join(line) for line in lines[-2:]), sep="\n")
        yield "anomalies", markdown(["Table", *METHODS, "Our false alarms, %"], lines)


def rates(alarms: list[float]) -> str:
    return " / ".join(f"{it:.1f}" for it in alarms)

"""Compare the default classifier with scikit-learn's SVC, on the same splits.

Needs scikit-learn and the kernel_dict package. Each command prints a Markdown table.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Samples = NDArray[np.float64]
Labels = NDArray[np.int64]
Data = tuple[Samples, Labels]


def ours(**settings: Any) -> Any:
    """The default classifier."""
    from kernel_dict import KernelDictionaryClassifier

    return KernelDictionaryClassifier(**settings)


def searched_svc(columns: int, jobs: int = 1) -> Any:
    """A standardised RBF SVC under a 4x4, five-fold search."""
    grid = {"C": [0.3, 3, 30, 300], "gamma": np.array([0.03, 0.2, 1, 5]) / columns}
    return make_pipeline(StandardScaler(), GridSearchCV(SVC(), grid, cv=5, n_jobs=jobs))


def ordered(samples: int = 1000, columns: int = 10) -> Data:
    """Five classes of equal size that are bands of one linear score."""
    random = np.random.default_rng(0)
    x = random.normal(size=(samples, columns))
    score = x @ random.normal(size=columns)
    return x, np.digitize(score, np.quantile(score, [0.2, 0.4, 0.6, 0.8]))


def small_sets() -> dict[str, Data]:
    """The sets of the accuracy table."""
    return {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "five ordered classes": ordered(),
    }


def splits(data: Data, count: int) -> Iterator[tuple[Data, Data]]:
    """Stratified splits that hold out 30%."""
    x, y = data
    for train, test in StratifiedShuffleSplit(count, test_size=0.3, random_state=0).split(x, y):
        yield (x[train], y[train]), (x[test], y[test])


def calibration_error(confidence: Samples, right: NDArray[np.bool_]) -> float:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def row(*cells: object) -> None:
    """Print a table row."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    """Print a table's head."""
    row(*cells)
    row(*["---"] * len(cells))


def svc_accuracies(name: str, data: Data, count: int, cache: Path | None) -> list[float]:
    """The searched SVC's accuracy on each split, from `cache` if it is there."""
    known: dict[str, list[float]] = {}
    if cache and cache.exists():
        known = json.loads(cache.read_text())
    if len(known.get(name, [])) != count:
        svc = searched_svc(data[0].shape[1])
        known[name] = [svc.fit(*train).score(*test) for train, test in splits(data, count)]
        if cache:
            cache.write_text(json.dumps(known))
    return known[name]


def accuracy(options: argparse.Namespace) -> None:
    """Accuracy and calibration on small sets, over paired splits."""
    header("Data", "Ours", "SVC", "Difference", "Calibration error")
    for name, data in small_sets().items():
        theirs = 100 * np.array(svc_accuracies(name, data, options.splits, options.cache))
        right, confidence = [], []
        for train, (x, y) in splits(data, options.splits):
            model = ours().fit(*train)
            right.append(model.predict(x) == y)
            confidence.append(model.predict_proba(x).max(axis=1))
        own = 100 * np.mean(right, axis=1)
        gaps = own - theirs
        gap = f"{gaps.mean():+.2f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.2f}"
        error = calibration_error(np.concatenate(confidence), np.concatenate(right))
        row(name, f"{own.mean():.2f}", f"{theirs.mean():.2f}", gap, f"{error:.1%}")


def timed(model: Any, train: Data, test: Data) -> tuple[float, float]:
    """The seconds that fitting takes, and the accuracy in percent."""
    start = time.perf_counter()
    model.fit(*train)
    return time.perf_counter() - start, 100 * model.score(*test)


def speed(_: argparse.Namespace) -> None:
    """The time to tune and fit on 2,000 samples, with every core for both."""
    header("Data", "Ours", "SVC search", "Ratio", "Our accuracy", "SVC's")
    sets: dict[str, Data] = {
        "2 columns, 2 classes": datasets.make_moons(4000, noise=0.3, random_state=0)
    }
    for columns, classes in [(5, 3), (20, 2), (20, 5), (100, 10)]:
        sets[f"{columns} columns, {classes} classes"] = datasets.make_classification(
            4000, columns, n_informative=max(3, columns // 2), n_classes=classes, random_state=0
        )
    # Starting the worker processes is no part of the search.
    searched_svc(4, jobs=-1).fit(*datasets.load_iris(return_X_y=True))
    for name, (x, y) in sets.items():
        train, test = (x[:2000], y[:2000]), (x[2000:], y[2000:])
        own, own_score = timed(ours(), train, test)
        other, score = timed(searched_svc(x.shape[1], jobs=-1), train, test)
        times = f"{own:.2f} s", f"{other:.2f} s", f"{other / own:.1f}"
        row(name, *times, f"{own_score:.1f}", f"{score:.1f}")


def blobs(sizes: list[int], seed: int, spread: float, constant: int = 0) -> tuple[Data, Data]:
    """Gaussian classes in 20 columns, with these training sizes, and an even test set."""
    random = np.random.default_rng(seed)
    centres = spread * random.normal(size=(len(sizes), 20))

    def draw(counts: list[int]) -> Data:
        y = np.repeat(np.arange(len(sizes)), counts)
        x = centres[y] + random.normal(size=(len(y), 20))
        return np.hstack([x, np.full((len(y), constant), 7.0)]), y

    return draw(sizes), draw([2000 // len(sizes)] * len(sizes))


def awkward(_: argparse.Namespace) -> None:
    """Balanced accuracy on awkward training sets, as the mean of five draws."""
    header("Data", "Ours", "Rival", "Rival's")
    centroid, svc = ("nearest centroid", NearestCentroid()), ("searched SVC", searched_svc(20))
    cases: dict[str, tuple[list[int], float, int, tuple[str, Any]]] = {
        "5 classes of 3 samples": ([3] * 5, 0.8, 0, centroid),
        "40 classes of 3 samples": ([3] * 40, 1.0, 0, centroid),
        "classes of 1, 60 and 60 samples": ([1, 60, 60], 1.0, 0, centroid),
        "500 classes of 4 samples": ([4] * 500, 1.3, 0, centroid),
        "5 constant columns": ([50] * 4, 0.6, 5, centroid),
        "classes of 1,000 and 20 samples": ([1000, 20], 0.4, 0, svc),
    }
    for name, (sizes, spread, constant, (rival_name, rival)) in cases.items():
        scores = []
        for seed in range(5):
            train, (x, y) = blobs(sizes, seed, spread, constant)
            models = ours().fit(*train), rival.fit(*train)
            if not np.allclose(models[0].predict_proba(x).sum(axis=1), 1):
                raise SystemExit(f"{name}: the probabilities do not sum to 1")
            scores.append([100 * balanced_accuracy_score(y, it.predict(x)) for it in models])
        own, other = np.mean(scores, axis=0)
        row(name, f"{own:.1f}", rival_name, f"{other:.1f}")


def main() -> None:
    """Run the comparison that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(run: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        added = commands.add_parser(run.__name__, help=run.__doc__)
        added.set_defaults(run=run)
        return added

    paired = command(accuracy)
    paired.add_argument("--splits", type=int, default=30)
    paired.add_argument("--cache", type=Path, help="a JSON file that keeps the SVC's scores")
    command(speed)
    command(awkward)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()

"""Whole jobs on generated data, small and large, through Python and through the command."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bm3d
import kernel_dict as kd
import numpy as np
import pandas as pd
import tasks
from catboost import CatBoostClassifier, CatBoostRegressor
from generated import classes, picture
from PIL import Image
from race import THREADS, Given, Race, Side, section
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from tasks import Array

PEERS = ["scikit-learn", "catboost", "bm3d"]
QUIET: dict[str, Any] = {"thread_count": THREADS, "allow_writing_files": False, "verbose": False}


def sections(given: Given) -> Iterator[tuple[str, str]]:
    kinds = (fits, detections, denoisings)
    races = (race for kind in kinds for race in kind(given.command, given.scratch))
    yield section("jobs", races, given)


def shell(command: Path, *arguments: object) -> Callable[[Any], Any]:
    return lambda _: subprocess.run([command, *map(str, arguments), "--quiet"], check=True)


def fits(command: Path, scratch: Path) -> Iterator[Race]:
    def side(model: Any, x: Array, y: Array) -> Side:
        """The last 2,000 rows are the test."""
        return Side(
            lambda _: model.fit(x[:-2000], y[:-2000]), lambda it: it.score(x[-2000:], y[-2000:])
        )

    def explains(ours: float, theirs: float) -> tuple[bool, str]:
        return ours >= theirs, f"R² {ours:.3f} against {theirs:.3f}"

    classifier = partial(kd.KernelDictionaryClassifier, random_state=0)
    close = tasks.as_accurate(0.5)
    for count in (301, 9001):
        x, y = classes(count + 2000, 23)
        peer = {"": side(CatBoostClassifier(**QUIET), x, y)}
        size = f"{count:,} x 23"
        yield Race(f"Default classifier, {size}", "CatBoost", side(classifier(), x, y), peer, close)
        values = np.sin(5 * x[:, 0]) * x[:, 1] + x[:, 2]
        ours = side(kd.KernelDictionaryRegressor(random_state=0), x[:, 1:], values)
        peer = {"": side(CatBoostRegressor(**QUIET), x[:, 1:], values)}
        yield Race(f"Default regressor, {count:,} x 22", "CatBoost", ours, peer, explains)

    x, y = classes(42_001, 61)
    task, peer = "Training 10 atoms a class, 40,001 x 61", {"SVC, C=10": side(SVC(C=10), x, y)}
    yield Race(task, "scikit-learn", side(classifier(10), x, y), peer, close)

    x, y = classes(3501, 23)
    table, model = scratch / "fit.csv", scratch / "fit.kdict"
    frame = pd.DataFrame(x).add_prefix("x")
    frame[:-2000].assign(label=y[:-2000]).to_csv(table, index=False)

    def by_catboost(_: None) -> Any:
        rows = pd.read_csv(table)
        return CatBoostClassifier(**QUIET).fit(rows.drop(columns="label"), rows.label)

    def score(fitted: Any) -> float:
        return float(fitted.score(frame[-2000:], y[-2000:]))

    ours = Side(shell(command, "fit", table, "-o", model), lambda _: score(kd.load(model)))
    task, peer = "`kdict fit` on a CSV file of 1,501 x 23", {"pandas": Side(by_catboost, score)}
    yield Race(task, "CatBoost", ours, peer, close)


def detections(command: Path, scratch: Path) -> Iterator[Race]:
    def ranks(ours: float, theirs: float) -> tuple[bool, str]:
        return ours >= theirs, f"AUC {ours:.3f} against {theirs:.3f}"

    def races(count: int) -> Iterator[Race]:
        # In every fiftieth row, a quarter of the cells come from another row.
        x, odd = classes(count, 23)[0], np.arange(count) % 50 == 49
        x[odd, :6] = np.roll(x, 3, axis=0)[odd, :6]
        table, out = scratch / f"rows-{count}.csv", scratch / "scores.csv"
        pd.DataFrame(x).add_prefix("x").to_csv(table, index=False)

        def side(model: Any, read: Callable[[], Any]) -> Side:
            def run(_: None) -> Any:
                rows = read()
                return model.fit(rows).score_samples(rows)

            return Side(run, lambda scores: roc_auc_score(odd, -scores))

        forest = IsolationForest(random_state=0, n_jobs=THREADS)
        ours = side(kd.KernelAnomalyDetector(random_state=0), lambda: x)
        peer = {"isolation forest": side(forest, lambda: x)}
        yield Race(f"Detecting anomalies, {count:,} x 23", "scikit-learn", ours, peer, ranks)
        ours = Side(
            shell(command, "detect", table, "-o", out),
            lambda _: roc_auc_score(odd, pd.read_csv(out).score),
        )
        peer = {"pandas, isolation forest": side(forest, lambda: pd.read_csv(table))}
        task = f"`kdict detect` on a CSV file of {count:,} x 23"
        yield Race(task, "scikit-learn", ours, peer, ranks)

    for count in (501, 50_001):
        yield from races(count)


def denoisings(command: Path, scratch: Path) -> Iterator[Race]:
    def races(height: int, width: int) -> Iterator[Race]:
        clean = picture(height, width)
        noise = 20 * np.random.default_rng(0).standard_normal(clean.shape)
        noisy = (clean + noise).clip(0, 255).round().astype(np.uint8)
        file, out = scratch / f"noisy-{height}.png", scratch / "clean.png"
        Image.fromarray(noisy).save(file)
        profile = bm3d.BM3DProfile()
        profile.num_threads = THREADS

        def psnr(found: Array) -> float:
            # Both answers are judged as a file would hold them.
            return tasks.psnr([found.round()], [clean])

        peer = {"": Side(lambda _: bm3d.bm3d(noisy.astype(float), 20, profile), psnr)}
        ours = Side(lambda _: kd.denoise(noisy, 20), psnr)
        yield Race(f"Denoising {height} x {width} pixels", "bm3d", ours, peer, tasks.sharper)
        ours = Side(
            shell(command, "denoise", file, "--sigma", 20, "-o", out),
            lambda _: psnr(np.array(Image.open(out))),
        )
        task = f"`kdict denoise` on {height} x {width} pixels"
        yield Race(task, "bm3d", ours, peer, tasks.sharper)

    for shape in ((67, 45), (601, 803)):
        yield from races(*shape)

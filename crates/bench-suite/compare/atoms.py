"""Trained atoms against an SVM, and the default classifier on images."""

import gzip
import pickle
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import kernel_dict as kd
import numpy as np
import tables
from PIL import Image
from race import Given, duration, markdown, once, timed
from sklearn.svm import SVC
from tasks import Array

PEERS = ["scikit-learn"]
Split = tuple[Array, Array, Array, Array]


def usps(folder: Path) -> Split:
    train, test = (np.loadtxt(folder / f"zip.{part}.gz") for part in ("train", "test"))
    images = [(part[:, 1:].reshape(-1, 16, 16) + 1) / 2 for part in (train, test)]
    return images[0], train[:, 0].astype(int), images[1], test[:, 0].astype(int)


def letter(folder: Path) -> Split:
    table = tables.read(folder / "letter.arff")
    x, y = table.rows.to_numpy(float), table.targets
    return x[:16_000].copy(), y[:16_000], x[16_000:].copy(), y[16_000:]


def fashion(folder: Path) -> Split:
    def read(name: str, offset: int) -> Array:
        content = gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=offset)

    def part(name: str) -> tuple[Array, Array]:
        images = read(f"{name}-images-idx3", 16).reshape(-1, 28, 28) / 255
        return images, read(f"{name}-labels-idx1", 8)

    return *part("train"), *part("t10k")


def photographs(folder: Path) -> Split:
    def part(name: str) -> tuple[Array, Array]:
        files = sorted((folder / name).glob("*/*.*"))
        images = np.array([Image.open(file).convert("RGB") for file in files]) / 255
        return images, np.array([file.parent.name for file in files])

    return *part("train"), *part("test")


def measure(model: Any, data: Split) -> tuple[list[str], str]:
    x, y, new, truth = data
    if isinstance(model, SVC):
        x, new = x.reshape(len(x), -1), new.reshape(len(new), -1)
    _, fitting = timed(model.fit, x, y)
    found, predicting = timed(model.predict, new)
    if predicting < 1:
        predicting = min(timed(model.predict, new)[1] for _ in range(9))
    size = len(pickle.dumps(model)) / 2**20
    cells = [f"{100 * np.mean(found == truth):.2f}", duration(fitting), duration(predicting)]
    if isinstance(model, SVC):
        return [*cells, f"{size:.3g}"], f"{len(model.support_):,} support vectors"
    choices = model.choices_
    names = [it["name"].replace("one width", "kernel ridge") for it in choices["mix"]]
    features = f" ({choices['features']} features)" if choices["features"] else ""
    return [*cells, f"{size:.3g}"], "; ".join(names) + features


def sections(given: Given) -> Iterator[tuple[str, str]]:
    ours = partial(kd.KernelDictionaryClassifier, random_state=0)

    def on_pixels(atoms: int) -> dict[str, Any]:
        return {f"{atoms} atoms a class, on pixels": ours(atoms, features="pixels")}

    svc, default = {"SVC, C = 10": SVC(C=10, cache_size=2000)}, {"default": ours()}
    sets = [
        ("USPS", usps, "usps", svc | on_pixels(10) | default),
        ("Letter", letter, "tables", svc | {"20 atoms a class": ours(20)} | default),
        ("Fashion-MNIST", fashion, "fashion-mnist", svc | on_pixels(50) | default),
        ("CIFAR-10 sample", photographs, "cifar", default),
    ]
    lines = []
    for title, read, name, models in sets:
        wanted = {key: it for key, it in models.items() if given.wants(f"{title}, {key}")}
        if not wanted or name not in given.folders:
            continue
        data = read(given.folders[name])
        for key, model in wanted.items():
            (cells, parts), peak = once(partial(measure, model, data))
            lines.append([title, key, *cells, f"{peak:.0f}", parts])
            print(" | ".join(lines[-1]), flush=True)
    header = ["Data", "Model", "Correct, %", "Fit", "Predict", "Size, MiB", "Peak, MiB", "Made of"]
    yield "atoms", markdown(header, lines) if lines else ""

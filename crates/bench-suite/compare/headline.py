"""Races on the USPS digits."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import tasks
from race import Given, Race, Side, section
from tasks import Array

PEERS = ["scikit-learn", "spams-bin", "dictlearn"]


def sections(given: Given) -> Iterator[tuple[str, str]]:
    yield section("compare", races(given.folders["usps"]), given)


def read(path: Path) -> tuple[Array, Array]:
    """The images from 0 to 1 and then at unit length, and their labels."""
    table = np.loadtxt(path)
    pixels = (table[:, 1:] + 1) / 2
    return pixels / np.linalg.norm(pixels, axis=1, keepdims=True), table[:, 0].astype(int)


def races(folder: Path) -> Iterator[Race]:
    (x, y), test = read(folder / "zip.train.gz"), read(folder / "zip.test.gz")
    random = np.random.default_rng(0)
    atoms = x[random.choice(len(x), 512, replace=False)]
    few = np.concatenate([random.permutation(np.flatnonzero(y == it))[:200] for it in range(10)])
    centres = np.array([[-0.5, -0.2], [0.0, 0.6], [0.5, 0.0]])
    points = centres[np.arange(5000) % 3] + 0.1 * random.standard_normal((5000, 2))

    yield tasks.gram("Gaussian Gram matrix", x)
    yield tasks.gram("Gaussian Gram matrix, f32", x.astype(np.float32))
    yield tasks.gram("Gaussian Gram matrix, 64 features", x[:, 96:160].copy())
    yield tasks.kernel_pca("Kernel PCA, 50 components", x, 50)
    for size in (10, 30):
        task = f"OMP, 512 atoms, sparsity {size}"
        yield tasks.omp_by_residual(task, x, atoms, size)
        yield tasks.omp_by_correlation(task, x, atoms, size)
    yield tasks.somp("SOMP, groups of 20, sparsity 10", x, atoms, 20, 10)
    task = "K-SVD, 512 atoms, sparsity 10, 10 iterations"
    yield tasks.ksvd(task, x, 512, n_nonzero_coefs=10, max_iter=10)
    task = "Kernel K-SVD per class, 300 atoms, sparsity 5, 5 iterations"
    yield tasks.kernel_ksvd(task, x, y, n_components=300, n_nonzero_coefs=5, max_iter=5)
    nldd = tasks.nldd("NLDD fit, Table 1 protocol", x[few], y[few], test)
    yield replace(nldd, products=nldd_products())
    task = "Predicting the 2,007 test images"
    images = {"image_shape": (16, 16), "n_landmarks": 1000}
    yield tasks.predict(f"{task}, features and 1,000 landmarks", (x, y), test, 2007, 0, **images)
    # The sampling error of 2,007 images is half a point.
    yield tasks.predict(f"{task}, pixels", (x, y), test, 2007, 0.5)
    yield tasks.mkpca("MKPCA, 5,000 points in the plane, four levels", points, range(-2, 2))


def nldd_products() -> Side:
    """The products that compare the classes' atoms, which per-class K-SVD never does.

    In each of ten iterations, KA for 1,000 atoms of 200 coefficients, and their inner products with
    the other classes' 1,800 candidates; and twice that for the candidates at the start.
    """
    left, right, out = np.ones((3800, 200)), np.ones((200, 1000)), np.empty((3800, 1000))
    return Side(lambda _: [np.matmul(left, right, out=out) for _ in range(12)], len)

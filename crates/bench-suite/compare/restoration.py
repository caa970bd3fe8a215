"""The lasso, masks and online learning on patches, and the restoration of whole images."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import bm3d
import kernel_dict as kd
import numpy as np
import spams
import tasks
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from race import THREADS, Given, Race, Side, once, section
from skimage.restoration import inpaint_biharmonic
from sklearn.decomposition import MiniBatchDictionaryLearning
from tasks import Array, no_higher, sharper

PEERS = ["spams-bin", "scikit-learn", "bm3d", "scikit-image"]
PATCHES, ATOMS, ALPHA, BATCH = 100_000, 256, 0.15, 512


def sections(given: Given) -> Iterator[tuple[str, str]]:
    paths = sorted(given.folders["images"].glob("*.png"))
    images = [np.array(Image.open(path), np.float32) for path in paths]
    yield section("coding", coding(patches(images)), given)
    yield section("restoration", restoring(images), given)


def patches(images: list[Array]) -> Array:
    """Random 8x8 patches, less their means, at unit length."""
    every = np.concatenate([sliding_window_view(it, (8, 8)).reshape(-1, 64) for it in images])
    x = np.random.default_rng(0).permutation(every[every.std(axis=1) > 0])[:PATCHES].astype(float)
    x -= x.mean(axis=1, keepdims=True)
    return np.asarray(x / np.linalg.norm(x, axis=1, keepdims=True))


def coding(x: Array) -> Iterator[Race]:
    def train_spams(_: None = None) -> Array:
        settings = {"K": ATOMS, "lambda1": ALPHA, "iter": 200, "batchsize": BATCH, "verbose": False}
        return np.ascontiguousarray(spams.trainDL(x.T, numThreads=THREADS, **settings).T)

    # A process that has run threads cannot be forked, so this one runs none.
    atoms, _ = once(train_spams)

    yield tasks.lasso("Lasso at 0.15", x, atoms, ALPHA)
    yield tasks.lasso("Lasso at 0.15, non-negative", x, atoms, ALPHA, positive=True)
    yield tasks.masked_omp("Masked OMP, half known, sparsity 8", x, atoms, 8)

    def quality(atoms: Array) -> float:
        return tasks.lasso_objective(x[:20_000], atoms, ALPHA, kd.lasso(x[:20_000], atoms, ALPHA))

    def train_ours(batches: int) -> Array:
        settings: dict[str, Any] = {"alpha": ALPHA, "batch_size": BATCH, "random_state": 0}
        return (
            kd.MiniBatchDictionaryLearning(ATOMS, n_batches=batches, **settings).fit(x).components_
        )

    def train_scikit_learn(_: None) -> Any:
        settings = {"alpha": ALPHA, "batch_size": BATCH, "max_iter": 1, "random_state": 0}
        return MiniBatchDictionaryLearning(ATOMS, fit_algorithm="cd", **settings).fit(x).components_

    def enough() -> int:
        """The fewest mini-batches, in steps of 10, that reach SPAMS's objective."""
        counts = range(10, 400, 10)
        return next((it for it in counts if quality(train_ours(it)) <= quality(atoms)), 400)

    peers = {"SPAMS": Side(train_spams, quality), "scikit-learn": Side(train_scikit_learn, quality)}
    task = "Online learning, to the objective of 200 mini-batches of SPAMS"
    yield Race(task, "the faster", Side(train_ours, quality, enough), peers, no_higher)


def restoring(images: list[Array]) -> Iterator[Race]:
    psnr = partial(tasks.psnr, images=images)

    def denoising(sigma: int, told: int | None) -> Race:
        random, profile = np.random.default_rng(sigma), bm3d.BM3DProfile()
        noisy = [it + sigma * random.standard_normal(it.shape, np.float32) for it in images]
        profile.num_threads = THREADS
        ours = Side(lambda _: [kd.denoise(it, told) for it in noisy], psnr)
        theirs = Side(lambda _: [bm3d.bm3d(it, sigma, profile) for it in noisy], psnr)
        task = f"Denoising seven images, noise {sigma}" + (
            "" if told else ", which only BM3D is told"
        )
        return Race(task, "bm3d", ours, {"": theirs}, sharper)

    for sigma in (15, 25, 50):
        yield denoising(sigma, sigma)
    yield denoising(25, None)

    random = np.random.default_rng(0)
    masks = [random.random(it.shape) < 0.5 for it in images]
    given = [(np.where(mask, 0, it), mask) for it, mask in zip(images, masks, strict=True)]
    ours = Side(lambda _: [kd.inpaint(*it) for it in given], psnr)
    theirs = Side(lambda _: [inpaint_biharmonic(*it) for it in given], psnr)
    task = "Filling in half the pixels of seven images"
    yield Race(task, "scikit-image", ours, {"biharmonic": theirs}, sharper)

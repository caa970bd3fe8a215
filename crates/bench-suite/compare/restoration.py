"""The lasso, masks and online learning on patches, and the restoration of whole images."""

from collections.abc import Callable, Iterator
from typing import Any

import bm3d
import kernel_dict as kd
import numpy as np
import spams
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from race import THREADS, Given, Race, Side, once, section
from skimage.restoration import inpaint_biharmonic
from sklearn.decomposition import MiniBatchDictionaryLearning
from tasks import Array, fits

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


def no_higher(ours: float, theirs: float) -> tuple[bool, str]:
    return ours <= theirs * (1 + 1e-6), f"objective {ours:.5f} against {theirs:.5f}"


def coding(x: Array) -> Iterator[Race]:
    def train_spams(_: None = None) -> Array:
        settings = {"K": ATOMS, "lambda1": ALPHA, "iter": 200, "batchsize": BATCH, "verbose": False}
        return np.ascontiguousarray(spams.trainDL(x.T, numThreads=THREADS, **settings).T)

    # A process that has run threads cannot be forked, so this one runs none.
    atoms, _ = once(train_spams)

    def objective(signals: Array, atoms: Array, codes: Any) -> float:
        squares = ((signals - codes @ atoms) ** 2).sum()
        return float((squares / 2 + ALPHA * abs(codes).sum()) / len(signals))

    def lasso(task: str, positive: bool) -> Race:
        def side(run: Callable[[None], Any]) -> Side:
            return Side(run, lambda codes: objective(x, atoms, codes))

        ours = side(lambda _: kd.lasso(x, atoms, ALPHA, positive))
        theirs = side(
            lambda _: spams.lasso(x.T, D=atoms.T, lambda1=ALPHA, pos=positive, numThreads=THREADS).T
        )
        return Race(task, "SPAMS", ours, {"": theirs}, no_higher)

    yield lasso("Lasso at 0.15", False)
    yield lasso("Lasso at 0.15, non-negative", True)

    known = np.random.default_rng(0).random(x.shape) < 0.5

    def residual(codes: Any) -> float:
        return float((((x - codes @ atoms) * known) ** 2).sum(axis=1).mean())

    ours = Side(lambda _: kd.omp(x, atoms, 8, selection="residual", mask=known), residual)
    theirs = Side(
        lambda _: spams.ompMask(x.T, atoms.T, known.T, L=8, numThreads=THREADS).T, residual
    )
    yield Race("Masked OMP, half known, sparsity 8", "SPAMS", ours, {"": theirs}, fits)

    def quality(atoms: Array) -> float:
        return objective(x[:20_000], atoms, kd.lasso(x[:20_000], atoms, ALPHA))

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
    def psnr(found: list[Array]) -> float:
        errors = [np.mean((a.clip(0, 255) - b) ** 2) for a, b in zip(found, images, strict=True)]
        return float(np.mean(10 * np.log10(255**2 / np.array(errors))))

    def sharper(ours: float, theirs: float) -> tuple[bool, str]:
        return ours >= theirs, f"{ours:.2f} dB against {theirs:.2f}"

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

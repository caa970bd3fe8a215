"""Races at other sizes, on generated data: against peers, one thread, and a tenth of the input."""

import pickle
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import kernel_dict as kd
import numpy as np
import pandas as pd
import tasks
from generated import classes, unit
from race import Given, Race, Side, section
from sklearn.decomposition import PCA, KernelPCA
from sklearn.svm import SVC
from tasks import Array

PEERS = ["scikit-learn", "spams-bin", "dictlearn"]


def sections(given: Given) -> Iterator[tuple[str, str]]:
    races = chain(
        kernels(), components(), pursuits(), predictions(), files(given.command, given.scratch)
    )
    yield section("sweep", races, given)
    yield section("threads", threads_and_growth(), given)


def kernels() -> Iterator[Race]:
    for count, features in ((100, 2), (101, 5000), (3001, 37)):
        x = classes(count, features)[0]
        for kernel in ("linear", "poly", "rbf", "laplacian", "chi2"):
            yield tasks.gram(f"Gram matrix, {kernel}, {count:,} x {features:,}", x, kernel)


def components() -> Iterator[Race]:
    for count, features, kept in ((100, 2, 2), (1001, 37, 200), (2003, 5000, 10), (5003, 3, 7)):
        task = f"Kernel PCA, {count:,} x {features:,}, {kept} components"
        yield tasks.kernel_pca(task, classes(count, features)[0], kept)

    tall = classes(50_000, 101)[0]
    sides = [Side(kind.fit_transform, norms, lambda: tall) for kind in (kd.KernelPCA(9), PCA(9))]
    task = "Linear PCA, 50,000 x 101, 9 components"
    yield Race(task, "scikit-learn", sides[0], {"PCA": sides[1]}, tasks.agree(1e-8))

    clean = classes(1503, 65)[0]
    known, clean = clean[:1001], clean[1001:]
    noisy = clean + 0.2 * np.random.default_rng(2).standard_normal(clean.shape)
    settings = {"n_components": 20, "kernel": "rbf", "gamma": tasks.usual_gamma(known)}

    def both(task: str, run: Callable[[Any], Any], answer: Any, check: tasks.Check) -> Race:
        def side(kind: Any, **more: Any) -> Side:
            return Side(run, answer, lambda: kind(**settings, **more).fit(known))

        theirs = side(KernelPCA, fit_inverse_transform=True, alpha=0.1)
        return Race(task, "scikit-learn", side(kd.KernelPCA), {"": theirs}, check)

    task = "Kernel PCA of one new sample"
    yield both(task, lambda it: it.transform(noisy[:1]), np.abs, tasks.agree(1e-8))
    yield both(
        "Denoising 502 samples by pre-images",
        lambda it: it.inverse_transform(it.transform(noisy)),
        lambda found: float(((found - clean) ** 2).sum(axis=1).mean()),
        tasks.fits,
    )


def norms(scores: Array) -> Array:
    return np.asarray(np.linalg.norm(scores, axis=0))


def pursuits() -> Iterator[Race]:
    for count, features, atoms, size in (
        (1, 65, 257, 8),
        (100, 17, 33, 3),
        (50_000, 65, 257, 5),
        (1001, 5000, 1501, 40),
    ):
        x = unit(count + atoms, features)
        task = f"OMP, {count:,} x {features:,}, {atoms:,} atoms, sparsity {size}"
        yield tasks.omp_by_residual(task, x[:count], x[count:], size)
        if count <= 100:
            yield tasks.omp_by_residual(f"{task}, prepared", x[:count], x[count:], size, True)
    for count, features, atoms in ((100, 17, 33), (20_001, 65, 257)):
        x, shape = unit(count + atoms, features), f"{count:,} x {features}, {atoms} atoms"
        yield tasks.lasso(f"Lasso at 0.1, {shape}", x[:count], x[count:], 0.1)
        yield tasks.masked_omp(f"Masked OMP, {shape}, sparsity 4", x[:count], x[count:], 4)
    x = unit(20_301, 65)
    for group in (3, 2000):
        task = f"SOMP, 20,000 x 65, 301 atoms, groups of {group:,}"
        yield tasks.somp(task, x[:20_000], x[20_000:], group, 12)
    for count, features, atoms in ((100, 9, 17), (20_000, 65, 129)):
        task = f"K-SVD, {count:,} x {features}, {atoms} atoms"
        yield tasks.ksvd(task, unit(count, features), atoms, n_nonzero_coefs=4, max_iter=5)


def predictions() -> Iterator[Race]:
    for count, features, kinds in ((100, 2, 2), (5003, 37, 2), (1001, 5000, 10), (2500, 37, 500)):
        x, y = classes(count + 1000, features, kinds)
        for asked in (1, 1000):
            task = f"Predicting {asked:,}, from {count:,} x {features:,} in {kinds} classes"
            race = tasks.predict(task, (x[:count], y[:count]), (x[count:], y[count:]), asked, 3.0)
            product = Side(partial(np.matmul, x[:count]), len, x[count : count + asked].T.copy)
            yield replace(race, products=product if features > count else None)


def files(command: Path, scratch: Path) -> Iterator[Race]:
    x, y = classes(52_000, 37)
    table, ours, theirs = scratch / "table.csv", scratch / "model.kdict", scratch / "model.pickle"
    names = [f"x{index}" for index in range(37)]
    training = pd.DataFrame(x[:2000], columns=names)
    pd.DataFrame(x[2000:], columns=names).to_csv(table, index=False)

    def accuracy(found: Any) -> float:
        return float((np.array(found, dtype=int) == y[2000:]).mean())

    def save_ours() -> None:
        kd.KernelDictionaryClassifier(random_state=0).fit(training, y[:2000]).save(ours)

    def save_theirs() -> None:
        theirs.write_bytes(pickle.dumps(SVC(C=10).fit(training, y[:2000])))

    def load_theirs(_: None) -> Any:
        return pickle.loads(theirs.read_bytes())

    def score(model: Any) -> float:
        return accuracy(model.predict(pd.read_csv(table)))

    arguments: list[str | Path] = [command, "predict", ours, table]
    yield Race(
        "`kdict predict` on a CSV file of 50,000 x 37",
        "scikit-learn",
        Side(lambda _: subprocess.check_output(arguments).split()[1:], accuracy, save_ours),
        {
            "pandas, SVC": Side(
                lambda _: load_theirs(None).predict(pd.read_csv(table)), accuracy, save_theirs
            )
        },
        tasks.as_accurate(1.0),
    )
    yield Race(
        "Loading a classifier of 2,000 x 37",
        "scikit-learn",
        Side(lambda _: kd.load(ours), score, save_ours),
        {"pickle, SVC": Side(load_theirs, score, save_theirs)},
        tasks.as_accurate(1.0),
        products=Side(lambda _: ours.read_bytes(), len),
    )


def threads_and_growth() -> Iterator[Race]:
    """Each job on two threads against one, and once against ten runs on a tenth of the samples."""
    x, y = classes(50_000, 64)
    many = classes(5000, 64, 500)
    landmarks: dict[str, Any] = {"kernel": "rbf", "n_landmarks": 301, "random_state": 0}
    images: dict[str, Any] = {"image_shape": (8, 8), "features": "oriented", "n_landmarks": 301}
    linear_time: dict[str, Callable[[int, int], Any]] = {
        "K-SVD": lambda n, jobs: kd.KSVD(129, max_iter=3, n_jobs=jobs).fit(x[:n]),
        "Kernel K-SVD on landmarks": lambda n, jobs: kd.KernelKSVD(
            65, max_iter=3, n_jobs=jobs, **landmarks
        ).fit(x[:n]),
        "NLDD on landmarks": lambda n, jobs: kd.NLDDClassifier(
            21, max_iter=3, n_jobs=jobs, **landmarks
        ).fit(x[:n], y[:n]),
        "Kernel PCA on landmarks": lambda n, jobs: kd.KernelPCA(9, n_jobs=jobs, **landmarks).fit(
            x[:n]
        ),
        "MKPCA in 3 dimensions": lambda n, jobs: kd.MultiResolutionKernelPCA(n_jobs=jobs).fit(
            x[:n, :3]
        ),
        "Online learning": lambda n, jobs: kd.MiniBatchDictionaryLearning(
            129, max_iter=1, random_state=0, n_jobs=jobs
        ).fit(x[:n]),
        "Classifier on image features": lambda n, jobs: kd.KernelDictionaryClassifier(
            n_jobs=jobs, **images
        ).fit(x[:n], y[:n]),
    }

    def gram(kernel: str) -> Callable[[int, int], Any]:
        return lambda _, jobs: kd.kernel_matrix(x[:2000], kernel=kernel, n_jobs=jobs)

    kernels = ("intersection", "wavelet", "morlet")
    others = {f"Gram matrix, {kernel}, 2,000 x 64": gram(kernel) for kernel in kernels}
    others["Gram matrix, averaged wavelet, 2,000 x 3"] = lambda _, jobs: kd.kernel_matrix(
        x[:2000, :3], kernel="wavelet", grid="averaged", n_jobs=jobs
    )
    others["Kernel K-SVD, 3,000 x 64"] = lambda _, jobs: kd.KernelKSVD(max_iter=3, n_jobs=jobs).fit(
        x[:3000]
    )
    others["NLDD, 5,000 x 64 in 500 classes"] = lambda _, jobs: kd.NLDDClassifier(
        4, max_iter=3, n_jobs=jobs
    ).fit(*many)
    others["Classifier, 3,000 x 64"] = lambda _, jobs: kd.KernelDictionaryClassifier(
        n_jobs=jobs
    ).fit(x[:3000], y[:3000])

    def side(job: Callable[[int, int], Any], count: int, jobs: int, times: int = 1) -> Side:
        return Side(lambda _: [job(count, jobs) for _ in range(times)], len)

    def same_code(*_: Any) -> tuple[bool, str]:
        return True, ""

    for name, job in linear_time.items():
        task, whole = f"{name}, 50,000 samples", side(job, len(x), 2)
        yield Race(task, "one thread", whole, {"": side(job, len(x), 1)}, same_code)
        yield Race(task, "ten tenths", whole, {"": side(job, len(x) // 10, 2, 10)}, same_code)
    for task, job in others.items():
        yield Race(task, "one thread", side(job, 0, 2), {"": side(job, 0, 1)}, same_code)

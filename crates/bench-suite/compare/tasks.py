"""The races against each peer, for any data, with the checks on their answers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dictlearn
import kernel_dict as kd
import numpy as np
import spams
from numpy.typing import NDArray
from race import THREADS, Race, Side
from sklearn.decomposition import KernelPCA
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

Array = NDArray[Any]
Check = Callable[[Any, Any], tuple[bool, str]]
QUARTIC: dict[str, Any] = {"kernel": "poly", "degree": 4, "gamma": 1.0, "coef0": 0.0}


def agree(tolerance: float) -> Check:
    def check(ours: Array, theirs: Array) -> tuple[bool, str]:
        gap = float(np.abs(ours - theirs).max() / np.abs(theirs).max())
        return gap <= tolerance, f"differ by {gap:.0e}"

    return check


def fits(ours: float, theirs: float) -> tuple[bool, str]:
    return ours <= theirs * (1 + 1e-6), f"squared residual {ours:.4g} against {theirs:.4g}"


def no_higher(ours: float, theirs: float) -> tuple[bool, str]:
    return ours <= theirs * (1 + 1e-6), f"objective {ours:.5f} against {theirs:.5f}"


def psnr(found: list[Array], images: list[Array]) -> float:
    errors = [np.mean((a.clip(0, 255) - b) ** 2) for a, b in zip(found, images, strict=True)]
    return float(np.mean(10 * np.log10(255**2 / np.array(errors))))


def sharper(ours: float, theirs: float) -> tuple[bool, str]:
    return ours >= theirs, f"{ours:.2f} dB against {theirs:.2f}"


def as_accurate(margin: float) -> Check:
    def check(ours: float, theirs: float) -> tuple[bool, str]:
        return 100 * ours >= 100 * theirs - margin, f"{ours:.2%} correct against {theirs:.2%}"

    return check


def usual_gamma(x: Array) -> float:
    """One over the mean squared distance between samples."""
    return float(1 / (2 * x.var(axis=0).sum()))


def gram(task: str, x: Array, kernel: str = "rbf") -> Race:
    settings: dict[str, Any] = {} if kernel == "linear" else {"gamma": usual_gamma(x)}

    def sampled(matrix: Array) -> Array:
        return matrix[:: len(x) // 50].copy()

    ours = Side(lambda _: kd.kernel_matrix(x, kernel=kernel, **settings), sampled)
    # These two run on one thread unless they are given more; the others use BLAS.
    jobs = [1, THREADS] if kernel in ("laplacian", "chi2") else [1]
    theirs = {
        f"n_jobs={count}" if len(jobs) > 1 else "": Side(
            lambda count: pairwise_kernels(x, metric=kernel, n_jobs=count, **settings),
            sampled,
            count.__index__,
        )
        for count in jobs
    }
    return Race(task, "scikit-learn", ours, theirs, agree(1e4 * np.finfo(x.dtype).eps))


def kernel_pca(task: str, x: Array, components: int) -> Race:
    def side(kind: Any, **more: str) -> Side:
        model = kind(components, kernel="rbf", gamma=usual_gamma(x), random_state=0, **more)
        return Side(lambda _: model.fit_transform(x), lambda _: model.eigenvalues_)

    solvers = ["arpack", "randomized"] + ["dense"] * (len(x) <= 2000)
    theirs = {solver: side(KernelPCA, eigen_solver=solver) for solver in solvers}
    # The randomised solver is itself only approximate.
    return Race(task, "scikit-learn", side(kd.KernelPCA), theirs, agree(1e-3))


def mean_residual(x: Array, atoms: Array) -> Callable[[Any], float]:
    return lambda codes: float(((x - codes @ atoms) ** 2).sum(axis=1).mean())


def omp_by_residual(task: str, x: Array, atoms: Array, size: int, prepared: bool = False) -> Race:
    def coder() -> kd.KSVD:
        return kd.KSVD.from_atoms(atoms, n_nonzero_coefs=size, selection="residual")

    residual = mean_residual(x, atoms)
    if prepared:
        ours = Side(lambda it: it.encode(x), residual, coder)
    else:
        ours = Side(lambda _: kd.omp(x, atoms, size, selection="residual"), residual)
    theirs = Side(lambda _: spams.omp(x.T, atoms.T, L=size, numThreads=THREADS).T, residual)
    return Race(task, "SPAMS", ours, {"": theirs}, fits)


def omp_by_correlation(task: str, x: Array, atoms: Array, size: int) -> Race:
    residual = mean_residual(x, atoms)
    ours = Side(lambda _: kd.omp(x, atoms, size), residual)
    theirs = Side(
        lambda _: orthogonal_mp_gram(atoms @ atoms.T, atoms @ x.T, n_nonzero_coefs=size).T, residual
    )
    return Race(task, "scikit-learn", ours, {"precomputed Gram": theirs}, fits)


def masked_omp(task: str, x: Array, atoms: Array, size: int) -> Race:
    """Half of the values are known."""
    known = np.random.default_rng(0).random(x.shape) < 0.5

    def residual(codes: Any) -> float:
        return float((((x - codes @ atoms) * known) ** 2).sum(axis=1).mean())

    ours = Side(lambda _: kd.omp(x, atoms, size, selection="residual", mask=known), residual)
    theirs = Side(
        lambda _: spams.ompMask(x.T, atoms.T, known.T, L=size, numThreads=THREADS).T, residual
    )
    return Race(task, "SPAMS", ours, {"": theirs}, fits)


def lasso_objective(x: Array, atoms: Array, alpha: float, codes: Any) -> float:
    return float((((x - codes @ atoms) ** 2).sum() / 2 + alpha * abs(codes).sum()) / len(x))


def lasso(task: str, x: Array, atoms: Array, alpha: float, positive: bool = False) -> Race:
    objective = partial(lasso_objective, x, atoms, alpha)
    ours = Side(lambda _: kd.lasso(x, atoms, alpha, positive), objective)
    theirs = Side(
        lambda _: spams.lasso(x.T, D=atoms.T, lambda1=alpha, pos=positive, numThreads=THREADS).T,
        objective,
    )
    return Race(task, "SPAMS", ours, {"": theirs}, no_higher)


def somp(task: str, x: Array, atoms: Array, group: int, size: int) -> Race:
    residual = mean_residual(x, atoms)
    starts = np.arange(0, len(x), group, dtype=np.int32)
    sizes = np.diff(starts, append=len(x)).tolist()
    ours = Side(lambda _: kd.somp(x, atoms, size, selection="residual", groups=sizes), residual)
    theirs = Side(
        lambda _: spams.somp(x.T, atoms.T, starts, L=size, numThreads=THREADS).T, residual
    )
    return Race(task, "SPAMS", ours, {"": theirs}, fits)


def dictlearn_settings(side: Callable[..., Side]) -> dict[str, Side]:
    """Its approximate K-SVD, with its fastest coder and either order of updating the atoms."""
    common = {"transform_algorithm": "batch_omp", "replace_unused_atoms": "worst"}
    return {
        f"{sweep} sweep": side(atom_sweep=sweep, random_state=0, **common)
        for sweep in ("sequential", "parallel")
    }


def ksvd(task: str, x: Array, atoms: int, **sizes: int) -> Race:
    def side(kind: Any, **more: Any) -> Side:
        def residual(model: Any) -> float:
            codes = kd.omp(x, model.components_, sizes["n_nonzero_coefs"])
            return mean_residual(x, model.components_)(codes)

        return Side(lambda _: kind(atoms, **sizes, **more).fit(x), residual)

    theirs = dictlearn_settings(lambda **more: side(dictlearn.DictionaryLearning, **more))
    return Race(task, "dictlearn", side(kd.KSVD, random_state=0), theirs, fits)


def per_class(
    x: Array, y: Array, answer: Callable[[list[Any]], float], **sizes: int
) -> dict[str, Side]:
    """dictlearn's kernel K-SVD on each class."""
    classes = [x[y == label] for label in np.unique(y)]

    def side(**more: Any) -> Side:
        kind = dictlearn.KernelDictionaryLearning
        return Side(
            lambda _: [kind(**QUARTIC, **sizes, **more).fit(own) for own in classes], answer
        )

    return dictlearn_settings(side)


def residuals(model: Any, x: Array) -> Array:
    """The squared residuals of unit samples in a dictlearn model's feature space."""
    atoms, known = model.dual_components_, model.X_fit_
    codes, responses = model.transform(x), (x @ known.T) ** 4 @ atoms
    products = atoms.T @ (known @ known.T) ** 4 @ atoms
    return np.asarray(1 + ((codes @ products - 2 * responses) * codes).sum(axis=1))


def kernel_ksvd(task: str, x: Array, y: Array, **sizes: Any) -> Race:
    def our_residual(model: Any) -> float:
        return float((model.decision_function(x)[np.arange(len(x)), y] ** 2).mean())

    def their_residual(models: list[Any]) -> float:
        own = [residuals(model, model.X_fit_) for model in models]
        return float(np.concatenate(own).mean())

    model = kd.KSVDClassifier(**QUARTIC, **sizes, rule="per-class", random_state=0)
    ours = Side(lambda _: model.fit(x, y), our_residual)
    return Race(task, "dictlearn", ours, per_class(x, y, their_residual, **sizes), fits)


def nldd(task: str, x: Array, y: Array, test: tuple[Array, Array]) -> Race:
    def their_accuracy(models: list[Any]) -> float:
        predicted = np.argmin([residuals(model, test[0]) for model in models], axis=0)
        return float((predicted == test[1]).mean())

    sizes: dict[str, Any] = {"n_components": 100, "n_nonzero_coefs": 10, "max_iter": 10}
    model = kd.NLDDClassifier(**QUARTIC, **sizes, random_state=0)
    ours = Side(lambda _: model.fit(x, y), lambda model: model.score(*test))
    # The methods differ, so their accuracies may differ by the sampling error.
    theirs = per_class(x, y, their_accuracy, **sizes)
    return Race(task, "dictlearn", ours, theirs, as_accurate(1.0))


def predict(
    task: str,
    training: tuple[Array, Array],
    test: tuple[Array, Array],
    count: int,
    margin: float,
    **settings: Any,
) -> Race:
    """Times the first `count` test samples, and scores all of them."""

    def side(model: Any) -> Side:
        return Side(
            lambda _: model.predict(test[0][:count]),
            lambda _: model.score(*test),
            lambda: model.fit(*training),
        )

    ours = side(kd.KernelDictionaryClassifier(random_state=0, **settings))
    return Race(task, "scikit-learn", ours, {"SVC, C=10": side(SVC(C=10))}, as_accurate(margin))


def mkpca(task: str, x: Array, levels: range) -> Race:
    model = kd.MultiResolutionKernelPCA(8, levels=levels)
    ours = Side(lambda _: model.fit_transform(x), lambda _: np.ravel(model.eigenvalues_))

    def side(solver: str) -> Side:
        models = [KernelPCA(8, kernel="precomputed", eigen_solver=solver) for _ in levels]
        return Side(
            lambda matrices: [it.fit_transform(k) for it, k in zip(models, matrices, strict=True)],
            lambda _: np.concatenate([it.eigenvalues_ for it in models]),
            lambda: [kd.kernel_matrix(x, kernel="wavelet", level=level) for level in levels],
        )

    theirs = {solver: side(solver) for solver in ("arpack", "randomized")}
    return Race(task, "scikit-learn", ours, theirs, agree(1e-3))

"""Times calls through Python beside the same calls in Rust: `cargo xtask python --overhead`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import kernel_dict as kd
import numpy as np

ROUNDS = 21


def main(direct: str, folder: Path) -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(7000, 20)) @ rng.normal(size=(20, 256)) / 5 + rng.random((7000, 256))
    atoms, few, labels = X[:512], X[:3000], np.arange(3000) % 10
    nldd = kd.NLDDClassifier(gamma=1 / 256, random_state=0)
    model = kd.NLDDClassifier(gamma=1 / 256, random_state=0).fit(few, labels)
    pca = kd.KernelPCA(10, kernel="rbf", random_state=0)
    ksvd = kd.KSVD(256, n_nonzero_coefs=10, max_iter=3, random_state=0)
    calls: dict[str, Callable[[], object]] = {
        "kernel_matrix": lambda: kd.kernel_matrix(X),
        "omp": lambda: kd.omp(X, atoms, 10),
        "somp": lambda: kd.somp(X, atoms, 10, groups=[20] * 350),
        "KSVD.fit": lambda: ksvd.fit(X),
        "KernelPCA.fit_transform": lambda: pca.fit_transform(few),
        "NLDDClassifier.fit": lambda: nldd.fit(few, labels),
        "predict": lambda: model.predict(X),
        "predict, one sample": lambda: model.predict(X[:1]),
    }
    X.tofile(folder / "samples")
    model.save(folder / "model")

    print("| Call | Rust, ms | Python, ms | Ratio |\n|---|---:|---:|---:|")
    pipe = subprocess.PIPE
    with subprocess.Popen([direct, folder], stdin=pipe, stdout=pipe, text=True) as rust:
        assert rust.stdin
        assert rust.stdout
        for name, call in calls.items():
            # The sides take turns, so that a slow spell of the machine falls on both.
            in_rust, in_python = [], []
            for _ in range(ROUNDS):
                print(name, file=rust.stdin, flush=True)
                in_rust.append(float(rust.stdout.readline()))
                start = time.perf_counter()
                call()
                in_python.append(time.perf_counter() - start)
            base, ours = 1000 * min(in_rust), 1000 * min(in_python)
            print(f"| {name} | {base:.2f} | {ours:.2f} | {ours / base:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))

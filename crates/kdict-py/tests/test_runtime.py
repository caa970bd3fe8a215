"""Memory, threads, forks and signals."""

import multiprocessing
import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import kernel_dict as kd
import numpy as np
import pytest
from kernel_dict._boundary import threads
from numpy.testing import assert_array_equal

X = np.random.default_rng(0).normal(size=(2000, 100))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_numpy_copies_neither_input_nor_output(dtype):
    samples = X.astype(dtype)
    samples.flags.writeable = False
    # This counts what NumPy allocates, and not what Rust does.
    tracemalloc.start()
    kd.KSVD(10, max_iter=1).fit(samples).transform(samples)
    kd.omp(samples, samples[:50], 40)
    kd.kernel_matrix(samples, samples[:200])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < samples.nbytes / 4


def test_another_thread_runs_during_a_fit_and_ctrl_c_ends_it():
    endless = kd.KSVD(10, max_iter=10**9)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    # A process that was started in the background inherits no handler.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        endless.fit(X)
    signal.signal(signal.SIGINT, earlier)
    assert endless.set_params(max_iter=1).fit(X).n_iter_ == 1


def test_threads_share_a_model():
    pca = kd.KernelPCA(3, kernel="rbf").fit(X[:200])
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(pca.transform, [X] * 8):
            assert_array_equal(scores, pca.transform(X))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_makes_its_own_threads():
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this system does not fork")
    expected = kd.kernel_matrix(X[:500])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(kd.kernel_matrix, [X[:500]]).get(60), expected)


def test_thread_counts(monkeypatch):
    monkeypatch.setattr(kd._boundary, "_cores", lambda: 8)
    monkeypatch.setattr(os, "environ", {})
    assert [threads(n) for n in (None, 1, 3, 99, -1, -2, -99)] == [8, 1, 3, 8, 8, 7, 1]
    with joblib.parallel_config(n_jobs=2):
        assert [threads(None), threads(4)] == [2, 4]
    os.environ["OMP_NUM_THREADS"] = "3"
    assert [threads(None), threads(4)] == [3, 4]
    os.environ["RAYON_NUM_THREADS"] = "5"
    assert threads(None) == 5


def test_joblib_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("RAYON_NUM_THREADS", raising=False)
    counts = joblib.Parallel(2)([joblib.delayed(threads)(None)])
    assert counts == [max(joblib.cpu_count() // 2, 1)]

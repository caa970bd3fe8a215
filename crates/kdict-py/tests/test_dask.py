"""The Dask example, on two worker processes, gives the local results."""

import ipaddress
import os
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import on_dask
import pandas as pd
import psutil
import pytest
from distributed import Client
from kernel_dict import (
    KernelDictionaryClassifier,
    KernelDictionaryRegressor,
    KernelPCA,
    _boundary,
    _cluster,
)
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture(scope="module")
def client():
    with on_dask.local_cluster() as cluster, Client(cluster) as client:
        yield client


def test_the_cluster_listens_on_loopback_only(client):
    workers = [psutil.Process(pid) for pid in set(client.run(os.getpid).values())]
    sockets = [it for own in [psutil.Process(), *workers] for it in own.net_connections()]
    hosts = [it.laddr.ip for it in sockets if it.status == psutil.CONN_LISTEN]
    assert len(workers) == 2
    assert hosts
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts)


def test_only_the_workers_keep_to_one_thread(client, monkeypatch):
    monkeypatch.delenv("RAYON_NUM_THREADS", raising=False)
    monkeypatch.setattr(_boundary, "_OWN_LIMIT", "")
    assert os.environ["OMP_NUM_THREADS"] == "1"
    assert _boundary.threads(None) == _boundary.threads(-1)
    assert set(client.run(_boundary.threads, None).values()) == {1}


def test_a_search_and_a_prediction(client, digits):
    train, test, labels, _ = digits
    train, test, labels = 16 * train, 16 * test, labels.astype(str)
    local, remote = (
        on_dask.make_search().fit(train, labels),
        on_dask.search_on_cluster(train, labels),
    )
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert_array_equal(remote.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"])
    blocks = da.from_array(test, chunks=(70, 40))
    predicted = on_dask.predict_blocks(client, remote.best_estimator_, blocks).compute()
    assert_array_equal(predicted, local.predict(test), strict=True)


def test_a_transformation(client, digits):
    train, test, *_ = digits
    pca = KernelPCA(5, kernel="rbf").fit(train)
    scores = on_dask.transform_blocks(client, pca, da.from_array(test, chunks=(70, 40)))
    assert scores.shape == (200, 5)
    assert_allclose(scores.compute(), pca.transform(test), atol=1e-12)


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(_cluster, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(_cluster, "LANDMARKS", 200)


def block(seed, count, width):
    return np.random.default_rng(seed).normal(size=(count, width))


def sign(X):
    return X[:, 0] + np.sin(2 * X[:, 1]) > 0


def test_a_fit_on_more_than_a_worker_may_hold(client, small_sample):
    parts = [dask.delayed(block)(seed, 20_000, 64) for seed in range(70)]
    X = da.concatenate([da.from_delayed(it, (20_000, 64), float) for it in parts])
    assert all(it["memory_limit"] < X.nbytes for it in client.scheduler_info()["workers"].values())
    tracemalloc.start()
    model = KernelDictionaryClassifier(random_state=0).fit(X, sign(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 20
    assert model._model.facts["training_samples"] == len(X)
    predicted = model.predict(X[:30_000])
    assert isinstance(predicted, da.Array)
    assert (predicted == sign(X[:30_000])).mean().compute() > 0.97


def test_a_frame_is_fitted_as_well_as_locally(client, small_sample):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(block(0, 14_000, 4), columns=list("abcd"))
    frame["site"] = random.choice(["north", "south"], len(frame))
    truth = np.sin(2 * frame.a * frame.b) + (frame.site == "north") * frame.c
    values, new = (truth + 0.5 * random.normal(size=len(frame)))[:12_000], frame[12_000:]
    frame.loc[::50, "d"] = np.nan

    def error(X, y, **params):
        model = KernelDictionaryRegressor(random_state=0, **params).fit(X, y)
        return np.mean((model.predict(new) - truth[12_000:]) ** 2) ** 0.5, model

    spread, model = error(dd.from_pandas(frame[:12_000], 5), dd.from_pandas(values, 3))
    assert spread < 1.1 * error(frame[:12_000], values, n_landmarks=200)[0]
    assert spread < 0.9 * error(frame[:1000], values[:1000], n_landmarks=200)[0]
    lazy = model.predict_interval(dd.from_pandas(new, 3), coverage=0.8)
    assert_allclose(lazy.compute(), model.predict_interval(new, 0.8))


def test_a_class_that_the_sample_misses_is_kept(client, small_sample):
    X = block(0, 20_000, 2)
    labels = np.where(sign(X), "up", "down").astype(object)
    labels[7] = "rare"
    model = KernelDictionaryClassifier(quick=True, random_state=0).fit(
        da.from_array(X, (6000, 1)), labels
    )
    assert list(model.classes_) == ["down", "rare", "up"]
    assert_allclose(
        model.predict_proba(da.from_array(X[:50], 20)).compute(), model.predict_proba(X[:50])
    )

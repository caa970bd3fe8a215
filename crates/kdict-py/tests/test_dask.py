"""The Dask example, on two worker processes, gives the local results."""

import ipaddress
import os

import dask.array as da
import on_dask
import psutil
import pytest
from distributed import Client
from kernel_dict import KernelPCA, _boundary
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

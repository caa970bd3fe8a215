"""A parameter search and a blockwise prediction on a Dask cluster.

It starts two worker processes on this machine. For a real cluster, give `Client` its address.
"""

from typing import Any

import dask.array as da
import joblib
from distributed import Client, LocalCluster
from kernel_dict import NLDDClassifier
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, train_test_split


def local_cluster() -> LocalCluster:
    """Two workers that only this machine can reach, and no dashboard."""
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="600MB",
        host="127.0.0.1",
        dashboard_address=None,
        # The scheduler serves health pages even without a dashboard.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


def make_search() -> GridSearchCV:
    grid = {"n_components": [10, 30], "gamma": [0.0003, 0.001]}
    return GridSearchCV(NLDDClassifier(random_state=0), grid, cv=3)


def search_on_cluster(X: NDArray[Any], y: NDArray[Any]) -> GridSearchCV:
    """Each fit of the search is a task."""
    with joblib.parallel_config(backend="dask", n_jobs=-1):
        return make_search().fit(X, y)


def predict_blocks(client: Client, model: NLDDClassifier, X: da.Array) -> da.Array:
    """Each block of whole rows is a task. The model travels to each worker once."""
    shared = client.scatter(model, broadcast=True, hash=False)
    return da.map_blocks(
        NLDDClassifier.predict, shared, X.rechunk({1: -1}), drop_axis=1, meta=model.classes_[:0]
    )


def transform_blocks(client: Client, model: Any, X: da.Array) -> da.Array:
    """The same for a transformer, whose blocks change in width."""
    shared = client.scatter(model, broadcast=True, hash=False)
    rows = X.rechunk({1: -1})
    first = model.transform(rows[:1].compute())
    chunks = (rows.chunks[0], first.shape[1:])
    return da.map_blocks(type(model).transform, shared, rows, chunks=chunks, meta=first[:0])


def main() -> None:
    train, test, labels, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    with local_cluster() as cluster, Client(cluster) as client:
        search = search_on_cluster(train, labels)
        blocks = da.from_array(test, chunks=(100, -1))
        predicted = predict_blocks(client, search.best_estimator_, blocks).compute()
    print(f"{search.best_params_}: {(predicted == truth).mean():.1%} correct")


if __name__ == "__main__":
    main()

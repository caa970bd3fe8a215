"""Models move between Python, pickles and the command line."""

import io
import pickle

import kernel_dict as kd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier

ESTIMATORS = [
    kd.KernelDictionaryClassifier(),
    kd.NLDDClassifier(8, kernel="laplacian", fisher=0.3),
    kd.KSVDClassifier(8, rule="ridge"),
    kd.KSVD(6),
    kd.KernelKSVD(6, kernel="linear"),
    kd.KernelPCA(6),
    kd.MultiResolutionKernelPCA(2, wavelet="db2", levels=[0, 1]),
]


def output(estimator, X):
    return estimator.decision_function(X) if is_classifier(estimator) else estimator.transform(X)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_files_and_pickles_give_the_same_bits(estimator, dtype, iris, tmp_path):
    X, path = iris[0].astype(dtype), tmp_path / "model.kdict"
    fitted = clone(estimator).set_params(random_state=3).fit(X, iris[1])
    fitted.save(path)
    pickled = pickle.dumps(fitted)
    assert path.read_bytes() in pickled
    for copy in (kd.load(path), type(fitted).load(str(path)), pickle.loads(pickled)):
        assert type(copy) is type(fitted)
        assert copy.get_params() == fitted.get_params()
        assert_array_equal(copy.feature_names_in_, X.columns)
        assert_array_equal(output(copy, X), output(fitted, X), strict=True)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([True, False]),
        np.array([-1, 7], dtype="int8"),
        np.array([6.0, 2.0], dtype="float32"),
        np.array(["7", "10"]),
        np.array(["é", "a,b"], dtype=object),
    ],
    ids=repr,
)
def test_labels_keep_their_type(classes, tmp_path):
    X, y = np.arange(8.0).reshape(-1, 1), classes.repeat(4)
    kd.NLDDClassifier().fit(X, y).save(tmp_path / "model")
    assert_array_equal(kd.load(tmp_path / "model").predict(X), y, strict=True)


def test_bad_files_are_refused(iris, tmp_path):
    path = tmp_path / "model"
    with pytest.raises(FileNotFoundError, match="model"):
        kd.load(path)
    kd.KSVD(3).fit(iris[0]).save(path)
    with pytest.raises(ValueError, match="not a KernelPCA"):
        kd.KernelPCA.load(path)
    with pytest.raises(ValueError, match="pickle"):
        kd.KernelPCA(kernel="sigmoid").fit(iris[0]).save(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="truncated"):
        kd.load(path)


def test_a_subclass_loads_as_itself(iris, tmp_path):
    class Mine(kd.KSVD):
        pass

    Mine(3).fit(iris[0]).save(tmp_path / "model")
    assert type(Mine.load(tmp_path / "model")) is Mine
    assert type(kd.load(tmp_path / "model")) is kd.KSVD


@pytest.mark.parametrize("estimator", ESTIMATORS[:3], ids=repr)
def test_the_command_matches_columns_by_name(estimator, iris, kdict, tmp_path):
    X, y = iris
    fitted = clone(estimator).fit(X[::2], y[::2])
    fitted.save(tmp_path / "model")
    X.iloc[:, ::-1].assign(species=y).to_csv(tmp_path / "data.csv", index=False)
    predicted = pd.read_csv(io.StringIO(kdict("predict model data.csv")))
    assert list(predicted.iloc[:, 0]) == list(fitted.predict(X))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["a", "b", "c"], ["a", "b", "c"]),
        (["-1", "+1", "10.00"], [-1, 1, 10]),
        (["007", "7", "8"], ["007", "7", "8"]),
    ],
)
def test_python_predicts_as_the_command_does(written, read, iris, kdict, tmp_path):
    X = iris[0]
    X.assign(label=np.repeat(written, 50)).to_csv(tmp_path / "data.csv", index=False)
    kdict("fit data.csv -o model")
    predicted = pd.read_csv(io.StringIO(kdict("predict model data.csv")), dtype=str)
    loaded = kd.KernelDictionaryClassifier.load(tmp_path / "model")
    assert list(loaded.feature_names_in_) == list(X.columns)
    assert list(loaded.predict(X)) == [read[written.index(it)] for it in predicted.iloc[:, 0]]


@pytest.mark.parametrize(
    ("command", "estimator"),
    [
        ("fit data.csv --method nldd -o model", kd.NLDDClassifier),
        ("fit data.csv --method ksvd -o model", kd.KSVDClassifier),
        ("learn data.csv --kernel linear -o model", kd.KSVD),
        ("learn data.csv --kernel gaussian -o model", kd.KernelKSVD),
        ("pca data.csv --save model", kd.KernelPCA),
        ("pca data.csv --kernel wavelet --save model", kd.MultiResolutionKernelPCA),
    ],
)
def test_every_kind_opens_with_parameters_that_fit(command, estimator, iris, kdict, tmp_path):
    X, y = iris
    X.assign(label=y).to_csv(tmp_path / "data.csv", index=False)
    kdict(command)
    loaded = kd.load(tmp_path / "model")
    assert type(loaded) is estimator
    assert output(clone(loaded).fit(X, y), X).shape == output(loaded, X).shape
    if not is_classifier(loaded):
        kdict("transform model data.csv -o out.npy")
        ours = loaded.transform(X)
        # The command follows a code with its residual.
        assert_allclose(ours, np.load(tmp_path / "out.npy")[:, : ours.shape[1]], atol=1e-12)

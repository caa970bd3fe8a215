"""What each estimator computes."""

import kernel_dict as kd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import decomposition
from sklearn.exceptions import NotFittedError

POINTS = np.random.default_rng(0).normal(size=(60, 3))


def cauchy(x, y, scale):
    return 1 / (1 + scale * np.square(x - y).sum())


@pytest.mark.parametrize(
    "params",
    [
        {"n_components": 2},
        {"n_components": 5, "kernel": "rbf"},
        {"n_components": 5, "kernel": "rbf", "gamma": 2, "eigen_solver": "arpack"},
        {"n_components": 4, "kernel": "poly", "degree": 2, "coef0": 0.5},
        {"n_components": 3, "kernel": "cosine"},
        {"n_components": 3, "kernel": "sigmoid"},
        {"n_components": 3, "kernel": cauchy, "kernel_params": {"scale": 2}},
    ],
)
def test_kernel_pca_equals_scikit_learn(params):
    ours, theirs = kd.KernelPCA(**params), decomposition.KernelPCA(**params)
    assert_allclose(ours.fit_transform(POINTS[:40]), theirs.fit_transform(POINTS[:40]), atol=1e-8)
    assert_allclose(ours.transform(POINTS[40:]), theirs.transform(POINTS[40:]), atol=1e-8)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_)
    assert_allclose(ours.eigenvectors_, theirs.eigenvectors_, atol=1e-8)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_kernel_pca_has_the_parameters_and_defaults_of_scikit_learn():
    assert decomposition.KernelPCA().get_params().items() <= kd.KernelPCA().get_params().items()


def test_missing_components_are_columns_of_zeros():
    X = [[1, 1], [1, 1], [4, 5], [4, 5]]
    pca = kd.KernelPCA(3).fit(X)
    assert_allclose(pca.eigenvalues_, [25, 0, 0])
    assert_allclose(pca.transform([[7, 9]]), [[-7.5, 0, 0]])
    assert_allclose(pca.inverse_transform(pca.transform(X)), X)
    assert kd.KernelPCA(9).fit_transform(X).shape == (4, 4)
    assert kd.KernelPCA(3, remove_zero_eig=True).fit_transform(X).shape == (4, 1)
    assert kd.KernelPCA().fit_transform(X).shape == (4, 1)


def test_each_level_is_kernel_pca_under_its_wavelet_kernel():
    mkpca = kd.MultiResolutionKernelPCA(6, wavelet="haar", levels=range(0, 4))
    scores = mkpca.fit_transform(POINTS[:, :2])
    assert scores.shape == (60, 24)
    assert mkpca.get_feature_names_out()[6] == "multiresolutionkernelpca_level1_0"
    for level in mkpca.levels_:
        kernel = {"wavelet": "haar", "level": level}
        single = kd.KernelPCA(6, kernel="wavelet", kernel_params=kernel).fit(POINTS[:, :2])
        own = mkpca.component_levels_ == level
        assert_allclose(mkpca.eigenvalues_[own], single.eigenvalues_)
        assert_allclose(np.square(scores[:, own]).sum(axis=0), single.eigenvalues_)
    # The coarsest cells are the quadrants, which have three components.
    assert_array_equal(scores[:, 21:], 0)


def test_ksvd_codes_as_omp_does(digits):
    train, test, *_ = digits
    ksvd = kd.KSVD(30, n_nonzero_coefs=4, random_state=0).fit(train)
    codes = ksvd.transform(test)
    assert ksvd.error_[-1] < 0.8 * ksvd.error_[0]
    assert_allclose(np.linalg.norm(ksvd.components_, axis=1), 1)
    assert_allclose(codes, kd.omp(test, ksvd.components_, 4).toarray(), atol=1e-9)
    assert_array_equal(ksvd.encode(test).toarray(), codes)
    assert_allclose(ksvd.inverse_transform(ksvd.encode(test)), codes @ ksvd.components_, atol=1e-12)
    errors = np.square(test - codes @ ksvd.components_).sum(axis=1)
    assert_allclose(ksvd.reconstruction_errors(test), errors)


def test_atoms_past_the_number_of_samples_are_zero():
    ksvd = kd.KSVD(5, n_nonzero_coefs=3).fit(POINTS[:3])
    assert_array_equal(ksvd.components_[3:], np.zeros((2, 3)))
    assert_allclose(ksvd.transform(POINTS) @ ksvd.components_, POINTS)


def test_kernel_ksvd_takes_a_kernel_matrix_and_its_diagonal():
    train, test = POINTS[:40], POINTS[40:]
    direct = kd.KernelKSVD(8, kernel="poly", random_state=0).fit(train)
    given = kd.KernelKSVD(8, kernel="precomputed", random_state=0)
    given.fit(kd.kernel_matrix(train, kernel="poly"))
    cross = kd.kernel_matrix(test, train, "poly")
    assert direct.preimages().shape == (8, 3)
    assert_allclose(given.transform(cross), direct.transform(test), atol=1e-8)
    with pytest.raises(ValueError, match=r"k\(x, x\)"):
        given.reconstruction_errors(cross)
    whole = np.c_[cross, kd.kernel_matrix(test, kernel="poly").diagonal()]
    assert_allclose(given.reconstruction_errors(whole), direct.reconstruction_errors(test))


@pytest.mark.parametrize(
    "classifier",
    [
        kd.KernelDictionaryClassifier(),
        kd.KernelDictionaryClassifier(image_shape=(8, 8)),
        kd.KernelDictionaryClassifier(n_landmarks=150, preprocessing=[]),
        kd.NLDDClassifier(20),
        kd.NLDDClassifier(20, kernel="cosine", rule="ridge"),
        kd.KSVDClassifier(20, kernel="poly", degree=4, coef0=0, rule="per-class"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_classifiers_read_digits(classifier, dtype, digits):
    train, test, labels, truth = digits
    classifier.set_params(random_state=0).fit(train.astype(dtype), labels)
    assert classifier.score(test, truth) > 0.9
    assert classifier.decision_function(test).dtype == dtype
    assert (classifier.n_landmarks_ is None) == (classifier.n_landmarks == "auto")
    assert hasattr(classifier, "predict_proba") == (
        classifier.rule == "ridge" or hasattr(classifier, "choices_")
    )


def test_settings_that_are_given_are_kept(iris):
    given = {"gamma": 0.25, "ridge": 0.5, "preprocessing": ["standardise"]}
    classifier = kd.KernelDictionaryClassifier(**given).fit(*iris)
    assert classifier.gamma_ == 0.25
    assert {"ridge": 0.5, "steps": ["standardise"]}.items() <= classifier.choices_.items()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (kd.KSVD(0), "at least 1"),
        (kd.KSVD(2.5), "n_components"),
        (kd.KSVD(None), "n_components"),
        (kd.KSVD(random_state=-1), "random_state"),
        (kd.KSVD(random_state="seven"), "seven"),
        (kd.KernelKSVD(kernel="sigmoid"), "laplacian"),
        (kd.KernelKSVD(gamma=float("nan")), "gamma"),
        (kd.KernelPCA(kernel="precomputed"), "square"),
        (kd.KernelPCA(kernel="rbf", max_memory=100), "n_landmarks"),
        (kd.KernelPCA(n_landmarks="all"), "n_landmarks"),
        (kd.MultiResolutionKernelPCA(levels=(-2, 1)), "consecutive"),
        (kd.NLDDClassifier(rule="joint", ridge=1), "ridge"),
        (kd.NLDDClassifier(rule="per-class", eta=0.1), "eta"),
        (kd.KernelDictionaryClassifier(image_shape=(2, 2)), "pixels"),
    ],
)
def test_bad_parameters_are_value_errors(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(POINTS, np.arange(60) % 2)


@pytest.mark.parametrize("odd", [None, pd.NA, 1])
def test_missing_or_mixed_labels_are_value_errors(odd):
    with pytest.raises(ValueError, match="missing labels"):
        kd.NLDDClassifier().fit(POINTS, np.array(["a", "b", odd] * 20, dtype=object))


def test_nullable_integer_labels_stay_integers():
    classifier = kd.NLDDClassifier().fit(POINTS, pd.Series([3, 5] * 30, dtype="Int64"))
    assert_array_equal(classifier.classes_, np.array([3, 5]), strict=True)


def test_a_failed_fit_leaves_no_model():
    pca = kd.KernelPCA().fit(POINTS)
    with pytest.raises(ValueError, match="NaN"):
        pca.fit([[1, np.nan]])
    with pytest.raises(NotFittedError):
        pca.transform(POINTS)


def test_huge_sparse_input_is_refused():
    with pytest.raises(ValueError, match="too large"):
        kd.KernelPCA().fit(sparse.csr_array((100_000, 100_000)))

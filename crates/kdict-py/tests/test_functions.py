"""Pursuit and kernel matrices, against scikit-learn and plain formulas."""

import numpy as np
import pytest
from kernel_dict import kernel_matrix, omp, somp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import orthogonal_mp
from sklearn.metrics import pairwise_kernels
from sklearn.preprocessing import normalize

rng = np.random.default_rng(0)
ATOMS = normalize(rng.normal(size=(50, 20)))
SIGNALS = rng.normal(size=(30, 20))


def fit_jointly(signals, count, selection):
    """SOMP by least squares at every step."""

    def solve(chosen):
        weights = np.linalg.lstsq(ATOMS[chosen].T, signals.T, rcond=None)[0].T
        return weights, signals - weights @ ATOMS[chosen]

    def gain(atom):
        if selection == "correlation":
            return np.abs(residual @ ATOMS[atom]).sum()
        return -np.square(solve([*chosen, atom])[1]).sum()

    chosen, residual = [], signals
    for _ in range(count):
        chosen.append(max((atom for atom in range(len(ATOMS)) if atom not in chosen), key=gain))
        weights, residual = solve(chosen)
    codes = np.zeros((len(signals), len(ATOMS)))
    codes[:, chosen] = weights
    return codes


@pytest.mark.parametrize(
    "params", [{}, {"n_nonzero_coefs": 7}, {"tol": 4.0}, {"tol": 4.0, "n_nonzero_coefs": 1}]
)
def test_omp_equals_scikit_learn(params):
    codes = omp(SIGNALS, ATOMS, **params)
    assert codes.has_canonical_format
    assert codes.indices.dtype == np.int32
    assert_allclose(codes.toarray(), orthogonal_mp(ATOMS.T, SIGNALS.T, **params).T, atol=1e-10)


def test_omp_by_residual():
    expected = np.vstack([fit_jointly(signal[None], 4, "residual") for signal in SIGNALS[:5]])
    assert_allclose(omp(SIGNALS[:5], ATOMS, 4, selection="residual").toarray(), expected)


def test_omp_takes_lists_and_gives_empty_codes():
    codes = omp([[3, 4], [0, 0]], [[10, 0], [0.6, 0.8]], 1)
    assert_allclose(codes.toarray(), [[0, 5], [0, 0]])
    assert codes.nnz == 1


@pytest.mark.parametrize("selection", ["correlation", "residual"])
def test_somp_shares_atoms_within_each_group(selection):
    expected = [fit_jointly(group, 4, selection) for group in np.split(SIGNALS, [1, 10])]
    codes = somp(SIGNALS, ATOMS, 4, selection=selection, groups=[1, 9, 20])
    assert_allclose(codes.toarray(), np.vstack(expected))
    assert_allclose(somp(SIGNALS[10:], ATOMS, 4, selection=selection).toarray(), expected[2])


def test_the_tolerance_of_somp_is_the_summed_square():
    codes = somp(SIGNALS, ATOMS, tol=200)
    fewer = somp(SIGNALS, ATOMS, codes.nnz // len(SIGNALS) - 1)
    errors = [np.square(SIGNALS - each @ ATOMS).sum() for each in (codes, fewer)]
    assert errors[0] <= 200 < errors[1]


@pytest.mark.parametrize("kernel", ["linear", "cosine", "poly", "rbf", "laplacian", "chi2"])
@pytest.mark.parametrize("params", [{}, {"gamma": 0.3, "degree": 2, "coef0": 0.5}])
def test_kernels_equal_scikit_learn(kernel, params):
    X = np.abs(SIGNALS)
    for Y in (None, np.abs(ATOMS)):
        expected = pairwise_kernels(X, Y, kernel, filter_params=True, **params)
        assert_allclose(kernel_matrix(X, Y, kernel, **params), expected, rtol=1e-11)


def test_wavelet_kernels_have_their_known_values():
    db2 = kernel_matrix([[0]], [[0], [1]], "wavelet", wavelet="db2", level=0, normalised=False)
    assert_allclose(db2, [[2, -0.5]])
    morlet = kernel_matrix([[0]], [[1]], "morlet", width=2)
    assert_allclose(morlet, [[np.cos(1.75 / 2) * np.exp(-1 / 8)]])


def test_an_open_level_comes_from_the_second_argument():
    whole = kernel_matrix(SIGNALS, kernel="wavelet")
    assert_allclose(kernel_matrix(SIGNALS[:1], SIGNALS, "wavelet"), whole[:1], atol=1e-12)


@pytest.mark.parametrize("function", [omp, somp, kernel_matrix])
def test_precision_and_memory_order(function):
    assert function(SIGNALS.astype("f4"), ATOMS.astype("f4")).dtype == np.float32
    assert function(SIGNALS.astype("f4"), ATOMS).dtype == np.float64
    strided = np.repeat(ATOMS, 2, axis=1)[:, ::2]
    unaligned = np.frombuffer(b"\0" + SIGNALS.tobytes(), offset=1).reshape(SIGNALS.shape)
    for X in (np.asfortranarray(SIGNALS), SIGNALS.astype(">f8"), unaligned):
        assert_array_equal(abs(function(X, strided) - function(SIGNALS, ATOMS)).max(), 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: omp([[1, 2, np.nan]], np.eye(3)), "NaN at row 0, column 2"),
        (lambda: omp(SIGNALS, ATOMS.T), "expected 50"),
        (lambda: omp(SIGNALS[0], ATOMS), "2D"),
        (lambda: omp(SIGNALS[:0], ATOMS), "0 sample"),
        (lambda: omp(SIGNALS, ATOMS, 0), "at least 1"),
        (lambda: omp(SIGNALS, ATOMS, -1), "n_nonzero_coefs"),
        (lambda: omp(SIGNALS, ATOMS, tol=-1), "tol"),
        (lambda: omp(SIGNALS, ATOMS, selection="best"), "correlation"),
        (lambda: omp(SIGNALS, ATOMS, n_jobs=0), "n_jobs"),
        (lambda: somp(SIGNALS, ATOMS, groups=[10, 10]), "sizes of the groups"),
        (lambda: kernel_matrix(SIGNALS, kernel="chi2"), "non-negative"),
        (lambda: kernel_matrix(SIGNALS, kernel="precomputed"), "kernel"),
        (lambda: kernel_matrix(SIGNALS, kernel="poly", degree=1.5), "degree"),
        (lambda: kernel_matrix(np.zeros((10**7, 1))), "batches"),
        (lambda: kernel_matrix(SIGNALS, gamma=0), "gamma"),
        (lambda: kernel_matrix(SIGNALS, sigma=1), "sigma"),
        (lambda: kernel_matrix(SIGNALS, kernel="wavelet", wavelet="db99"), "wavelet"),
    ],
)
def test_bad_input_is_a_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()

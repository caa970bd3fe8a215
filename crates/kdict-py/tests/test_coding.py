"""The lasso, masks, given atoms, online learning and restoration."""

import pickle

import kernel_dict as kd
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import sparse_encode


@pytest.fixture
def coded():
    random = np.random.default_rng(0)
    atoms = random.normal(size=(20, 12))
    return random.normal(size=(64, 12)), atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


@pytest.mark.parametrize("positive", [False, True])
def test_the_lasso_has_scikit_learns_scale(coded, positive):
    theirs = sparse_encode(
        *coded, algorithm="lasso_cd", alpha=0.3, positive=positive, max_iter=10**5
    )
    assert_allclose(kd.lasso(*coded, 0.3, positive).toarray(), theirs, atol=1e-4)


def test_a_mask_is_coding_on_the_known_columns(coded):
    X, atoms = coded
    known = np.arange(12) % 3 > 0
    hidden = np.ma.array(np.where(known, X, 900), mask=np.tile(~known, (64, 1)))
    for code in (
        lambda *it, **more: kd.omp(*it, 3, **more),
        lambda *it, **more: kd.lasso(*it, 0.2, **more),
    ):
        expected = code(X[:, known], atoms[:, known]).toarray()
        assert_allclose(
            code(np.where(known, X, np.nan), atoms, mask=known).toarray(), expected, atol=1e-8
        )
        assert_allclose(code(hidden, atoms).toarray(), expected, atol=1e-8)
    model = kd.KSVD.from_atoms(atoms, alpha=0.2)
    assert_allclose(model.transform(hidden), expected, atol=1e-8)
    assert kd.omp(X, atoms, 3, mask=np.zeros(12, bool)).nnz == 0
    with pytest.raises(ValueError, match="mask has shape"):
        kd.omp(X, atoms, mask=known[:5])
    with pytest.raises(ValueError, match="NaN"):
        kd.lasso(hidden.filled(np.nan), atoms, 0.2)


def test_assigning_or_changing_the_atoms_takes_effect(coded, tmp_path):
    X, atoms = coded
    model = kd.KSVD(7, n_nonzero_coefs=2).fit(X)
    model.components_ = atoms
    assert_allclose(model.transform(X), kd.omp(X, atoms, 2).toarray())
    model.components_[3] = atoms[3] = X[0]
    model.save(tmp_path / "m.kdict")
    assert_allclose(kd.load(tmp_path / "m.kdict").transform(X), kd.omp(X, atoms, 2).toarray())
    with pytest.raises(ValueError, match="features"):
        model.components_ = atoms[:, :5]


def test_learning_from_a_start_under_bounds_and_to_an_error(coded):
    X = np.abs(coded[0])
    start = kd.overcomplete_dct((3, 4), 16)
    model = kd.KSVD(dict_init=start, tol=0.5).fit(X)
    assert model.components_.shape == (16, 12)
    assert model.reconstruction_errors(X).max() <= 0.5
    model = kd.KSVD(8, alpha=0.1, positive_code=True, positive_dict=True).fit(X)
    assert model.components_.min() >= 0
    assert model.transform(X).min() >= 0
    assert kd.KernelKSVD(8, alpha=0.05, positive_code=True).fit_transform(X).min() >= 0


def test_an_online_fit_resumes_from_a_file_in_python_and_in_the_shell(coded, kdict, tmp_path):
    X, atoms = coded
    model = kd.MiniBatchDictionaryLearning(
        alpha=0.2, batch_size=16, dict_init=atoms, random_state=0
    )
    model.partial_fit(X).save(tmp_path / "m.kdict")
    resumed, copied = kd.load(tmp_path / "m.kdict"), pickle.loads(pickle.dumps(model))
    before = model.components_.copy()
    for other in (resumed, copied):
        other.partial_fit(X[::-1])
    assert_array_equal(model.partial_fit(X[::-1]).components_, resumed.components_)
    assert_array_equal(model.components_, copied.components_)
    assert not np.allclose(before, model.components_)

    np.save(tmp_path / "x.npy", X)
    kdict("learn x.npy --resume m.kdict -o more.kdict")
    kdict("learn x.npy --online --alpha 0.2 --atoms 9 -o own.kdict")
    for name in ("more.kdict", "own.kdict"):
        loaded = kd.load(tmp_path / name)
        assert isinstance(loaded, kd.MiniBatchDictionaryLearning)
        assert loaded.alpha == 0.2
        loaded.partial_fit(X)


@pytest.mark.parametrize(
    ("centre", "unit", "dtype"), [(128, 100, np.uint8), (0, 1, np.float32), (1e9, 1e-2, float)]
)
def test_an_image_is_restored_in_its_own_units(centre, unit, dtype):
    random = np.random.default_rng(0)
    y, x = np.mgrid[:48, :40]
    clean = centre + unit * (np.sin(x / 7) / 2 + (x + y > 40) / 2)[..., None] * [1, 0.8, 0.5]
    noisy = (clean + 0.08 * unit * random.normal(size=clean.shape)).astype(dtype)
    for sigma in (None, 0.08 * unit):
        assert (kd.denoise(noisy, sigma) - clean).std() < 0.025 * unit

    missing, grey = random.random(x.shape) < 0.4, clean[..., 0].astype(dtype)
    filled = kd.inpaint(np.where(missing, 0, grey).astype(dtype), missing)
    assert_array_equal(filled[~missing], grey[~missing])
    assert (filled - clean[..., 0]).std() < 0.025 * unit
    assert_array_equal(kd.inpaint(np.ma.array(grey, mask=missing)), filled)


def test_odd_images_get_an_answer_or_a_clear_error():
    assert_array_equal(kd.denoise(np.full((20, 20), 7.0)), np.full((20, 20), 7.0))
    assert_allclose(kd.inpaint([[1, np.nan], [1, 1]]), np.ones((2, 2)))
    for call, cause in [
        (lambda: kd.denoise(np.ones((4, 4))), "16x16"),
        (lambda: kd.denoise(np.ones(400)), "shape"),
        (lambda: kd.denoise(np.full((20, 20), np.nan)), "NaN"),
        (lambda: kd.inpaint(np.ones((9, 9)), np.ones((9, 9))), "known"),
        (lambda: kd.inpaint(np.ones((9, 9)), np.ones((9, 8))), "shape"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()

"""Trained atoms, stacks of images, levels and the detector."""

import kernel_dict as kd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def test_trained_atoms_name_themselves(digits):
    train, test, labels, truth = digits
    model = kd.KernelDictionaryClassifier(3, random_state=0).fit(train, labels)
    shares = model.atom_shares(test)
    assert model.score(test, truth) > 0.9
    assert model.atoms_.shape == (30, 64)
    assert_allclose(shares.sum(axis=1), 1)
    assert np.mean(shares.argmax(axis=1) // 3 == model.predict(test)) > 0.9


def test_a_stack_of_images_is_its_rows_with_their_shape(digits, tmp_path, kdict):
    train, test, labels, _ = digits
    flat = kd.KernelDictionaryClassifier(image_shape=(8, 8), random_state=0).fit(train, labels)
    stacked = kd.KernelDictionaryClassifier(random_state=0).fit(train.reshape(-1, 8, 8), labels)
    assert_array_equal(stacked.predict_proba(test.reshape(-1, 8, 8)), flat.predict_proba(test))
    assert stacked.image_shape is None

    def coloured(rows):
        return rows.reshape(-1, 8, 8, 1) * [1, 0.5, 0.2]

    stacked.fit(list(coloured(train)), labels).save(tmp_path / "m.kdict")
    found = kd.load(tmp_path / "m.kdict").predict(coloured(test))
    assert np.mean(found == flat.predict(test)) > 0.95
    with pytest.raises(ValueError, match="images of shape"):
        stacked.predict(coloured(test).reshape(-1, 4, 16, 3))
    with pytest.raises(ValueError, match="last axis"):
        stacked.fit(coloured(train).transpose(0, 3, 1, 2), labels)


def test_the_averaged_grid_has_no_origin():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = kd.MultiResolutionKernelPCA(3, levels=range(2), grid="averaged")
    assert_allclose(model.fit_transform(X + 0.37), model.fit_transform(X), atol=1e-7)
    with pytest.warns(UserWarning, match="too fine"):
        kd.MultiResolutionKernelPCA(3, levels=[-9]).fit(X)


def test_the_detector_keeps_its_rate_and_blames_a_broken_relation(tmp_path):
    random = np.random.default_rng(0)

    def table(count):
        frame = pd.DataFrame(random.normal(size=(count, 5)), columns=list("abcde"))
        frame["b"] = 1000 * (frame.a + 0.05 * frame.b)
        return frame.assign(site=random.choice(["north", "south", None], count))

    kd.KernelAnomalyDetector(random_state=0).fit(pd.concat([table(1000)] * 2)).save(tmp_path / "m")
    model = kd.load(tmp_path / "m")
    assert np.mean(model.predict(table(5000)) < 0) < 0.02
    broken = table(100).assign(a=0.7, b=-700.0)
    assert np.mean(model.predict(broken) < 0) > 0.95
    assert set(model.feature_names_in_[model.blame(broken).argmax(axis=1)]) <= {"a", "b"}

"""Frames as they are, regression, and weights."""

import kernel_dict as kd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:Column .* is left out")


@pytest.fixture(scope="module")
def people():
    """The label needs the text, the flag, the date and the gaps. The id gives it away."""
    random, count = np.random.default_rng(0), 400
    frame = pd.DataFrame(
        {
            "name": [f"person {at}" for at in range(count)],
            "town": random.choice(["Oslo", "Rome", "Lima"], count),
            "member": random.random(count) < 0.5,
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 900, count), "D"),
            "age": np.where(random.random(count) < 0.2, np.nan, random.uniform(18, 80, count)),
            "noise": random.normal(size=count),
        }
    )
    score = 1.0 * (frame.town == "Rome") + frame.member + frame.age.isna()
    score += frame.joined > "2021-03-01"
    order = np.argsort(score.to_numpy(), kind="stable")
    frame = frame.iloc[order].assign(id=np.arange(count))
    return frame, score.iloc[order].to_numpy()


@pytest.fixture(scope="module")
def model(people):
    return kd.KernelDictionaryClassifier(random_state=0).fit(people[0], people[1] > 1.5)


def test_names_and_row_numbers_are_left_out_unless_included(people):
    frame, score = people
    with pytest.warns(UserWarning, match="'(name|id)' is left out") as notes:
        fitted = kd.KernelDictionaryClassifier(quick=True).fit(frame, score > 1.5)
    assert len(notes) == 2
    assert list(fitted.feature_names_in_) == list(frame)
    assert fitted.feature_importances_[[0, -1]].tolist() == [0, 0]
    fitted.set_params(include_features=["id"]).fit(frame, score > 1.5)
    assert fitted.feature_importances_[-1] > 0.1


def test_importance_finds_the_columns_that_matter(model):
    importance = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert model.choices_["validation"]["accuracy"] > 0.97
    assert sum(importance.values()) == pytest.approx(1)
    assert (
        min(importance[it] for it in ("town", "member", "joined", "age")) > 5 * importance["noise"]
    )


def test_other_spellings_of_a_frame_give_the_same_answers(model, people):
    frame = people[0].iloc[::7]
    expected = model.predict_proba(frame)
    as_text = frame.astype(str).fillna("n/a").assign(town=frame.town.str.upper() + " ")
    in_polars = pl.DataFrame(
        {
            name: frame[name].to_numpy().tolist()
            if name in ("name", "town")
            else frame[name].to_numpy()
            for name in frame
        }
    )
    for other in as_text, frame.convert_dtypes(), frame.astype({"town": "category"}), in_polars:
        assert_allclose(model.predict_proba(other), expected, atol=1e-9)
    refitted = kd.KernelDictionaryClassifier(random_state=0).fit(
        people[0].astype(str), people[1] > 1.5
    )
    assert_allclose(refitted.predict_proba(frame), expected, atol=1e-9)


def test_an_unseen_category_is_counted_and_a_stray_cell_is_named(model, people):
    frame = people[0].iloc[:50]
    with pytest.warns(UserWarning, match="'town' has 50 cells"):
        assert np.isfinite(model.predict_proba(frame.assign(town="Kyiv"))).all()
    stray = frame.astype({"noise": object})
    stray.iloc[17, 5] = "12x"
    for use in model.predict, lambda X: kd.NLDDClassifier().fit(X, np.arange(50) % 2):
        with pytest.raises(ValueError, match=r"row 17, column 'noise'.*12x"):
            use(stray)


def test_numeric_codes_can_be_declared_categories():
    codes = np.random.default_rng(0).integers(0, 30, (300, 1)) * 1000.0
    fitted = kd.KernelDictionaryClassifier(categorical_features=[0]).fit(
        codes, codes[:, 0] % 2000 == 0
    )
    assert_array_equal(fitted.predict([[4000], [5000]]), [True, False])
    with pytest.warns(UserWarning, match="unseen in training"):
        fitted.predict([[4001]])
    with pytest.raises(ValueError, match="not columns"):
        fitted.set_params(categorical_features=["zip"]).fit(codes, codes[:, 0] > 0)


@pytest.mark.parametrize(
    "kind", [kd.NLDDClassifier, kd.KSVDClassifier, kd.KernelKSVD, kd.MultiResolutionKernelPCA]
)
def test_the_other_models_take_frames_too(kind, people, tmp_path):
    frame, labels = people[0][["town", "member", "name"]], people[0].town == "Rome"
    fitted = kind(6, random_state=0).fit(frame, labels)
    fitted.save(tmp_path / "model.kdict")
    for own in fitted, kd.load(tmp_path / "model.kdict"):
        if hasattr(own, "predict"):
            assert own.score(frame, labels) == 1
        else:
            assert len(np.unique(own.transform(frame).round(6), axis=0)) == 6


def test_a_regressor_gives_values_and_intervals_after_loading_too(people, tmp_path):
    frame, score = people
    values = score + np.random.default_rng(1).normal(size=len(score)) / 10
    kd.KernelDictionaryRegressor(random_state=0).fit(frame[::2], values[::2]).save(
        tmp_path / "model.kdict"
    )
    fitted = kd.load(tmp_path / "model.kdict")
    assert fitted.score(frame[1::2], values[1::2]) == pytest.approx(
        fitted.choices_["validation"]["r2"], abs=0.03
    )
    lower, upper = fitted.predict_interval(frame[1::2], 0.8).T
    assert np.mean((lower <= values[1::2]) & (values[1::2] <= upper)) == pytest.approx(0.8, abs=0.1)


def test_class_weights_are_kept_with_the_model(iris, tmp_path):
    weights = {"virginica": 1e6}
    kd.KernelDictionaryClassifier(class_weight=weights).fit(*iris).save(tmp_path / "model.kdict")
    fitted = kd.load(tmp_path / "model.kdict")
    assert fitted.class_weight == weights
    assert set(fitted.predict(iris[0])) == {"virginica"}
    with pytest.raises(ValueError, match="Virginica"):
        fitted.set_params(class_weight={"Virginica": 2}).fit(*iris)


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "category"])
def test_nullable_labels_fit_and_bytes_are_refused(iris, dtype):
    labels = (iris[1] == "setosa").astype(dtype)
    assert_array_equal(
        kd.NLDDClassifier(30).fit(iris[0], labels).predict(iris[0]), labels.to_numpy(bool)
    )
    with pytest.raises(ValueError, match="bytes"):
        kd.NLDDClassifier().fit(iris[0], iris[1].to_numpy().astype("S"))

"""The estimators behave as scikit-learn's do."""

import kernel_dict as kd
import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks as checks

CLASSIFIERS = [kd.KernelDictionaryClassifier(), kd.NLDDClassifier(), kd.KSVDClassifier()]
TRANSFORMERS = [
    kd.KSVD(),
    kd.KernelKSVD(),
    kd.KernelPCA(),
    kd.MultiResolutionKernelPCA(),
    kd.MiniBatchDictionaryLearning(8, transform_n_nonzero_coefs=3),
]
OTHERS = [kd.KernelDictionaryRegressor(), kd.KernelAnomalyDetector()]
VARIANTS = [
    kd.KernelDictionaryClassifier(quick=True),
    kd.NLDDClassifier(rule="ridge"),
    kd.KernelDictionaryClassifier(kernel="precomputed"),
    kd.KernelPCA(3, kernel="rbf"),
    kd.KernelPCA(3, kernel="sigmoid"),
    kd.KernelPCA(kernel="precomputed"),
]


def expected_failures(estimator):
    if not (isinstance(estimator, kd.KernelDictionaryClassifier) and estimator.kernel):
        return {}
    return {
        "check_positive_only_tag_during_fit": "its shifted kernel matrix is indefinite",
        "check_classifiers_one_label_sample_weights": "its kernel matrix is not symmetric",
        "check_decision_proba_consistency": "it passes samples in place of their kernel matrix",
    }


@checks.parametrize_with_checks(
    CLASSIFIERS + TRANSFORMERS + OTHERS + VARIANTS, expected_failed_checks=expected_failures
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CLASSIFIERS + TRANSFORMERS + OTHERS, ids=repr)
def test_column_names_are_checked(estimator):
    checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
    ],
)
def test_output_is_named(estimator, check):
    check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", CLASSIFIERS + TRANSFORMERS, ids=repr)
def test_grid_search_over_a_pipeline(estimator, iris):
    last = [RidgeClassifier()] if estimator in TRANSFORMERS else []
    pipeline = make_pipeline(StandardScaler(), estimator, *last)
    name = pipeline.steps[1][0]
    grid = {f"{name}__n_components": np.array([4, 16]), f"{name}__random_state": [0]}
    assert GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(*iris).best_score_ > 0.75


@pytest.mark.parametrize("classifier", [kd.NLDDClassifier, kd.KSVDClassifier])
def test_a_precomputed_kernel_is_split_and_gives_the_same_scores(classifier, digits):
    X, _, y, _ = digits
    direct = cross_val_score(classifier(10, gamma=0.1, random_state=0), X, y, cv=2)
    given = classifier(10, kernel="precomputed", random_state=0)
    assert cross_val_score(given, kd.kernel_matrix(X, gamma=0.1), y, cv=2) == pytest.approx(direct)


def test_a_varying_diagonal_points_to_the_ridge_rule(digits):
    X, _, y, _ = digits
    with pytest.raises(ValueError, match='rule="ridge"'):
        cross_val_score(kd.NLDDClassifier(kernel="precomputed"), X @ X.T, y, error_score="raise")
    assert (
        cross_val_score(
            kd.NLDDClassifier(10, kernel="precomputed", rule="ridge"), X @ X.T, y, cv=2
        ).mean()
        > 0.8
    )


def test_a_dictionary_is_searched_by_its_own_score(digits):
    search = GridSearchCV(kd.KSVD(20, random_state=0), {"n_nonzero_coefs": [1, 5]}, cv=2)
    assert search.fit(digits[0]).best_params_ == {"n_nonzero_coefs": 5}

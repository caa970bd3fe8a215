"""Online dictionary learning."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import Seed
from ._boundary import Array, Params, threads
from ._dictionaries import LinearDictionary, coder_params
from ._model import Facts, Fitted

# A fit of a small X goes through it again, until it has seen this many mini-batches.
FEWEST_BATCHES = 200


class MiniBatchDictionaryLearning(LinearDictionary):
    """Online dictionary learning under the lasso (Mairal, Bach, Ponce and Sapiro).

    It stands in for scikit-learn's estimator of that name. A saved model can go on learning.

    Parameters
    ----------
    n_components, alpha, batch_size, dict_init, positive_code, positive_dict, random_state
        As in scikit-learn.
    transform_algorithm, transform_n_nonzero_coefs, transform_alpha
        Likewise, for "omp", "lasso_lars" and "lasso_cd". The last two are one exact solver here.
    max_iter : int
        The most passes over X. `fit` stops after one, or after 200 mini-batches if that is more.
    n_batches : int, optional
        Take exactly this many mini-batches instead.
    fit_algorithm, shuffle, tol, max_no_improvement, verbose
        Accepted, with no effect.
    max_memory, n_jobs
        As in `KernelDictionaryClassifier`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    n_iter_ : int
        The passes that `fit` began.
    """

    _own = (
        "max_iter",
        "transform_algorithm",
        "transform_n_nonzero_coefs",
        "transform_alpha",
        "fit_algorithm",
        "shuffle",
        "tol",
        "max_no_improvement",
        "verbose",
    )
    max_iter: int
    batch_size: int
    n_batches: int | None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float = 1,
        max_iter: int = 1000,
        n_batches: int | None = None,
        batch_size: int = 256,
        dict_init: ArrayLike | None = None,
        positive_code: bool = False,
        positive_dict: bool = False,
        transform_algorithm: Literal["omp", "lasso_lars", "lasso_cd"] = "omp",
        transform_n_nonzero_coefs: int | None = None,
        transform_alpha: float | None = None,
        fit_algorithm: Literal["lars", "cd"] = "lars",
        shuffle: bool = True,
        tol: float = 1e-3,
        max_no_improvement: int | None = 10,
        verbose: bool | int = False,
        max_memory: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learns atoms from the rows of X, taken in random order."""
        table = self._read_training(X)
        per_pass = -(-len(table.samples) // max(self.batch_size, 1))
        usual = min(self.max_iter * per_pass, max(per_pass, FEWEST_BATCHES))
        batches = usual if self.n_batches is None else self.n_batches
        self._fit(table, n_batches=batches)
        self.n_iter_ = -(-batches // per_pass)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Goes on learning from the rows of X, with one pass."""
        is_fitted = self.__sklearn_is_fitted__()
        if is_fitted and self._fitted().facts["online"] is not None:
            self._adopt(Fitted(self._model.native.partial_fit(self._read(X), threads(self.n_jobs))))
            return self
        self._given = self._stored if is_fitted else None
        try:
            self._fit(self._read_training(X), max_iter=1, n_batches=None)
        finally:
            del self._given
        return self

    def _native_params(self) -> Params:
        params = super()._native_params()
        asked = params["n_components"]
        return params | {"n_components": self.n_features_in_ if asked is None else asked}

    def _settings(self, params: Params, classes: Array | None) -> Params:
        name, count, alpha = (
            params[f"transform_{it}"] for it in ("algorithm", "n_nonzero_coefs", "alpha")
        )
        if name == "omp":
            # As in scikit-learn, `transform_alpha` here bounds the squared residual.
            usual = max(self.n_features_in_ // 10, 1)
            limit = {"max_atoms": usual if count is None else count}
            limit = limit if alpha is None else {"tolerance": float(np.sqrt(alpha))}
            coder = {
                "non-negative-omp" if params["positive_code"] else "omp": limit
                | {"selection": "correlation"}
            }
        elif name in ("lasso_lars", "lasso_cd"):
            weight = params["alpha"] if alpha is None else alpha
            coder = {
                "lasso": {"alpha": weight, "ridge": 0, "non_negative": params["positive_code"]}
            }
        else:
            raise ValueError(
                f'transform_algorithm is {name!r}, not "omp", "lasso_lars" or "lasso_cd"'
            )
        return super()._settings(params, classes) | {"online": True, "transform": coder}

    def _params_of(self, facts: Facts) -> Params:
        trained, batch_size, positive_dict = facts["online"] or (facts["coder"] or {}, 256, False)
        coded = coder_params(facts["coder"] or {})
        return coder_params(trained) | {
            "n_components": facts["outputs"],
            "batch_size": batch_size,
            "positive_dict": positive_dict,
            "transform_algorithm": "lasso_lars" if "alpha" in coded else "omp",
            "transform_n_nonzero_coefs": coded.get("n_nonzero_coefs"),
            "transform_alpha": coded.get("alpha", coded.get("tol")),
        }

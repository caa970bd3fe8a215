"""Kernel dictionary learning and kernel PCA, as scikit-learn estimators."""

from ._anomalies import KernelAnomalyDetector
from ._base import load
from ._classifiers import KSVDClassifier, NLDDClassifier
from ._default import KernelDictionaryClassifier, KernelDictionaryRegressor
from ._dictionaries import KSVD, KernelKSVD
from ._functions import kernel_matrix, lasso, omp, overcomplete_dct, somp
from ._images import denoise, inpaint
from ._native import VERSION
from ._online import MiniBatchDictionaryLearning
from ._pca import KernelPCA, MultiResolutionKernelPCA

__version__ = VERSION

__all__ = [
    "KSVD",
    "KSVDClassifier",
    "KernelAnomalyDetector",
    "KernelDictionaryClassifier",
    "KernelDictionaryRegressor",
    "KernelKSVD",
    "KernelPCA",
    "MiniBatchDictionaryLearning",
    "MultiResolutionKernelPCA",
    "NLDDClassifier",
    "denoise",
    "inpaint",
    "kernel_matrix",
    "lasso",
    "load",
    "omp",
    "overcomplete_dct",
    "somp",
]

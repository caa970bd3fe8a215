"""Kernel dictionary learning and kernel PCA, as scikit-learn estimators."""

from ._base import load
from ._classifiers import KSVDClassifier, NLDDClassifier
from ._default import KernelDictionaryClassifier, KernelDictionaryRegressor
from ._dictionaries import KSVD, KernelKSVD
from ._functions import kernel_matrix, omp, somp
from ._native import VERSION
from ._pca import KernelPCA, MultiResolutionKernelPCA

__version__ = VERSION

__all__ = [
    "KSVD",
    "KSVDClassifier",
    "KernelDictionaryClassifier",
    "KernelDictionaryRegressor",
    "KernelKSVD",
    "KernelPCA",
    "MultiResolutionKernelPCA",
    "NLDDClassifier",
    "kernel_matrix",
    "load",
    "omp",
    "somp",
]

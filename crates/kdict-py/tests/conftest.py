import os
import shlex
import subprocess

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import train_test_split


@pytest.fixture(scope="session")
def digits():
    """400 training and 200 test images, then their labels."""
    X, y = load_digits(return_X_y=True)
    return train_test_split(X / 16, y, train_size=400, test_size=200, stratify=y, random_state=0)


@pytest.fixture(scope="session")
def iris():
    """A frame with column names, and labels that are words."""
    data = load_iris(as_frame=True)
    return data.data, data.target.map(dict(enumerate(data.target_names.tolist())))


@pytest.fixture
def kdict(tmp_path):
    """Runs the command that `cargo xtask python` names, in the test's folder."""

    def run(arguments):
        command = [os.environ.get("KDICT", "kdict"), *shlex.split(arguments, comments=True)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(autouse=True)
def _seeded():
    """An estimator without `random_state` draws its seed from NumPy's global generator."""
    np.random.seed(0)

"""Data that no setting was tuned on."""

import numpy as np
from scipy.spatial import KDTree
from tasks import Array


def classes(count: int, features: int, kinds: int = 10) -> tuple[Array, Array]:
    """Overlapping classes on a curved surface, with values from 0 to 1."""
    random = np.random.default_rng(1)
    centres, mixing = random.standard_normal((kinds, 12)), random.standard_normal((12, features))
    labels = np.arange(count) % kinds
    hidden = centres[labels] + 0.6 * random.standard_normal((count, 12))
    noise = 0.2 * random.standard_normal((count, features))
    return 1 / (1 + np.exp(-hidden @ mixing / 3 + noise)), labels


def unit(count: int, features: int) -> Array:
    x = classes(count, features)[0] - 0.5
    return np.asarray(x / np.linalg.norm(x, axis=1, keepdims=True))


def picture(height: int, width: int) -> Array:
    """Tiles of unlike shades, each with stripes of its own, from about 20 to 235."""
    random = np.random.default_rng(1)
    places = np.indices((height, width)).transpose(1, 2, 0)
    count = height * width // 1500 + 3
    tile = KDTree(random.random((count, 2)) * (height, width)).query(places)[1]
    stripes = np.sin((places * random.normal(0, 0.3, (count, 2))[tile]).sum(axis=2))
    shades, depths = random.uniform(50, 205, count), random.uniform(0, 30, count)
    return np.asarray(shades[tile] + depths[tile] * stripes)

"""Points of the simplex: equal cells that tile it for a drawing, and draws from a Dirichlet belief."""

import numpy as np

from mcroc.results import Floats


def cell_corners(n_classes: int, resolution: int) -> Floats:
    """Indexed by cell, corner and class: `resolution`² segments or triangles. More classes have no drawing."""
    if n_classes == 2:
        x = np.linspace(0, 1, resolution**2 + 1)
        ends = np.column_stack([1 - x, x])
        return np.stack([ends[:-1], ends[1:]], axis=1)
    if n_classes > 3:
        return np.empty((0, n_classes, n_classes))

    def lattice(total: int) -> Floats:
        points = [(i, j, total - i - j) for i in range(total + 1) for j in range(total + 1 - i)]
        return np.array(points, np.float64).reshape(-1, 1, 3)

    return np.concatenate([lattice(resolution - 1) + np.eye(3), lattice(resolution - 2) + 1 - np.eye(3)]) / resolution


def belief_draws(belief: Floats, labels: tuple[str, ...], count: int, seed: int) -> Floats:
    """For two classes, evenly spaced quantiles; else random draws, made for the classes in order of name."""
    if len(belief) == 2:
        from scipy.special import betaincinv

        x = betaincinv(belief[1], belief[0], (np.arange(count) + 0.5) / count)
        return np.column_stack([1 - x, x])
    by_name = np.argsort(labels)
    return np.random.default_rng([seed, 1]).dirichlet(belief[by_name], count)[:, np.argsort(by_name)]

import numpy as np
import pytest

import chmm


def _random_matrix(rng, states, density=1.0):
    matrix = rng.random((states, states)) * (rng.random((states, states)) < density)
    matrix[np.arange(states), rng.integers(states, size=states)] += 0.5
    return matrix / matrix.sum(axis=1, keepdims=True)


@pytest.fixture(scope="session")
def random_matrix():
    return _random_matrix


@pytest.fixture(scope="session")
def random_hmm():
    def make(rng, states=4, components=2, dimensions=3, density=1.0):
        shape = states, components, dimensions
        return chmm.GMMHMM(
            rng.dirichlet(np.ones(states)),
            0.7 * np.eye(states) + 0.3 * _random_matrix(rng, states, density),
            rng.dirichlet(np.full(components, 5), states),
            rng.normal(0, 1.5, shape),
            rng.uniform(0.5, 2, shape),
        )

    return make

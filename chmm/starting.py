"""Starting values from data. The frames are clustered, and each cluster is taken for a state."""

import warnings
from collections.abc import Sequence

import numpy as np

from chmm.categories import Categories
from chmm.fitting import is_observed
from chmm.mixtures import GaussianMixtures
from chmm.spread import tamed, variance_floor
from chmm.transitions import Transitions

_MOST_CLUSTERED = 20_000  # frames; evenly spaced ones stand for the rest
_RESTARTS = 4
_NEIGHBOURS = 5  # a symbol is described by the shares of each symbol among so many around it
_UNCLUSTERED = -1


def _clusters(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each point's cluster by k-means, numbered in the order of their centres."""
    from sklearn.cluster import KMeans  # it is slow to import
    from sklearn.exceptions import ConvergenceWarning

    if count < 1 or len(points) < count:
        raise ValueError(f"cannot make {count} states or components from {len(points)} frames")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct points than clusters
        sample = points[:: 1 + len(points) // _MOST_CLUSTERED]
        found = KMeans(count, n_init=_RESTARTS, random_state=rng.integers(2**31)).fit(sample)
    return np.argsort(np.lexsort(found.cluster_centers_.T[::-1]))[found.predict(points)]


def _chain(path: np.ndarray, lengths: Sequence[int], states: int) -> Transitions:
    """Counted on a path with gaps. Every move counts once more than it was seen, so that none is forbidden."""
    is_move = (path[:-1] != _UNCLUSTERED) & (path[1:] != _UNCLUSTERED)
    is_move[np.cumsum(lengths)[:-1] - 1] = False
    counts = np.ones((states, states))
    np.add.at(counts, (path[:-1][is_move], path[1:][is_move]), 1)
    return Transitions(counts.sum(axis=1) / counts.sum(), counts / counts.sum(axis=1, keepdims=True))


def gaussian_start(
    x: np.ndarray, lengths: Sequence[int], states: int, components: int, rng: np.random.Generator
) -> tuple[Transitions, GaussianMixtures]:
    """From frames (frames, D), in which NaN is a missing value."""
    floor, is_known = variance_floor(x), is_observed(x)
    values = tamed(x[is_known])
    values = np.where(np.isnan(values), np.nanmedian(values, axis=0), values)
    points = (values - values.mean(axis=0)) / np.sqrt(values.var(axis=0) + floor)
    path = np.full(len(x), _UNCLUSTERED)
    path[is_known] = _clusters(points, states, rng)

    weights, (means, variances) = np.empty((states, components)), np.empty((2, states, components, x.shape[1]))
    for state in range(states):
        own = np.flatnonzero(path[is_known] == state)
        if len(own) < 2 * components:  # too few to learn from
            own = np.arange(len(values))
        parts = _clusters(points[own], components, rng) if components > 1 else np.zeros(len(own), int)
        for component in range(components):
            members = values[own[parts == component] if component in parts else own]
            weights[state, component] = len(members)
            means[state, component], variances[state, component] = members.mean(axis=0), members.var(axis=0) + floor
    return _chain(path, lengths, states), GaussianMixtures(
        weights / weights.sum(axis=1, keepdims=True), means, variances
    )


def categorical_start(
    x: np.ndarray, lengths: Sequence[int], states: int, symbols: int, rng: np.random.Generator
) -> tuple[Transitions, Categories]:
    """From symbols (frames,). States last, so frames among like symbols are likely to share one."""
    from scipy.ndimage import uniform_filter1d

    is_known = is_observed(x)
    indicators = (x[is_known, None] == np.arange(symbols)).astype(np.float32)
    path = np.full(len(x), _UNCLUSTERED)
    path[is_known] = _clusters(uniform_filter1d(indicators, _NEIGHBOURS, axis=0), states, rng)
    counts = np.ones((states, symbols))
    np.add.at(counts, (path[is_known], x[is_known]), 1)
    return _chain(path, lengths, states), Categories(counts / counts.sum(axis=1, keepdims=True))

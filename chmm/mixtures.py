"""Gaussian mixtures with diagonal covariances, one for each state. The kernels take 16 frames at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chmm.runtime import inlined, kernel, parallel_map
from chmm.simd import LANES, any_above, exp, lane_table, load, log, maximum, splat, store
from chmm.transitions import draw, free_parameters, normalise, probabilities
from chmm.trellis import IMPOSSIBLE

_BLOCK_FRAMES = 8192  # one thread's work at a time
_LEAST_OCCUPANCY = 1e-3  # frames; a component that gets fewer is left as it is
_LEAST_WEIGHT = 1e-6  # so that an unused component can come back
_NEGLIGIBLE_POSTERIOR = 1e-10


class _Packed(NamedTuple):
    """A component's log density is `constant - sum(z * z)`, where `z = (x - centre) * scale - offset`."""

    centre: np.ndarray  # (D,), subtracted before rounding to float32
    scales: np.ndarray  # (S, M, D)
    offsets: np.ndarray
    constants: np.ndarray  # (S, M)


class _Part(NamedTuple):
    """Some frames of a block that have the same features, and the mixtures for those alone."""

    rows: slice | np.ndarray
    features: np.ndarray
    values: np.ndarray
    packed: _Packed

    def scratch(self) -> tuple[np.ndarray, np.ndarray]:
        """The kernels' `tile` and `densities`. Each thread needs its own."""
        _, components, dimensions = self.packed.scales.shape
        return lane_table(dimensions + 1), lane_table(components + 2)


def _pack(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> _Packed:
    centre = means.mean(axis=(0, 1))
    scales = np.sqrt(0.5 / variances)
    offsets = (means - centre) * scales
    with np.errstate(divide="ignore"):  # a weight may be 0
        constants = np.log(weights) - 0.5 * np.log(2 * np.pi * variances).sum(axis=2)
    return _Packed(centre, *(np.ascontiguousarray(table, np.float32) for table in (scales, offsets, constants)))


@inlined
def _gather(x: np.ndarray, first: int, centre: np.ndarray, tile: np.ndarray) -> int:
    """Put the frames from `first` on, less the `centre`, into the lanes of `tile`. Returns how many there are."""
    lanes = min(LANES, len(x) - first)
    for lane in range(lanes):
        for d in range(x.shape[1]):
            tile[d, lane] = x[first + lane, d] - centre[d]
    return lanes


@inlined
def _score_state(packed: _Packed, state: int, tile: np.ndarray, densities: np.ndarray) -> None:
    """Row m of `densities` gets component m's density over the largest, row M their sum, and row M + 1 the score."""
    _, components, dimensions = packed.scales.shape
    best = splat(IMPOSSIBLE)
    for m in range(components):
        score = splat(packed.constants[state, m])
        for d in range(dimensions):
            z = load(tile, d) * packed.scales[state, m, d] - packed.offsets[state, m, d]
            score = score - z * z
        store(densities, m, score)
        best = maximum(score, best)
    total = splat(0)
    for m in range(components):
        density = exp(load(densities, m) - best)
        store(densities, m, density)
        total = total + density
    total = maximum(total, 1)
    store(densities, components, total)
    store(densities, components + 1, best + log(total))


@kernel
def _score(packed: _Packed, x: np.ndarray, tile: np.ndarray, densities: np.ndarray, scores: np.ndarray) -> None:
    """Fill `scores` (frames, S) with the log density of each frame of `x` in each state."""
    for first in range(0, len(x), LANES):
        lanes = _gather(x, first, packed.centre, tile)
        for state in range(scores.shape[1]):
            _score_state(packed, state, tile, densities)
            for lane in range(lanes):
                scores[first + lane, state] = densities[len(densities) - 1, lane]


@kernel
def _accumulate(
    packed: _Packed, x: np.ndarray, posteriors: np.ndarray, tile: np.ndarray, densities: np.ndarray, sums: np.ndarray
) -> None:
    """Add to `sums` (S, M, 1 + 2D, LANES) each component's occupancy and its weighted z and z squared."""
    states, components, dimensions = packed.scales.shape
    for first in range(0, len(x), LANES):
        lanes = _gather(x, first, packed.centre, tile)
        for state in range(states):
            for lane in range(LANES):
                tile[dimensions, lane] = posteriors[first + lane, state] if lane < lanes else 0
            posterior = load(tile, dimensions)
            if not any_above(posterior, _NEGLIGIBLE_POSTERIOR):
                continue
            _score_state(packed, state, tile, densities)
            for m in range(components):
                weight = posterior * load(densities, m) / load(densities, components)
                rows = sums[state, m]
                store(rows, 0, load(rows, 0) + weight)
                for d in range(dimensions):
                    z = load(tile, d) * packed.scales[state, m, d] - packed.offsets[state, m, d]
                    store(rows, 1 + d, load(rows, 1 + d) + weight * z)
                    store(rows, 1 + dimensions + d, load(rows, 1 + dimensions + d) + weight * z * z)


@dataclass(frozen=True, eq=False, init=False)
class GaussianMixtures:
    """For each of S states, a mixture of M diagonal Gaussians in D dimensions.

    Parameters
    ----------
    weights : array_like, shape (S, M)
        The share of each component in its state's mixture.
    means, variances : array_like, shape (S, M, D)
        Of each component.

    Examples
    --------
    >>> from chmm import GaussianMixtures
    >>> mixtures = GaussianMixtures(weights=[[1], [1]], means=[[[0]], [[3]]], variances=[[[1]], [[1]]])
    >>> mixtures.log_likelihoods([[0.1], [2.5]]).argmax(axis=1).tolist()
    [0, 1]
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    _packed: _Packed

    def __init__(self, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> None:
        means, variances = np.array(means, float), np.array(variances, float)
        if means.ndim != 3 or variances.shape != means.shape:
            raise ValueError(f"means and variances must share a shape (S, M, D), not {means.shape}, {variances.shape}")
        if not (np.isfinite(means).all() and np.isfinite(variances).all() and (variances > 0).all()):
            raise ValueError("means must be finite, and variances finite and positive")
        weights = probabilities(weights, means.shape[:2], "weights")
        means.flags.writeable = variances.flags.writeable = False
        # A frozen dataclass refuses plain assignment.
        vars(self).update(weights=weights, means=means, variances=variances, _packed=_pack(weights, means, variances))

    @property
    def states(self) -> int:
        return len(self.means)

    @property
    def free_parameters(self) -> int:
        return free_parameters(self.weights) + self.means.size + self.variances.size

    def frames(self, x: ArrayLike) -> np.ndarray:
        """`x` as the kernels take it, checked to be of shape (frames, D)."""
        x = np.asarray(x)
        precision = np.float32 if x.dtype == np.float32 else np.float64
        x = np.require(x, precision, ["C", "W"])
        if x.ndim != 2 or x.shape[1] != self.means.shape[2]:
            raise ValueError(f"frames must have shape (frames, {self.means.shape[2]}), not {x.shape}")
        return x

    def _parts(self, frames: np.ndarray) -> Iterator[_Part]:
        """The frames in groups that lack the same features. Leaving a feature out of a diagonal Gaussian is exact."""
        if np.isfinite(frames).all():
            yield _Part(slice(None), np.arange(frames.shape[1]), frames, self._packed)
            return
        if np.isinf(frames).any():
            raise ValueError("frames must be finite, or NaN where they are missing")
        patterns, groups, sizes = np.unique(~np.isnan(frames), axis=0, return_inverse=True, return_counts=True)
        by_group = np.split(np.argsort(groups.ravel(), kind="stable"), np.cumsum(sizes)[:-1])
        for present, rows in zip(map(np.flatnonzero, patterns), by_group, strict=True):
            if len(present):
                packed = _pack(self.weights, self.means[..., present], self.variances[..., present])
                yield _Part(rows, present, frames[np.ix_(rows, present)], packed)

    def log_likelihoods(self, x: ArrayLike) -> np.ndarray:
        """Score each frame in each state.

        Parameters
        ----------
        x : array_like, shape (frames, D)
            Finite values, or NaN where one is missing.

        Returns
        -------
        ndarray of float32, shape (frames, S)
            Natural logarithms of the densities.

        Examples
        --------
        >>> from chmm import GaussianMixtures
        >>> mixtures = GaussianMixtures([[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> mixtures.log_likelihoods([[0.0]]).round(2)
        array([[-0.92, -5.42]], dtype=float32)
        """
        frames = self.frames(x)
        scores = np.zeros((len(frames), self.states), np.float32)

        def score(block: slice) -> None:
            for part in self._parts(frames[block]):
                own = scores[block][part.rows]
                _score(part.packed, part.values, *part.scratch(), own)
                scores[block][part.rows] = own

        parallel_map(score, _blocks(frames))
        return scores

    def reestimate(self, x: ArrayLike, posteriors: np.ndarray, *, floor: np.ndarray) -> GaussianMixtures:
        """Take one step of expectation-maximisation. A component that gets no frames keeps its mean and variance.

        Parameters
        ----------
        x : array_like, shape (frames, D)
            Finite values, or NaN where one is missing.
        posteriors : ndarray, shape (frames, S)
            The share of each frame that belongs to each state.
        floor : ndarray, shape (D,)
            The least variance.

        Returns
        -------
        GaussianMixtures
            New mixtures.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GaussianMixtures
        >>> mixtures = GaussianMixtures([[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> posteriors = np.array([[1, 0], [1, 0], [0, 1]])
        >>> mixtures.reestimate([[0.0], [2.0], [5.0]], posteriors, floor=np.array([0.01])).means.round(2).ravel()
        array([1., 5.])
        """
        frames, shares = self.frames(x), np.require(posteriors, np.float32, ["C", "W"])
        states, components, dimensions = self.means.shape
        if shares.shape != (len(frames), states):
            raise ValueError(f"posteriors must have shape {(len(frames), states)}, not {shares.shape}")

        def accumulate(block: slice) -> np.ndarray:
            """(4, S, M, D): each feature's occupancy, its weighted sums of z and z squared, and the whole occupancy."""
            totals = np.zeros((4, states, components, dimensions))
            for part in self._parts(frames[block]):
                sums = lane_table(states, components, 1 + 2 * len(part.features))
                _accumulate(part.packed, part.values, shares[block][part.rows], *part.scratch(), sums)
                by_kind = np.split(sums.sum(axis=-1, dtype=float), [1, 1 + len(part.features)], axis=2)
                totals[:3, ..., part.features] += np.broadcast_arrays(*by_kind)
                totals[3] += by_kind[0]
            return totals

        occupancy, sum_z, sum_z_squared, whole = np.sum(parallel_map(accumulate, _blocks(frames)), axis=0)
        used = occupancy > _LEAST_OCCUPANCY
        divisor = np.maximum(occupancy, _LEAST_OCCUPANCY)
        mean_z = sum_z / divisor
        variance_z = sum_z_squared / divisor - mean_z**2
        # z counts from the old mean, in units of sqrt(2 * old variance).
        means = np.where(used, self.means + mean_z * np.sqrt(2 * self.variances), self.means)
        variances = np.where(used, np.maximum(variance_z * 2 * self.variances, floor), self.variances)
        weights = np.maximum(normalise(whole[..., 0], self.weights), _LEAST_WEIGHT)
        return GaussianMixtures(weights / weights.sum(axis=1, keepdims=True), means, variances)

    def sample(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw one random frame from each of the given states.

        Parameters
        ----------
        states : ndarray of int, shape (frames,)
            The state of each frame.
        rng : numpy.random.Generator
            The source of chance.

        Returns
        -------
        ndarray, shape (frames, D)

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GaussianMixtures
        >>> mixtures = GaussianMixtures([[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> mixtures.sample(np.array([0, 0, 1]), np.random.default_rng(0)).shape
        (3, 1)
        """
        components = draw(self.weights, states, rng)
        return rng.normal(self.means[states, components], np.sqrt(self.variances[states, components]))


def _blocks(frames: np.ndarray) -> list[slice]:
    return [slice(first, first + _BLOCK_FRAMES) for first in range(0, len(frames), _BLOCK_FRAMES)]

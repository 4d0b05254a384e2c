"""Gaussian mixtures with diagonal covariances, one for each state. The kernels take 16 frames at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chmm.runtime import inlined, kernel, parallel_map
from chmm.simd import LANES, any_above, exp, lane_table, load, log, maximum, splat, store
from chmm.transitions import normalise, probabilities
from chmm.trellis import IMPOSSIBLE

_BLOCK_FRAMES = 8192
_CONSTANT_FEATURE_FLOOR = 1e-6
_LEAST_OCCUPANCY = 1e-3
_LEAST_WEIGHT = 1e-6


class _Packed(NamedTuple):
    """A component's log density is `constant - sum(z * z)`, where `z = (x - centre) * scale - offset`."""

    centre: np.ndarray  # (D,), subtracted before rounding to float32
    scales: np.ndarray  # (S, M, D)
    offsets: np.ndarray
    constants: np.ndarray  # (S, M)


@inlined
def _gather(x: np.ndarray, first: int, centre: np.ndarray, tile: np.ndarray) -> int:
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
            if not any_above(posterior, 1e-10):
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


def variance_floor(x: np.ndarray, *, share: float = 1e-3) -> np.ndarray:
    """The least variance (D,) to allow in a model of these frames: a `share` of their own, and never zero."""
    sample = _finite(x[:: 1 + len(x) // _BLOCK_FRAMES])
    first = sample[0].astype(float)
    spread = (sample - first).var(axis=0)
    return np.where(spread > 0, share * spread, _CONSTANT_FEATURE_FLOOR * np.maximum(first**2, 1))


@dataclass(frozen=True, eq=False, init=False)
class GaussianMixtures:
    """`weights` (S, M), `means` and `variances` (S, M, D), for S states of M components in D dimensions."""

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
        centre, scales = means.mean(axis=(0, 1)), np.sqrt(0.5 / variances)
        with np.errstate(divide="ignore"):
            constants = np.log(weights) - 0.5 * np.log(2 * np.pi * variances).sum(axis=2)
        tables = (np.ascontiguousarray(table, np.float32) for table in (scales, (means - centre) * scales, constants))
        vars(self).update(weights=weights, means=means, variances=variances, _packed=_Packed(centre, *tables))

    def frames(self, x: ArrayLike) -> np.ndarray:
        """`x` as the kernels take it, checked to be of shape (frames, D)."""
        x = np.asarray(x)
        x = np.require(x, np.float32 if x.dtype == np.float32 else float, ["C", "W"])
        if x.ndim != 2 or x.shape[1] != self.means.shape[2]:
            raise ValueError(f"frames must have shape (frames, {self.means.shape[2]}), not {x.shape}")
        return x

    def _scratch(self) -> tuple[np.ndarray, np.ndarray]:
        _, components, dimensions = self.means.shape
        return lane_table(dimensions + 1), lane_table(components + 2)

    def log_likelihoods(self, x: ArrayLike) -> np.ndarray:
        """The log density (frames, S) of each frame in each state."""
        frames = self.frames(x)
        scores = np.empty((len(frames), len(self.means)), np.float32)
        parallel_map(
            lambda block: _score(self._packed, _finite(frames[block]), *self._scratch(), scores[block]), _blocks(frames)
        )
        return scores

    def reestimate(self, x: ArrayLike, posteriors: np.ndarray, *, floor: np.ndarray) -> "GaussianMixtures":
        """One step of EM, given state `posteriors` (frames, S). A component that gets no frames stays as it is."""
        frames, shares = self.frames(x), np.require(posteriors, np.float32, ["C", "W"])
        states, components, dimensions = self.means.shape
        if shares.shape != (len(frames), states):
            raise ValueError(f"posteriors must have shape {(len(frames), states)}, not {shares.shape}")

        def accumulate(block: slice) -> np.ndarray:
            sums = lane_table(states, components, 1 + 2 * dimensions)
            _accumulate(self._packed, _finite(frames[block]), shares[block], *self._scratch(), sums)
            return sums.sum(axis=-1, dtype=float)

        occupancy, first, second = np.split(
            np.sum(parallel_map(accumulate, _blocks(frames)), 0), [1, 1 + dimensions], 2
        )
        used = occupancy > _LEAST_OCCUPANCY
        shift, square = (moment / np.maximum(occupancy, _LEAST_OCCUPANCY) for moment in (first, second))
        means = np.where(used, self.means + shift * np.sqrt(2 * self.variances), self.means)
        variances = np.where(used, np.maximum((square - shift**2) * 2 * self.variances, floor), self.variances)
        weights = np.maximum(normalise(occupancy[..., 0], self.weights), _LEAST_WEIGHT)
        return GaussianMixtures(weights / weights.sum(axis=1, keepdims=True), means, variances)

    def sample(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One random frame for each of `states`."""
        thresholds = np.cumsum(self.weights[:, :-1], axis=1)[states]
        components = (rng.random((len(states), 1)) >= thresholds).sum(axis=1)
        return rng.normal(self.means[states, components], np.sqrt(self.variances[states, components]))


def _finite(frames: np.ndarray) -> np.ndarray:
    if not np.isfinite(frames).all():
        raise ValueError("frames must be finite")
    return frames


def _blocks(frames: np.ndarray) -> list[slice]:
    return [slice(first, first + _BLOCK_FRAMES) for first in range(0, len(frames), _BLOCK_FRAMES)]

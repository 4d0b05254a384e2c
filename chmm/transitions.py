"""A Markov chain as the kernels see it: lists of the transitions that are possible."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Edges(NamedTuple):
    """Compressed columns: the edges into state j are `offsets[j]` to `offsets[j + 1]`."""

    offsets: np.ndarray
    sources: np.ndarray
    weights: np.ndarray
    log_weights: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Edges":
        targets, sources = np.nonzero(matrix.T)
        offsets = np.searchsorted(targets, np.arange(len(matrix) + 1))
        weights = matrix[sources, targets]
        numbers = (values.astype(np.float32) for values in (weights * (weights > 1e-30), np.log(weights)))
        return cls(offsets.astype(np.uint32), sources.astype(np.uint32), *numbers)

    def to_matrix(self, values: np.ndarray) -> np.ndarray:
        """Lay out one value for each edge as (source, target)."""
        size = len(self.offsets) - 1
        matrix = np.zeros((size, size))
        matrix[self.sources, np.repeat(np.arange(size), np.diff(self.offsets))] = values
        return matrix


def probabilities(values: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    """A read-only copy of `values`, checked to hold distributions along the last axis."""
    array = np.array(values, float)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not (np.all(array >= 0) and np.allclose(array.sum(axis=-1), 1, atol=1e-4)):
        raise ValueError(f"{name} must be probabilities that sum to 1")
    array.flags.writeable = False
    return array


def normalise(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Counts as distributions along the last axis. A row that was never visited keeps that of `fallback`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(counts, totals, out=np.array(fallback, float), where=totals > 1e-8)


@dataclass(frozen=True, eq=False, init=False)
class Transitions:
    """Start probabilities (S,), a transition matrix (S, S), and optionally a weight (S,) for ending in each state.

    Zeros are forbidden moves, exactly, and cost no time. The edges include one more state, number S, that stands
    outside the sequence: paths leave it by `start` and return to it by `end`, so neither is a special case.
    """

    start: np.ndarray
    matrix: np.ndarray
    forward: Edges
    backward: Edges

    def __init__(self, start: ArrayLike, matrix: ArrayLike, end: ArrayLike | None = None) -> None:
        states = np.size(start)
        start = probabilities(start, (states,), "start")
        matrix = probabilities(matrix, (states, states), "transitions")
        end = np.ones(states) if end is None else np.asarray(end, float)
        if end.shape != (states,) or not np.all((end >= 0) & (end <= 1)):
            raise ValueError(f"end must be {states} weights from 0 to 1")
        closed = np.block([[matrix, end[:, None]], [start, 0]])
        vars(self).update(start=start, matrix=matrix, forward=Edges.of(closed), backward=Edges.of(closed.T))

    @property
    def states(self) -> int:
        return len(self.start)

    def sample(self, frames: int, rng: np.random.Generator) -> np.ndarray:
        """A random path of states. It stops wherever it is, whatever the weights for ending."""
        cumulative = np.cumsum(np.vstack([self.matrix, self.start]), axis=1)
        cumulative /= cumulative[:, -1:]
        path, state = np.empty(frames, np.int32), self.states
        for frame, draw in enumerate(rng.random(frames)):
            path[frame] = state = cumulative[state].searchsorted(draw, "right")
        return path

"""A Markov chain as the kernels see it: lists of the transitions that are possible."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_LEAST_WEIGHT = 1e-30  # a smaller one is kept only as a logarithm, since its products would be slow denormal floats
_SUM_TOLERANCE = 1e-4
_LEAST_COUNT = 1e-8  # a row with fewer expected visits was never visited


class Edges(NamedTuple):
    """Compressed columns: the edges into state j are `offsets[j]` to `offsets[j + 1]`."""

    offsets: np.ndarray
    sources: np.ndarray
    weights: np.ndarray
    log_weights: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> Edges:
        """The nonzero entries of a square matrix, whose rows are sources and whose columns are targets."""
        targets, sources = np.nonzero(matrix.T)
        offsets = np.searchsorted(targets, np.arange(len(matrix) + 1))
        weights = matrix[sources, targets]
        return cls(
            offsets=offsets.astype(np.uint32),
            sources=sources.astype(np.uint32),
            weights=np.where(weights > _LEAST_WEIGHT, weights, 0).astype(np.float32),
            log_weights=np.log(weights).astype(np.float32),
        )

    def to_matrix(self, values: np.ndarray) -> np.ndarray:
        """Lay out one value for each edge as (source, target)."""
        size = len(self.offsets) - 1
        matrix = np.zeros((size, size))
        targets = np.repeat(np.arange(size), np.diff(self.offsets))
        matrix[self.sources, targets] = values
        return matrix


def probabilities(values: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    """A read-only copy of `values`, checked to hold distributions along the last axis."""
    array = np.array(values, float)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not (np.all(array >= 0) and np.allclose(array.sum(axis=-1), 1, atol=_SUM_TOLERANCE)):
        raise ValueError(f"{name} must be probabilities that sum to 1")
    array.flags.writeable = False
    return array


def normalise(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Counts as distributions along the last axis. A row that was never visited keeps that of `fallback`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(counts, totals, out=np.array(fallback, float), where=totals > _LEAST_COUNT)


def free_parameters(distributions: np.ndarray) -> int:
    """How many values training may choose in distributions along the last axis, whose zeros stay as they are."""
    return int(np.count_nonzero(distributions)) - distributions.size // distributions.shape[-1]


def draw(distributions: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random column (frames,) for each of these `rows` (frames,) of some distributions."""
    thresholds = np.cumsum(distributions[:, :-1], axis=1)[rows]
    return (rng.random((len(rows), 1)) >= thresholds).sum(axis=1)


@dataclass(frozen=True, eq=False, init=False)
class Transitions:
    """A Markov chain of S states, as `viterbi` and the other inference functions take it.

    Parameters
    ----------
    start : array_like, shape (S,)
        The probability of starting in each state.
    matrix : array_like, shape (S, S)
        The probability of moving from the row's state to the column's. A zero is forbidden exactly, and costs no time.
    end : array_like, shape (S,), optional
        A weight from 0 to 1 for ending a sequence in each state. By default any state will do.

    Attributes
    ----------
    forward, backward : Edges
        The possible moves into and out of each state. They include one more state, number S, that stands outside the
        sequence: paths leave it by `start` and return to it by `end`, so neither is a special case.

    Examples
    --------
    A left-to-right chain, which must pass through both its states whatever the evidence:

    >>> import numpy as np
    >>> from chmm import Transitions, viterbi
    >>> chain = Transitions(start=[1, 0], matrix=[[0.5, 0.5], [0, 1]], end=[0, 1])
    >>> (path,) = viterbi(chain, [np.log([[0.9, 0.1]] * 3)])
    >>> path.tolist()
    [0, 0, 1]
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
        closed = np.block([[matrix, end[:, None]], [start, 0]])  # the last row and column are the state outside
        # A frozen dataclass refuses plain assignment.
        vars(self).update(start=start, matrix=matrix, forward=Edges.of(closed), backward=Edges.of(closed.T))

    @property
    def states(self) -> int:
        """The number of states, S."""
        return len(self.start)

    def sample(self, frames: int, rng: np.random.Generator) -> np.ndarray:
        """Draw a random path. It stops wherever it is, whatever the weights for ending.

        Parameters
        ----------
        frames : int
            Its length.
        rng : numpy.random.Generator
            The source of chance.

        Returns
        -------
        ndarray of int, shape (frames,)
            The state of each frame.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Transitions
        >>> Transitions([1, 0], [[0, 1], [1, 0]]).sample(4, np.random.default_rng(0)).tolist()
        [0, 1, 0, 1]
        """
        cumulative = np.cumsum(np.vstack([self.matrix, self.start]), axis=1)
        cumulative /= cumulative[:, -1:]
        path = np.empty(frames, np.int32)
        state = self.states  # the state outside, whose row is `start`
        for frame, draw in enumerate(rng.random(frames)):
            state = cumulative[state].searchsorted(draw, "right")
            path[frame] = state
        return path

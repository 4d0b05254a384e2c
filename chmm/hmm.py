"""One chain with Gaussian-mixture emissions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chmm import inference
from chmm.mixtures import GaussianMixtures, variance_floor
from chmm.transitions import Transitions, normalise


class Sample[Frames](NamedTuple):
    """Random frames, and the states that emitted them: two arrays, or two `Dyad`s from a coupled model."""

    frames: Frames  # (frames, D)
    states: Frames  # (frames,)


@dataclass(frozen=True, eq=False, init=False)
class GMMHMM:
    """A hidden Markov model of S states, each emitting D values from a mixture of M diagonal Gaussians.

    A model never changes: `fit` returns a new one. Many sequences go fastest laid end to end, with their `lengths`.

    Parameters
    ----------
    start : array_like, shape (S,)
        The probability of starting in each state.
    transitions : array_like, shape (S, S)
        The probability of moving from the row's state to the column's. A zero is forbidden exactly.
    weights : array_like, shape (S, M)
        The share of each component in its state's mixture.
    means, variances : array_like, shape (S, M, D)
        Of each component.
    end : array_like, shape (S,), optional
        A weight from 0 to 1 for ending a sequence in each state. By default any state will do.

    Attributes
    ----------
    chain : Transitions
        `start`, `transitions` and `end`, as `viterbi` and the other functions take them.
    emissions : GaussianMixtures
        `weights`, `means` and `variances`.

    Examples
    --------
    Two states, which emit values around 0 and around 3:

    >>> from chmm import GMMHMM
    >>> hmm = GMMHMM(
    ...     start=[0.5, 0.5],
    ...     transitions=[[0.9, 0.1], [0.1, 0.9]],
    ...     weights=[[1], [1]],
    ...     means=[[[0]], [[3]]],
    ...     variances=[[[1]], [[1]]],
    ... )
    >>> hmm.decode([[0.2], [-0.4], [2.9], [3.3]]).tolist()
    [0, 0, 1, 1]
    """

    start: np.ndarray
    transitions: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    end: np.ndarray | None
    chain: Transitions
    emissions: GaussianMixtures

    def __init__(
        self,
        start: ArrayLike,
        transitions: ArrayLike,
        weights: ArrayLike,
        means: ArrayLike,
        variances: ArrayLike,
        *,
        end: ArrayLike | None = None,
    ) -> None:
        chain = Transitions(start, transitions, end)
        emissions = GaussianMixtures(weights, means, variances)
        if chain.states != len(emissions.means):
            raise ValueError(f"there are {chain.states} states in the transitions, and {len(emissions.means)} in means")
        vars(self).update(  # a frozen dataclass refuses plain assignment
            start=chain.start,
            transitions=chain.matrix,
            weights=emissions.weights,
            means=emissions.means,
            variances=emissions.variances,
            end=None if end is None else np.array(end, float),
            chain=chain,
            emissions=emissions,
        )

    def score(self, x: ArrayLike, lengths: inference.Lengths = None) -> float:
        """Measure how probable the frames are under the model.

        Parameters
        ----------
        x : array_like, shape (frames, D)
            The frames of one sequence, or of several laid end to end.
        lengths : sequence of int, optional
            The number of frames in each sequence. By default `x` is one sequence.

        Returns
        -------
        float
            The natural logarithm of their density, summed over the sequences, or -inf if no path is possible.

        Examples
        --------
        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> round(hmm.score([[0.0], [0.0]]), 2)
        -2.63
        """
        return inference.log_likelihood(self.chain, [self.emissions.log_likelihoods(x)], lengths)

    def decode(self, x: ArrayLike, lengths: inference.Lengths = None) -> np.ndarray:
        """Find the most probable path of states, by Viterbi's algorithm.

        Parameters
        ----------
        x : array_like, shape (frames, D)
            The frames of one sequence, or of several laid end to end.
        lengths : sequence of int, optional
            The number of frames in each sequence. By default `x` is one sequence.

        Returns
        -------
        ndarray of int, shape (frames,)
            The state of each frame.

        Examples
        --------
        The third frame is nearer to state 1, but not by enough to pay for a change, unless it is a new sequence:

        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> hmm.decode([[0.0], [0.0], [1.8]]).tolist()
        [0, 0, 0]
        >>> hmm.decode([[0.0], [0.0], [1.8]], lengths=[2, 1]).tolist()
        [0, 0, 1]
        """
        return inference.viterbi(self.chain, [self.emissions.log_likelihoods(x)], lengths)[0]

    def posteriors(self, x: ArrayLike, lengths: inference.Lengths = None) -> np.ndarray:
        """Find each state's probability in each frame, given the whole sequence.

        Parameters
        ----------
        x : array_like, shape (frames, D)
            The frames of one sequence, or of several laid end to end.
        lengths : sequence of int, optional
            The number of frames in each sequence. By default `x` is one sequence.

        Returns
        -------
        ndarray of float32, shape (frames, S)
            Each row sums to 1.

        Examples
        --------
        The first frame lies halfway between the states, so the second one decides:

        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> hmm.posteriors([[1.5], [3.0]]).round(1)
        array([[0.1, 0.9],
               [0. , 1. ]], dtype=float32)
        """
        return inference.forward_backward(self.chain, [self.emissions.log_likelihoods(x)], lengths).posteriors[0]

    def filter(self, x: ArrayLike, lengths: inference.Lengths = None) -> np.ndarray:
        """Find each state's probability in each frame, given no later frame.

        Parameters
        ----------
        x : array_like, shape (frames, D)
            The frames of one sequence, or of several laid end to end.
        lengths : sequence of int, optional
            The number of frames in each sequence. By default `x` is one sequence.

        Returns
        -------
        ndarray of float32, shape (frames, S)
            Each row sums to 1.

        Examples
        --------
        The first frame lies halfway between the states, and the second comes too late to help:

        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> hmm.filter([[1.5], [3.0]]).round(1)
        array([[0.5, 0.5],
               [0. , 1. ]], dtype=float32)
        """
        return inference.forward_filter(self.chain, [self.emissions.log_likelihoods(x)], lengths)[0]

    def sample(self, frames: int, *, seed: int | np.random.Generator | None = None) -> Sample[np.ndarray]:
        """Draw a random sequence. It stops wherever it is, whatever the weights in `end`.

        Parameters
        ----------
        frames : int
            Its length.
        seed : int or numpy.random.Generator, optional
            Makes the draw repeatable.

        Returns
        -------
        frames : ndarray, shape (frames, D)
            What was emitted.
        states : ndarray of int, shape (frames,)
            The state that emitted each frame.

        Examples
        --------
        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> x, states = hmm.sample(100, seed=0)
        >>> x.shape, states.shape
        ((100, 1), (100,))
        """
        rng = np.random.default_rng(seed)
        states = self.chain.sample(frames, rng)
        return Sample(self.emissions.sample(states, rng), states)

    def fit(self, sequences: Iterable[ArrayLike], iterations: int = 10, *, floor: ArrayLike | None = None) -> GMMHMM:
        """Train by Baum-Welch, starting from this model. Forbidden transitions stay forbidden.

        Parameters
        ----------
        sequences : iterable of array_like, each of shape (frames, D)
            They may differ in length. Pass a single sequence as ``[x]``.
        iterations : int, default 10
            The number of steps. It does not stop early.
        floor : array_like, shape (D,), optional
            The least variance. By default it is a thousandth of the data's.

        Returns
        -------
        GMMHMM
            A new model.

        Examples
        --------
        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> x, _ = hmm.sample(2000, seed=0)
        >>> hmm.fit([x + 1]).means.round().ravel()
        array([1., 4.])
        """
        arrays = [np.asarray(sequence) for sequence in sequences]
        lengths = [len(array) for array in arrays]
        if sum(lengths) == 0:
            raise ValueError("there are no frames to fit")
        if any(array.ndim != 2 for array in arrays):
            raise ValueError("sequences must be a list of (frames, D) arrays; pass one sequence as [x]")
        end_to_end = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)  # one long sequence needs no copy
        x = self.emissions.frames(end_to_end)
        floor = variance_floor(x) if floor is None else np.asarray(floor, float)
        model = self
        for _ in range(iterations):
            smoothed = inference.forward_backward(model.chain, [model.emissions.log_likelihoods(x)], lengths)
            emissions = model.emissions.reestimate(x, smoothed.posteriors[0], floor=floor)
            start = normalise(smoothed.start_counts, model.start)
            transitions = normalise(smoothed.transition_counts, model.transitions)
            model = GMMHMM(start, transitions, emissions.weights, emissions.means, emissions.variances, end=self.end)
        return model

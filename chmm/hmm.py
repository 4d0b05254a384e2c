"""One chain, whatever it emits. `chmm.models` has the kinds."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from chmm import fitting, inference, storing
from chmm.transitions import Transitions, free_parameters, normalise


class Sample[Frames](NamedTuple):
    """Random frames, and the states that emitted them: two arrays, or two `Dyad`s from a coupled model."""

    frames: Frames
    states: Frames


class Emissions(Protocol):
    """What each state emits. `GaussianMixtures` and `Categories` describe the methods."""

    @property
    def states(self) -> int: ...

    @property
    def free_parameters(self) -> int: ...

    def frames(self, x: ArrayLike) -> np.ndarray: ...

    def log_likelihoods(self, x: ArrayLike) -> np.ndarray: ...

    def sample(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray: ...


@dataclass(frozen=True, eq=False, init=False)
class HMM[Emitting: Emissions]:
    """What `GMMHMM` and `CategoricalHMM` share. A model never changes: `fit` returns a new one."""

    chain: Transitions
    end: np.ndarray | None
    emissions: Emitting
    trace: tuple[float, ...]

    def __init__(self, start: ArrayLike, transitions: ArrayLike, emissions: Emitting, end: ArrayLike | None) -> None:
        chain = Transitions(start, transitions, end)
        if chain.states != emissions.states:
            raise ValueError(f"there are {chain.states} states in the transitions, and {emissions.states} that emit")
        # A frozen dataclass refuses plain assignment.
        vars(self).update(chain=chain, end=None if end is None else np.array(end, float), emissions=emissions, trace=())

    @property
    def start(self) -> np.ndarray:
        return self.chain.start

    @property
    def transitions(self) -> np.ndarray:
        return self.chain.matrix

    @property
    def free_parameters(self) -> int:
        """How many values training may choose."""
        return free_parameters(self.start) + free_parameters(self.transitions) + self.emissions.free_parameters

    def learning(self, x: np.ndarray, floor: ArrayLike | None) -> Callable[[Emitting, np.ndarray], Emitting]:
        """The step that reestimates emissions from the frames `x`, given their posteriors (frames, S)."""
        raise NotImplementedError

    def arrays(self) -> storing.Arrays:
        """The arguments that make this model again, by name."""
        return {"start": self.start, "transitions": self.transitions} | ({} if self.end is None else {"end": self.end})

    def updated(self, start_counts: np.ndarray, transition_counts: np.ndarray, emissions: Emitting) -> Self:
        """A model with these emissions, that starts and moves as often as was counted."""
        model = copy.copy(self)
        start, transitions = normalise(start_counts, self.start), normalise(transition_counts, self.transitions)
        HMM.__init__(model, start, transitions, emissions, self.end)
        return model

    def score(self, x: ArrayLike, lengths: inference.Lengths = None) -> float:
        """Measure how probable the frames are under the model.

        Parameters
        ----------
        x : array_like, shape (frames, D)
            One sequence, or several laid end to end. NaN is a missing value. Symbols have shape (frames,).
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
            One sequence, or several laid end to end. NaN is a missing value. Symbols have shape (frames,).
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
            One sequence, or several laid end to end. NaN is a missing value. Symbols have shape (frames,).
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
            One sequence, or several laid end to end. NaN is a missing value. Symbols have shape (frames,).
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

    def fit(
        self,
        sequences: Iterable[ArrayLike],
        iterations: int = 10,
        *,
        tolerance: float | None = None,
        floor: ArrayLike | None = None,
    ) -> Self:
        """Train by Baum-Welch, starting from this model. Forbidden transitions stay forbidden.

        Parameters
        ----------
        sequences : iterable of array_like, each of shape (frames, D)
            They may differ in length. Pass a single sequence as ``[x]``.
        iterations : int, default 10
            The most steps.
        tolerance : float, optional
            Stop once a step changes the log-likelihood by less than this for each frame.
        floor : array_like, shape (D,), optional
            The least variance of a Gaussian. By default it is a thousandth of the data's, less any wild values.

        Returns
        -------
        GMMHMM or CategoricalHMM
            A new model. Its `trace` has the log-likelihood before each step.

        Examples
        --------
        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> x, _ = hmm.sample(2000, seed=0)
        >>> fitted = hmm.fit([x + 1], 100, tolerance=1e-5)
        >>> fitted.means.round().ravel(), len(fitted.trace) < 100
        (array([1., 4.]), True)
        """
        x, lengths = fitting.end_to_end(sequences, self.emissions.frames)
        learn = self.learning(x, floor)

        def step(model: Self) -> tuple[Self, float]:
            found = inference.forward_backward(model.chain, [model.emissions.log_likelihoods(x)], lengths)
            emissions = learn(model.emissions, found.posteriors[0])
            return model.updated(found.start_counts, found.transition_counts, emissions), found.log_likelihood

        model, trace = fitting.improve(copy.copy(self), step, iterations, tolerance and tolerance * len(x))
        vars(model).update(trace=trace)
        return model

    def bic(self, sequences: Iterable[ArrayLike]) -> float:
        """Weigh the fit against the number of parameters, by the Bayesian information criterion.

        Parameters
        ----------
        sequences : iterable of array_like, each of shape (frames, D)
            Those that the model was fitted to.

        Returns
        -------
        float
            Of several models for the same data, prefer the one with the lowest.

        Examples
        --------
        >>> from chmm import GMMHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> x, _ = hmm.sample(900, seed=0)
        >>> min((1, 2, 3), key=lambda states: GMMHMM.from_data([x], states).fit([x]).bic([x]))
        2
        """
        x, lengths = fitting.end_to_end(sequences, self.emissions.frames)
        return fitting.bic(self.score(x, lengths), self.free_parameters, fitting.is_observed(x))

    def save(self, path: storing.PathLike) -> None:
        """Write the model as one .npz file of plain arrays, which the `load` of its class reads.

        Parameters
        ----------
        path : str or path
            A file that exists is replaced.

        Examples
        --------
        >>> from chmm import GMMHMM
        >>> GMMHMM([1], [[1]], [[1]], [[[7]]], [[[1]]]).save("one.npz")
        >>> GMMHMM.load("one.npz").means.item()
        7.0
        """
        storing.save(path, self.arrays())

    @classmethod
    def load(cls, path: storing.PathLike) -> Self:
        """Read a model that `save` wrote. Nothing in the file is run as code.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        GMMHMM or CategoricalHMM

        Examples
        --------
        >>> from chmm import CategoricalHMM
        >>> CategoricalHMM([1], [[1]], [[0.25, 0.75]]).save("one.npz")
        >>> CategoricalHMM.load("one.npz").probabilities
        array([[0.25, 0.75]])
        """
        return storing.load(path, cls.restore)

    @classmethod
    def restore(cls, arrays: storing.Arrays) -> Self:
        """The inverse of `arrays`."""
        raise NotImplementedError

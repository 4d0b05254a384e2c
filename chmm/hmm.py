"""One chain with Gaussian-mixture emissions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from chmm import inference
from chmm.mixtures import GaussianMixtures, variance_floor
from chmm.transitions import Transitions, normalise

Frames = TypeVar("Frames")


class Sample(NamedTuple, Generic[Frames]):
    frames: Frames
    states: Frames


@dataclass(frozen=True, eq=False, init=False)
class GMMHMM:
    """`start` (S,), `transitions` (S, S), `weights` (S, M), and diagonal `means` and `variances` (S, M, D).

    `end` (S,) weights the state that a sequence ends in; by default any will do. A model never changes: `fit`
    returns a new one. Many sequences go fastest laid end to end in one `x`, with their `lengths`.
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
        chain, emissions = Transitions(start, transitions, end), GaussianMixtures(weights, means, variances)
        if chain.states != len(emissions.means):
            raise ValueError(f"there are {chain.states} states in the transitions, and {len(emissions.means)} in means")
        vars(self).update(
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
        """The log-likelihood of the frames `x` (frames, D)."""
        return inference.log_likelihood(self.chain, [self.emissions.log_likelihoods(x)], lengths)

    def decode(self, x: ArrayLike, lengths: inference.Lengths = None) -> np.ndarray:
        """The most probable path of states (frames,)."""
        return inference.viterbi(self.chain, [self.emissions.log_likelihoods(x)], lengths)[0]

    def posteriors(self, x: ArrayLike, lengths: inference.Lengths = None) -> np.ndarray:
        """State probabilities (frames, S) given all of `x`."""
        return inference.forward_backward(self.chain, [self.emissions.log_likelihoods(x)], lengths).posteriors[0]

    def filter(self, x: ArrayLike, lengths: inference.Lengths = None) -> np.ndarray:
        """State probabilities (frames, S) given no later frame."""
        return inference.forward_filter(self.chain, [self.emissions.log_likelihoods(x)], lengths)[0]

    def sample(self, frames: int, *, seed: int | np.random.Generator | None = None) -> Sample[np.ndarray]:
        rng = np.random.default_rng(seed)
        states = self.chain.sample(frames, rng)
        return Sample(self.emissions.sample(states, rng), states)

    def fit(self, sequences: Iterable[ArrayLike], iterations: int = 10, *, floor: ArrayLike | None = None) -> "GMMHMM":
        """Baum-Welch on (frames, D) arrays of any lengths. Forbidden transitions stay forbidden.

        No variance falls below `floor`, which by default is a thousandth of the data's.
        """
        arrays = [np.asarray(sequence) for sequence in sequences]
        lengths = [len(array) for array in arrays]
        if not sum(lengths):
            raise ValueError("there are no frames to fit")
        if any(array.ndim != 2 for array in arrays):
            raise ValueError("sequences must be a list of (frames, D) arrays; pass one sequence as [x]")
        x = self.emissions.frames(arrays[0] if len(arrays) == 1 else np.concatenate(arrays))
        floor = variance_floor(x) if floor is None else np.asarray(floor, float)
        model = self
        for _ in range(iterations):
            smoothed = inference.forward_backward(model.chain, [model.emissions.log_likelihoods(x)], lengths)
            emissions = model.emissions.reestimate(x, smoothed.posteriors[0], floor=floor)
            start = normalise(smoothed.start_counts, model.start)
            transitions = normalise(smoothed.transition_counts, model.transitions)
            model = GMMHMM(start, transitions, emissions.weights, emissions.means, emissions.variances, end=self.end)
        return model

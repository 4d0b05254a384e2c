"""Two chains, one for each speaker, that move together. Joint state `i * S + j` has A in state i and B in state j."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chmm import inference
from chmm.dyad import Dyad
from chmm.hmm import GMMHMM, Sample
from chmm.transitions import Transitions, normalise

PRIOR_FRAMES = 10.0


def couple(single: Transitions, joint_matrix: ArrayLike) -> Transitions:
    """The joint chain. The two speakers start independently."""
    return Transitions(np.kron(single.start, single.start), joint_matrix)


def count_joint_transitions(paths: Iterable[Dyad], states: int) -> np.ndarray:
    """How often each joint state (S * S,) follows each other on pairs of state paths."""
    counts = np.zeros((states**2, states**2))
    for a, b in paths:
        joint = a * states + b
        np.add.at(counts, (joint[:-1], joint[1:]), 1)
    return counts


def estimate_joint_matrix(
    counts: np.ndarray, single_matrix: np.ndarray, prior_frames: float = PRIOR_FRAMES
) -> np.ndarray:
    """A joint matrix that treats the speakers alike, from counts in one speaker order.

    Each row also gets `prior_frames` frames of two independent chains. That smooths over exactly the transitions
    that the topology allows, and leaves no row empty.
    """
    states = len(single_matrix)
    independent = np.kron(single_matrix, single_matrix)
    swapped = counts.reshape((states,) * 4).transpose(1, 0, 3, 2).reshape(counts.shape)
    return normalise((counts + swapped) * (independent > 0) + prior_frames * independent, independent)


def reestimate_joint_matrix(
    single: Transitions, joint_matrix: np.ndarray, evidence: list[Dyad], prior_frames: float = PRIOR_FRAMES
) -> np.ndarray:
    """One step of coupled Baum-Welch on tables of log-likelihoods."""
    tables = [np.concatenate(side) for side in zip(*evidence, strict=True)]
    smoothed = inference.forward_backward(couple(single, joint_matrix), tables, [len(dyad) for dyad in evidence])
    return estimate_joint_matrix(smoothed.transition_counts, single.matrix, prior_frames)


@dataclass(frozen=True, eq=False, init=False)
class CoupledHMM:
    """Both speakers emit by `hmm`, and move by `joint_transitions` (S * S, S * S).

    The methods take a `Dyad` of (frames, D) features and answer for each speaker.
    """

    hmm: GMMHMM
    joint_transitions: np.ndarray
    chain: Transitions

    def __init__(self, hmm: GMMHMM, joint_transitions: ArrayLike) -> None:
        chain = couple(hmm.chain, joint_transitions)
        vars(self).update(hmm=hmm, joint_transitions=chain.matrix, chain=chain)

    @classmethod
    def from_alignments(cls, hmm: GMMHMM, paths: Iterable[Dyad], *, prior_frames: float = PRIOR_FRAMES) -> "CoupledHMM":
        """Count the joint transitions on each dialogue's pair of state paths, in both speaker orders."""
        counts = count_joint_transitions(paths, hmm.chain.states)
        return cls(hmm, estimate_joint_matrix(counts, hmm.transitions, prior_frames))

    def _evidence(self, features: Dyad) -> Dyad:
        return features.map(self.hmm.emissions.log_likelihoods)

    def score(self, features: Dyad) -> float:
        return inference.log_likelihood(self.chain, self._evidence(features))

    def decode(self, features: Dyad) -> Dyad:
        """Each speaker's states (frames,) on the most probable joint path."""
        a, b = inference.viterbi(self.chain, self._evidence(features))
        return Dyad(a, b, features.rate)

    def posteriors(self, features: Dyad) -> Dyad:
        """Each speaker's state probabilities (frames, S) given all of both channels."""
        a, b = inference.forward_backward(self.chain, self._evidence(features)).posteriors
        return Dyad(a, b, features.rate)

    def filter(self, features: Dyad) -> Dyad:
        """Each speaker's state probabilities (frames, S) given no later frame."""
        a, b = inference.forward_filter(self.chain, self._evidence(features))
        return Dyad(a, b, features.rate)

    def sample(self, frames: int, *, rate: int = 100, seed: int | np.random.Generator | None = None) -> Sample[Dyad]:
        rng = np.random.default_rng(seed)
        a, b = np.divmod(self.chain.sample(frames, rng), self.hmm.chain.states)
        states = Dyad(a, b, rate)
        return Sample(states.map(lambda path: self.hmm.emissions.sample(path, rng)), states)

    def fit(
        self, dialogues: Iterable[Dyad], iterations: int = 10, *, prior_frames: float = PRIOR_FRAMES
    ) -> "CoupledHMM":
        """Coupled Baum-Welch on the joint transitions. As in the paper, the emissions stay as they are."""
        evidence = [self._evidence(features) for features in dialogues]
        if not sum(map(len, evidence)):
            raise ValueError("there are no frames to fit")
        matrix = self.joint_transitions
        for _ in range(iterations):
            matrix = reestimate_joint_matrix(self.hmm.chain, matrix, evidence, prior_frames)
        return CoupledHMM(self.hmm, matrix)

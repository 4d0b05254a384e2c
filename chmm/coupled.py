"""Two chains, one for each speaker, that move together. Joint state `i * S + j` has A in state i and B in state j."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chmm import inference
from chmm.dyad import Dyad
from chmm.hmm import GMMHMM, Sample
from chmm.transitions import Transitions, normalise

PRIOR_FRAMES = 10.0  # the weight, in each row of a joint matrix, of the belief that the speakers are independent


def couple(single: Transitions, joint_matrix: ArrayLike) -> Transitions:
    """The joint chain of two speakers who start independently by `single`, and move by `joint_matrix`."""
    return Transitions(np.kron(single.start, single.start), joint_matrix)


def count_joint_transitions(paths: Iterable[Dyad], states: int) -> np.ndarray:
    """Count (S * S, S * S) how often each joint state follows each other, on pairs of paths through S `states`."""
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
    by_speaker = counts.reshape(states, states, states, states)  # A's state and B's, then A's next and B's next
    swapped = by_speaker.transpose(1, 0, 3, 2).reshape(counts.shape)
    allowed = independent > 0
    return normalise((counts + swapped) * allowed + prior_frames * independent, independent)


def reestimate_joint_matrix(
    single: Transitions, joint_matrix: np.ndarray, evidence: list[Dyad], prior_frames: float = PRIOR_FRAMES
) -> np.ndarray:
    """One step of coupled Baum-Welch. `evidence` has a pair of log-likelihood tables (frames, S) for each dialogue."""
    tables = [np.concatenate(side) for side in zip(*evidence, strict=True)]
    lengths = [len(dialogue) for dialogue in evidence]
    smoothed = inference.forward_backward(couple(single, joint_matrix), tables, lengths)
    return estimate_joint_matrix(smoothed.transition_counts, single.matrix, prior_frames)


@dataclass(frozen=True, eq=False, init=False)
class CoupledHMM:
    """Two speakers who emit by the same HMM, and whose next states depend on both of their present ones.

    Parameters
    ----------
    hmm : GMMHMM
        Gives each speaker's S states, start probabilities and emissions.
    joint_transitions : array_like, shape (S * S, S * S)
        The probability of moving from the row's joint state to the column's. Joint state ``i * S + j`` has A in
        state i and B in state j. ``np.kron(hmm.transitions, hmm.transitions)`` makes the speakers independent.

    Attributes
    ----------
    chain : Transitions
        The joint chain, as `viterbi` and the other functions take it.

    Examples
    --------
    Here the speakers are never both in state 1 after the first frame, so B yields where A is the clearer:

    >>> from chmm import GMMHMM, CoupledHMM, Dyad
    >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
    >>> coupled = CoupledHMM(hmm, [[1 / 3, 1 / 3, 1 / 3, 0]] * 4)
    >>> a, b = coupled.decode(Dyad([[0.0], [3.0], [0.0]], [[0.0], [2.0], [2.0]]))
    >>> a.tolist(), b.tolist()
    ([0, 1, 0], [0, 0, 1])
    """

    hmm: GMMHMM
    joint_transitions: np.ndarray
    chain: Transitions

    def __init__(self, hmm: GMMHMM, joint_transitions: ArrayLike) -> None:
        chain = couple(hmm.chain, joint_transitions)
        # A frozen dataclass refuses plain assignment.
        vars(self).update(hmm=hmm, joint_transitions=chain.matrix, chain=chain)

    @classmethod
    def from_alignments(cls, hmm: GMMHMM, paths: Iterable[Dyad], *, prior_frames: float = PRIOR_FRAMES) -> CoupledHMM:
        """Count the joint transitions on known paths, in both speaker orders.

        Parameters
        ----------
        hmm : GMMHMM
            Each speaker's model. What its transitions forbid stays forbidden.
        paths : iterable of Dyad of int, shape (frames,)
            Both speakers' states in each dialogue.
        prior_frames : float, default 10
            Each row of counts also gets this many frames of two independent speakers.

        Returns
        -------
        CoupledHMM

        Examples
        --------
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> taking_turns = Dyad([1, 0] * 500, [0, 1] * 500)
        >>> CoupledHMM.from_alignments(hmm, [taking_turns]).joint_transitions[1].round(2)
        array([0.  , 0.01, 0.99, 0.  ])
        """
        counts = count_joint_transitions(paths, hmm.chain.states)
        return cls(hmm, estimate_joint_matrix(counts, hmm.transitions, prior_frames))

    def _evidence(self, features: Dyad) -> Dyad:
        return features.map(self.hmm.emissions.log_likelihoods)

    def score(self, features: Dyad) -> float:
        """Measure how probable a dialogue is under the model.

        Parameters
        ----------
        features : Dyad of shape (frames, D)
            Both speakers' frames.

        Returns
        -------
        float
            The natural logarithm of their joint density, or -inf if no path is possible.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> coupled = CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
        >>> round(coupled.score(Dyad([[0.0], [0.0]], [[3.0], [3.0]])), 1)
        -5.3
        """
        return inference.log_likelihood(self.chain, self._evidence(features))

    def decode(self, features: Dyad) -> Dyad:
        """Find the most probable joint path, by Viterbi's algorithm.

        Parameters
        ----------
        features : Dyad of shape (frames, D)
            Both speakers' frames.

        Returns
        -------
        Dyad of int, shape (frames,)
            Each speaker's states on that path.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> coupled = CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
        >>> a, b = coupled.decode(Dyad([[0.0], [3.0]], [[3.0], [3.0]]))
        >>> a.tolist(), b.tolist()
        ([0, 1], [1, 1])
        """
        a, b = inference.viterbi(self.chain, self._evidence(features))
        return Dyad(a, b, features.rate)

    def posteriors(self, features: Dyad) -> Dyad:
        """Find each speaker's state probabilities, given all of both speakers' frames.

        Parameters
        ----------
        features : Dyad of shape (frames, D)
            Both speakers' frames.

        Returns
        -------
        Dyad of float32, shape (frames, S)
            Each row sums to 1.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> coupled = CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
        >>> coupled.posteriors(Dyad([[1.5], [3.0]], [[0.0], [0.0]])).a.round(1)
        array([[0.1, 0.9],
               [0. , 1. ]], dtype=float32)
        """
        a, b = inference.forward_backward(self.chain, self._evidence(features)).posteriors
        return Dyad(a, b, features.rate)

    def filter(self, features: Dyad) -> Dyad:
        """Find each speaker's state probabilities, given no later frame of either.

        Parameters
        ----------
        features : Dyad of shape (frames, D)
            Both speakers' frames.

        Returns
        -------
        Dyad of float32, shape (frames, S)
            Each row sums to 1.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> coupled = CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
        >>> coupled.filter(Dyad([[1.5], [3.0]], [[0.0], [0.0]])).a.round(1)
        array([[0.5, 0.5],
               [0. , 1. ]], dtype=float32)
        """
        a, b = inference.forward_filter(self.chain, self._evidence(features))
        return Dyad(a, b, features.rate)

    def sample(self, frames: int, *, rate: int = 100, seed: int | np.random.Generator | None = None) -> Sample[Dyad]:
        """Draw a random dialogue.

        Parameters
        ----------
        frames : int
            Its length.
        rate : int, default 100
            The frames a second that the results state.
        seed : int or numpy.random.Generator, optional
            Makes the draw repeatable.

        Returns
        -------
        frames : Dyad of shape (frames, D)
            What each speaker emitted.
        states : Dyad of int, shape (frames,)
            The state that emitted each frame.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GMMHMM, CoupledHMM
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> coupled = CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
        >>> features, states = coupled.sample(200, seed=0)
        >>> features.a.shape, states.duration
        ((200, 1), 2.0)
        """
        rng = np.random.default_rng(seed)
        joint_path = self.chain.sample(frames, rng)
        a, b = np.divmod(joint_path, self.hmm.chain.states)
        states = Dyad(a, b, rate)
        return Sample(states.map(lambda path: self.hmm.emissions.sample(path, rng)), states)

    def fit(self, dialogues: Iterable[Dyad], iterations: int = 10, *, prior_frames: float = PRIOR_FRAMES) -> CoupledHMM:
        """Train the joint transitions by coupled Baum-Welch, treating the two speakers alike.

        As in the paper, the emissions stay as they are.

        Parameters
        ----------
        dialogues : iterable of Dyad, each of shape (frames, D)
            They may differ in length.
        iterations : int, default 10
            The number of steps. It does not stop early.
        prior_frames : float, default 10
            Each row of counts also gets this many frames of two independent speakers.

        Returns
        -------
        CoupledHMM
            A new model.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> coupled = CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
        >>> x, _ = hmm.sample(1000, seed=0)
        >>> in_step = Dyad(x, x)
        >>> coupled.fit([in_step]).score(in_step) > coupled.score(in_step)
        True
        """
        evidence = [self._evidence(features) for features in dialogues]
        if sum(len(dialogue) for dialogue in evidence) == 0:
            raise ValueError("there are no frames to fit")
        matrix = self.joint_transitions
        for _ in range(iterations):
            matrix = reestimate_joint_matrix(self.hmm.chain, matrix, evidence, prior_frames)
        return CoupledHMM(self.hmm, matrix)

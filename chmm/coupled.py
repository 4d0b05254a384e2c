"""Two chains that move together. `chmm.joint` says how their states are numbered."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chmm import fitting, inference, joint, storing
from chmm.dyad import Dyad
from chmm.hmm import HMM, Sample
from chmm.joint import PRIOR_FRAMES, Influence
from chmm.models import GMMHMM, CategoricalHMM, Seed
from chmm.transitions import Transitions, free_parameters

Chains = HMM | tuple[HMM, HMM]


@dataclass(frozen=True, eq=False, init=False)
class CoupledHMM:
    """Two chains, A and B, whose next states depend on both of their present ones.

    Parameters
    ----------
    hmm : GMMHMM or CategoricalHMM, or a pair of these
        Gives the states, start probabilities and emissions. One model serves both chains. With a pair, each has
        its own states, features and kind of emission.
    joint_transitions : array_like, shape (SA * SB, SA * SB), optional
        The probability of moving from the row's joint state to the column's. Joint state ``i * SB + j`` has A in
        state i and B in state j. A zero is forbidden exactly. By default the chains are independent.

    Attributes
    ----------
    a, b : GMMHMM or CategoricalHMM
        Each chain's own model. `hmm` is A's.
    chain : Transitions
        The joint chain, as `viterbi` and the other functions take it.
    trace : tuple of float
        If `fit` made the model, the log-likelihood before each of its steps.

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

    a: HMM
    b: HMM
    chain: Transitions
    trace: tuple[float, ...]

    def __init__(self, hmm: Chains, joint_transitions: ArrayLike | None = None) -> None:
        a, b = (hmm, hmm) if isinstance(hmm, HMM) else hmm
        matrix = np.kron(a.transitions, b.transitions) if joint_transitions is None else joint_transitions
        # A frozen dataclass refuses plain assignment.
        vars(self).update(a=a, b=b, chain=joint.couple(a.chain, matrix, b.chain), trace=())

    @property
    def hmm(self) -> HMM:
        return self.a

    @property
    def joint_transitions(self) -> np.ndarray:
        return self.chain.matrix

    @property
    def free_parameters(self) -> int:
        """How many values training may choose. What the chains share counts once."""
        matrix, models = self.joint_transitions, dict.fromkeys([self.a, self.b])
        own = sum(free_parameters(model.start) + model.emissions.free_parameters for model in models)
        return own + (joint.free_if_symmetric(matrix) if self._is_symmetric else free_parameters(matrix))

    @property
    def _is_symmetric(self) -> bool:
        return self.a is self.b and np.allclose(self.joint_transitions, joint.swap_chains(self.joint_transitions))

    @classmethod
    def from_data(
        cls, dialogues: Iterable[Dyad], states: int | tuple[int, int], components: int = 1, *, seed: Seed = 0
    ) -> CoupledHMM:
        """Find starting values for `fit`: a model for each chain, fitted to that chain's frames alone.

        Parameters
        ----------
        dialogues : iterable of Dyad
            A chain whose frames have shape (frames, D) gets Gaussians. One with shape (frames,) emits symbols.
        states : int, or a pair of these
            How many each chain has.
        components : int, default 1
            The number of Gaussians in each state.
        seed : int or numpy.random.Generator, default 0
            Another seed may lead to another fit.

        Returns
        -------
        CoupledHMM
            Its chains are still independent.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import CoupledHMM, Dyad
        >>> numbers, symbols = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) // 30
        >>> coupled = CoupledHMM.from_data([Dyad(numbers, symbols)], states=(2, 3))
        >>> coupled.a.means.shape, coupled.b.probabilities.shape, coupled.joint_transitions.shape
        ((2, 1, 4), (3, 3), (6, 6))
        """
        rng, models = np.random.default_rng(seed), list[HMM]()
        for sequences, count in zip(_sides(dialogues), np.broadcast_to(states, 2).tolist(), strict=True):
            if sequences and sequences[0].ndim == 1:
                models.append(CategoricalHMM.from_data(sequences, count, seed=rng).fit(sequences))
            else:
                models.append(GMMHMM.from_data(sequences, count, components, seed=rng).fit(sequences))
        return cls((models[0], models[1]))

    @classmethod
    def from_alignments(
        cls, hmm: Chains, paths: Iterable[Dyad], *, symmetric: bool | None = None, prior_frames: float = PRIOR_FRAMES
    ) -> CoupledHMM:
        """Count the joint transitions on known paths.

        Parameters
        ----------
        hmm : GMMHMM or CategoricalHMM, or a pair of these
            Each chain's model. What its transitions forbid stays forbidden.
        paths : iterable of Dyad of int, shape (frames,)
            Both chains' states in each dialogue.
        symmetric : bool, optional
            As for `fit`.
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
        independent = cls(hmm)
        a, b, matrix = independent.a, independent.b, independent.joint_transitions
        counts = joint.count_joint_transitions(paths, a.chain.states, b.chain.states)
        symmetric = independent._may_be_symmetric(symmetric)
        return cls(hmm, joint.estimate_joint_matrix(counts, prior_frames * matrix, matrix, symmetric=symmetric))

    def _may_be_symmetric(self, wanted: bool | None) -> bool:
        if wanted and self.a is not self.b:
            raise ValueError("symmetric chains must share one model, and these have their own")
        return self.a is self.b if wanted is None else wanted

    def _evidence(self, features: Iterable[np.ndarray]) -> list[np.ndarray]:
        return [model.emissions.log_likelihoods(x) for model, x in zip((self.a, self.b), features, strict=True)]

    def _end_to_end(self, dialogues: Iterable[Dyad]) -> tuple[Dyad, list[int]]:
        a_sequences, b_sequences = _sides(dialogues)
        a, lengths = fitting.end_to_end(a_sequences, self.a.emissions.frames)
        return Dyad(a, fitting.end_to_end(b_sequences, self.b.emissions.frames)[0]), lengths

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
        a, b = np.divmod(joint_path, self.b.chain.states)
        return Sample(Dyad(self.a.emissions.sample(a, rng), self.b.emissions.sample(b, rng), rate), Dyad(a, b, rate))

    def fit(
        self,
        dialogues: Iterable[Dyad],
        iterations: int = 10,
        *,
        symmetric: bool | None = None,
        emissions: bool = False,
        tolerance: float | None = None,
        prior_frames: float = PRIOR_FRAMES,
    ) -> CoupledHMM:
        """Train by coupled Baum-Welch, starting from this model. Forbidden joint transitions stay forbidden.

        Parameters
        ----------
        dialogues : iterable of Dyad, each of shape (frames, D)
            They may differ in length.
        iterations : int, default 10
            The most steps.
        symmetric : bool, optional
            Whether A and B are interchangeable, as the paper's speakers are. That pools their data, and erases who
            leads. By default they are so if they share one model.
        emissions : bool, default False
            Whether to train each chain's own model too. By default only the joint transitions change.
        tolerance : float, optional
            Stop once a step changes the log-likelihood by less than this for each frame.
        prior_frames : float, default 10
            Each row of counts also gets this many frames of two independent chains.

        Returns
        -------
        CoupledHMM
            A new model. Its `trace` has the log-likelihood before each step.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> x, _ = hmm.sample(1000, seed=0)
        >>> echoed = Dyad(x[1:], x[:-1] + 1)
        >>> fitted = CoupledHMM(hmm).fit([echoed], symmetric=False, emissions=True)
        >>> fitted.b.means.round().ravel(), fitted.trace[-1] > fitted.trace[0]
        (array([1., 4.]), True)
        """
        features, lengths = self._end_to_end(dialogues)
        symmetric = self._may_be_symmetric(symmetric)
        prior = prior_frames * np.kron(self.a.transitions, self.b.transitions)
        learn_chains = _ChainLearner(self, features, pooled=symmetric) if emissions else None
        fixed_evidence = None if emissions else self._evidence(features)

        def step(model: CoupledHMM) -> tuple[CoupledHMM, float]:
            found = inference.forward_backward(model.chain, fixed_evidence or model._evidence(features), lengths)
            matrix = joint.estimate_joint_matrix(
                found.transition_counts, prior, model.joint_transitions, symmetric=symmetric
            )
            chains = learn_chains(model, found) if learn_chains else (model.a, model.b)
            return CoupledHMM(chains, matrix), found.log_likelihood

        model, trace = fitting.improve(copy.copy(self), step, iterations, tolerance and tolerance * len(features))
        vars(model).update(trace=trace)
        return model

    def influence(self) -> Influence:
        """Measure who leads: how much each chain's state tells about the other's next one.

        Returns
        -------
        Influence
            `a_on_b` and `b_on_a` are transfer entropies in bits for each frame. Both are 0 for independent chains.

        Examples
        --------
        Here A moves at random, and B takes the state that A had:

        >>> from chmm import CategoricalHMM, CoupledHMM
        >>> coin = CategoricalHMM([0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 1]])
        >>> copying = [[0.5, 0, 0.5, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0.5, 0, 0.5]]
        >>> CoupledHMM(coin, copying).influence()
        Influence(a_on_b=1.0, b_on_a=0.0)
        """
        return joint.influence(self.chain, self.a.chain.states)

    def bic(self, dialogues: Iterable[Dyad]) -> float:
        """Weigh the fit against the number of parameters, by the Bayesian information criterion.

        Parameters
        ----------
        dialogues : iterable of Dyad
            Those that the model was fitted to.

        Returns
        -------
        float
            Of several models for the same data, prefer the one with the lowest. Two separate HMMs have the sum of
            their own.

        Examples
        --------
        >>> from chmm import GMMHMM, CoupledHMM, Dyad
        >>> hmm = GMMHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
        >>> x, _ = hmm.sample(1000, seed=0)
        >>> CoupledHMM(hmm).fit([Dyad(x, x)]).bic([Dyad(x, x)]) < 2 * hmm.bic([x])
        True
        """
        features, lengths = self._end_to_end(dialogues)
        score = inference.log_likelihood(self.chain, self._evidence(features), lengths)
        a, b = features.map(fitting.is_observed)
        return fitting.bic(score, self.free_parameters, a | b)

    def save(self, path: storing.PathLike) -> None:
        """Write the model as one .npz file of plain arrays.

        Parameters
        ----------
        path : str or path
            A file that exists is replaced.

        Examples
        --------
        >>> from chmm import GMMHMM, CoupledHMM
        >>> CoupledHMM(GMMHMM([1], [[1]], [[1]], [[[7]]], [[[1]]])).save("two.npz")
        >>> CoupledHMM.load("two.npz").b.means.item()
        7.0
        """
        chains = {"a": self.a} if self.a is self.b else {"a": self.a, "b": self.b}
        arrays = {f"{side}.{name}": array for side, model in chains.items() for name, array in model.arrays().items()}
        storing.save(path, {"joint_transitions": self.joint_transitions, **arrays})

    @classmethod
    def load(cls, path: storing.PathLike) -> CoupledHMM:
        """Read a model that `save` wrote. Nothing in the file is run as code.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        CoupledHMM

        Examples
        --------
        >>> from chmm import CategoricalHMM, CoupledHMM
        >>> CoupledHMM(CategoricalHMM([1], [[1]], [[0.25, 0.75]])).save("two.npz")
        >>> CoupledHMM.load("two.npz").a.probabilities
        array([[0.25, 0.75]])
        """

        def restore_chain(arrays: storing.Arrays, prefix: str) -> HMM:
            own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            return (CategoricalHMM if "probabilities" in own else GMMHMM).restore(own)

        def restore(arrays: storing.Arrays) -> CoupledHMM:
            matrix, a = arrays["joint_transitions"], restore_chain(arrays, "a.")
            return cls((a, restore_chain(arrays, "b.") if "b.start" in arrays else a), matrix)

        return storing.load(path, restore)


def _sides(dialogues: Iterable[Dyad]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """A's sequences, and B's."""
    if isinstance(dialogues, Dyad):
        raise ValueError("dialogues must be a list of Dyads; pass one as [dialogue]")
    dialogues = list(dialogues)
    return [dialogue.a for dialogue in dialogues], [dialogue.b for dialogue in dialogues]


class _ChainLearner:
    """Reestimates each chain's own model from a joint forward-backward pass, or if `pooled`, one model from both."""

    def __init__(self, start: CoupledHMM, features: Dyad, *, pooled: bool) -> None:
        if pooled:
            self._steps = [start.a.learning(np.concatenate(list(features)), None)]
        else:
            self._steps = [start.a.learning(features.a, None), start.b.learning(features.b, None)]

    def __call__(self, model: CoupledHMM, found: inference.Smoothed) -> tuple[HMM, HMM]:
        shape = model.a.chain.states, model.b.chain.states
        starts, moves = found.start_counts.reshape(shape), found.transition_counts.reshape(*shape, *shape)
        a_starts, a_moves, b_starts, b_moves = (
            starts.sum(axis=1),
            moves.sum((1, 3)),
            starts.sum(axis=0),
            moves.sum((0, 2)),
        )
        if len(self._steps) == 1:
            emissions = self._steps[0](model.a.emissions, np.concatenate(found.posteriors))
            shared = model.a.updated(a_starts + b_starts, a_moves + b_moves, emissions)
            return shared, shared
        learn_a, learn_b = self._steps
        return (
            model.a.updated(a_starts, a_moves, learn_a(model.a.emissions, found.posteriors[0])),
            model.b.updated(b_starts, b_moves, learn_b(model.b.emissions, found.posteriors[1])),
        )

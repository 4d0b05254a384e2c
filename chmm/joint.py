"""The transitions of two chains together. Joint state `i * S + j` has A in state i and B in state j, of B's S."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chmm import inference
from chmm.dyad import Dyad
from chmm.transitions import Transitions, normalise

PRIOR_FRAMES = 10.0  # the weight, in each row of a joint matrix, of the belief that the chains are independent
_SQUARINGS = 40  # so a chain is followed for 2 ** 40 frames


class Influence(NamedTuple):
    """How much each chain's present state tells about the other's next one, beyond that one's own present state.

    These are the transfer entropies, in bits for each frame. The chain with the greater influence leads.
    """

    a_on_b: float
    b_on_a: float


def couple(single: Transitions, joint_matrix: ArrayLike, partner: Transitions | None = None) -> Transitions:
    """The joint chain of two that start independently, and move by `joint_matrix`. By default both start alike."""
    return Transitions(np.kron(single.start, (partner or single).start), joint_matrix)


def count_joint_transitions(paths: Iterable[Dyad], states: int, partner_states: int | None = None) -> np.ndarray:
    """Count how often each joint state follows each other, on pairs of paths through so many states."""
    shape = states, partner_states or states
    counts = np.zeros((shape[0] * shape[1],) * 2)
    for a, b in paths:
        joint = np.ravel_multi_index((a, b), shape) if len(a) else a.astype(int)
        np.add.at(counts, (joint[:-1], joint[1:]), 1)
    return counts


def swap_chains(matrix: np.ndarray) -> np.ndarray:
    """A joint matrix of two chains of equally many states, with A and B exchanged."""
    states = round(len(matrix) ** 0.5)
    by_chain = matrix.reshape(states, states, states, states)  # A's state and B's, then A's next and B's next
    return by_chain.transpose(1, 0, 3, 2).reshape(matrix.shape)


def free_if_symmetric(matrix: np.ndarray) -> int:
    """How many values training may choose in a joint matrix in which each move is as likely as its mirror image."""
    numbers = np.arange(matrix.size).reshape(matrix.shape)
    moves = np.count_nonzero((matrix > 0) & (numbers <= swap_chains(numbers)))
    states = round(len(matrix) ** 0.5)
    return int(moves) - states * (states + 1) // 2  # each row that is not another's mirror image sums to 1


def estimate_joint_matrix(
    counts: np.ndarray, prior: np.ndarray, before: np.ndarray, *, symmetric: bool = True
) -> np.ndarray:
    """A joint matrix from counts, and `prior` counts that smooth them. What was forbidden `before` stays so.

    With `symmetric`, each move also counts as its mirror image, so that the chains are treated alike.
    """
    counts = counts + swap_chains(counts) if symmetric else counts
    return normalise((counts + prior) * (before > 0), before)


def reestimate_joint_matrix(single: Transitions, joint_matrix: np.ndarray, evidence: Sequence[Dyad]) -> np.ndarray:
    """One step of symmetric Baum-Welch. `evidence` has a pair of log-likelihood tables for each dialogue."""
    tables = [np.concatenate(side) for side in zip(*evidence, strict=True)]
    smoothed = inference.forward_backward(couple(single, joint_matrix), tables, [len(own) for own in evidence])
    prior = PRIOR_FRAMES * np.kron(single.matrix, single.matrix)
    return estimate_joint_matrix(smoothed.transition_counts, prior, joint_matrix)


def influence(chain: Transitions, a_states: int) -> Influence:
    """In the long run of a joint chain whose first part has `a_states`."""
    later = (chain.matrix + np.eye(chain.states)) / 2  # it visits the states as often, and never cycles
    for _ in range(_SQUARINGS):
        later = normalise(later @ later, later)
    shape = a_states, chain.states // a_states
    moves = ((chain.start @ later)[:, None] * chain.matrix).reshape(*shape, *shape)

    def bits(chances: np.ndarray) -> float:
        """From the chances (source's state, target's state, target's next state)."""

        def entropy(*summed: int) -> float:
            marginal = chances.sum(axis=summed)
            return float(-np.sum(marginal[marginal > 0] * np.log2(marginal[marginal > 0])))

        return max(entropy(0) - entropy(0, 2) - entropy() + entropy(2), 0.0)

    return Influence(a_on_b=bits(moves.sum(axis=2)), b_on_a=bits(moves.sum(axis=3).transpose(1, 0, 2)))

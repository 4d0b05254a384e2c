"""Inference as pure functions of transitions and log-likelihoods, for one chain or two coupled ones.

`evidence` holds one table of log-likelihoods (frames, S) for each chain: `[table]`, or a `Dyad` of them. With two,
joint state `i * S + j` has the sum of their columns i and j, and results come as one array for each chain. Several
sequences are laid end to end, with their `lengths`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from chmm import trellis
from chmm.runtime import parallel_map
from chmm.simd import LANES, lane_table
from chmm.stretches import Joins, Stretches
from chmm.transitions import Edges, Transitions
from chmm.trellis import IMPOSSIBLE

Evidence = Iterable[np.ndarray]
Lengths = Sequence[int] | None

_OUTSIDE = -1  # the state outside the sequence comes last (see `Transitions`)
_LEAST_POSSIBLE = IMPOSSIBLE / 2  # a total that includes even one impossible step is below this


class Smoothed(NamedTuple):
    """What `forward_backward` finds. With two chains, the counts are over the S * S joint states.

    Attributes
    ----------
    log_likelihood : float
        The natural logarithm of the probability of the evidence, summed over the sequences.
    posteriors : list of ndarray of float32, shape (frames, S)
        For each chain, its state probabilities given the whole sequence.
    start_counts : ndarray, shape (states,)
        The expected number of sequences that start in each state.
    transition_counts : ndarray, shape (states, states)
        The expected number of moves from the row's state to the column's.

    Examples
    --------
    >>> import numpy as np
    >>> from chmm import Transitions, forward_backward
    >>> alternating = Transitions([1, 0], [[0, 1], [1, 0]])
    >>> forward_backward(alternating, [np.zeros((4, 2))]).transition_counts.round()
    array([[0., 2.],
           [1., 0.]])
    """

    log_likelihood: float
    posteriors: list[np.ndarray]
    start_counts: np.ndarray
    transition_counts: np.ndarray


def _checked_tables(transitions: Transitions, evidence: Evidence) -> list[np.ndarray]:
    tables = [np.require(table, np.float32, ["C", "W"]) for table in evidence]
    aligned = all(table.ndim == 2 and len(table) == len(tables[0]) for table in tables)
    if len(tables) not in (1, 2) or not aligned:
        raise ValueError("evidence must be one or two tables of shape (frames, states) with the same frames")
    if np.prod([table.shape[1] for table in tables]) != transitions.states:
        raise ValueError(f"the evidence does not have the {transitions.states} states of the transitions")
    if not all(table.max(initial=0) < np.inf for table in tables):  # NaN fails this too
        raise ValueError("log-likelihoods must not be NaN or +inf")
    return tables


def _cut(transitions: Transitions, evidence: Evidence, lengths: Lengths) -> tuple[Stretches, int]:
    """Check the evidence and cut it up. Returns the stretches, and the number of chains."""
    tables = _checked_tables(transitions, evidence)
    frames = len(tables[0])
    sizes = np.array([frames] if lengths is None else lengths, np.int64)
    if sizes.sum() != frames or np.any(sizes < 0):
        raise ValueError(f"lengths must add up to the {frames} frames of the evidence")
    # The kernels always run two chains, so a single one gets a partner with one state and no evidence.
    partner = tables[1] if len(tables) == 2 else np.zeros((frames, 1), np.float32)
    return Stretches.cut(tables[0], partner, sizes), len(tables)


def _arrivals(edges: Edges, scores: np.ndarray) -> np.ndarray:
    """One transition on from each row of `scores`, in log probabilities."""
    arrived = np.empty_like(scores)
    trellis.arrive(edges, scores, lane_table(2, scores.shape[1]), arrived)
    return arrived


def _total(transitions: Transitions, stretches: Stretches, joins: Joins) -> float:
    """The log probability of all the sequences: what was gained along them, and the step out of each."""
    endings = _arrivals(transitions.forward, joins.exits[stretches.closes])[:, _OUTSIDE]
    total = joins.gains.sum() + endings.sum(dtype=float)
    return float(total) if total > _LEAST_POSSIBLE else -np.inf


def _require_possible(total: float) -> None:
    if total <= _LEAST_POSSIBLE:
        raise ValueError("the model gives this sequence no possible path")


def log_likelihood(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> float:
    """Measure how probable the evidence is, summed over all paths.

    Parameters
    ----------
    transitions : Transitions
        The chain: S states for one table of evidence, or S * S joint states for two.
    evidence : iterable of ndarray, each of shape (frames, S)
        Natural log-likelihoods for each chain: ``[table]``, or a `Dyad` of two tables.
    lengths : sequence of int, optional
        The number of frames in each sequence, if several are laid end to end.

    Returns
    -------
    float
        The natural logarithm of that probability, summed over the sequences, or -inf if no path is possible.

    Examples
    --------
    >>> import numpy as np
    >>> from chmm import Transitions, log_likelihood
    >>> chain = Transitions([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]])
    >>> round(log_likelihood(chain, [np.log([[0.5, 0.5], [0.5, 0.5]])]), 3)  # log(0.25)
    -1.386
    """
    stretches, _ = _cut(transitions, evidence, lengths)
    return _total(transitions, stretches, stretches.solve(transitions.forward, maximise=False))


def viterbi(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> list[np.ndarray]:
    """Find the most probable path.

    Parameters
    ----------
    transitions : Transitions
        The chain: S states for one table of evidence, or S * S joint states for two.
    evidence : iterable of ndarray, each of shape (frames, S)
        Natural log-likelihoods for each chain: ``[table]``, or a `Dyad` of two tables.
    lengths : sequence of int, optional
        The number of frames in each sequence, if several are laid end to end.

    Returns
    -------
    list of ndarray of int, shape (frames,)
        For each chain, its states on that path.

    Raises
    ------
    ValueError
        If no path is possible.

    Examples
    --------
    One doubtful frame is not worth two changes of state:

    >>> import numpy as np
    >>> from chmm import Transitions, viterbi
    >>> chain = Transitions([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]])
    >>> (path,) = viterbi(chain, [np.log([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]])])
    >>> path.tolist()
    [0, 0, 0]
    """
    stretches, chains = _cut(transitions, evidence, lengths)
    edges, closes = transitions.forward, stretches.closes
    joins = stretches.solve(edges, maximise=True)
    _require_possible(_total(transitions, stretches, joins))
    path = np.empty(len(stretches.a), np.int32)
    workspace = stretches.workspace(stretches.lengths.max(initial=0))
    trellis.trace(edges, stretches.where, tuple(joins), workspace, np.arange(len(stretches)), closes, path)
    if chains == 1:
        return [path]
    a, b = np.divmod(path, stretches.b.shape[1])
    return [a, b]


def forward_filter(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> list[np.ndarray]:
    """Find each state's probability in each frame, given the frames up to and including that one.

    Parameters
    ----------
    transitions : Transitions
        The chain: S states for one table of evidence, or S * S joint states for two.
    evidence : iterable of ndarray, each of shape (frames, S)
        Natural log-likelihoods for each chain: ``[table]``, or a `Dyad` of two tables.
    lengths : sequence of int, optional
        The number of frames in each sequence, if several are laid end to end.

    Returns
    -------
    list of ndarray of float32, shape (frames, S)
        For each chain, rows that sum to 1.

    Raises
    ------
    ValueError
        If no path is possible.

    Examples
    --------
    The second frame says nothing, so the belief from the first only fades:

    >>> import numpy as np
    >>> from chmm import Transitions, forward_filter
    >>> chain = Transitions([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]])
    >>> (beliefs,) = forward_filter(chain, [np.log([[0.9, 0.1], [0.5, 0.5]])])
    >>> beliefs.round(2)
    array([[0.9 , 0.1 ],
           [0.82, 0.18]], dtype=float32)
    """
    stretches, chains = _cut(transitions, evidence, lengths)
    edges = transitions.forward
    joins = stretches.solve(edges, maximise=False)
    _require_possible(joins.gains.sum())
    marginals = [np.empty_like(stretches.a), np.empty_like(stretches.b)]

    def run(chosen: np.ndarray) -> None:
        workspace = stretches.workspace(stretches.lengths.max(initial=0))
        table, scratch = workspace
        joint = lane_table(transitions.states)
        for first in range(0, len(chosen), LANES):
            batch = chosen[first : first + LANES]
            stretches.sweep(edges, maximise=False, joins=joins, chosen=batch, workspace=workspace)
            trellis.marginalise(table, stretches.firsts[batch], stretches.lengths[batch], joint, scratch, *marginals)

    parallel_map(run, stretches.share_out(np.arange(len(stretches)), edges))
    return marginals[:chains]


def forward_backward(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> Smoothed:
    """Find state probabilities given whole sequences, and the expected counts that Baum-Welch needs.

    Parameters
    ----------
    transitions : Transitions
        The chain: S states for one table of evidence, or S * S joint states for two.
    evidence : iterable of ndarray, each of shape (frames, S)
        Natural log-likelihoods for each chain: ``[table]``, or a `Dyad` of two tables.
    lengths : sequence of int, optional
        The number of frames in each sequence, if several are laid end to end.

    Returns
    -------
    Smoothed
        The `log_likelihood`, each chain's `posteriors` (frames, S), the `start_counts` and the `transition_counts`.

    Raises
    ------
    ValueError
        If no path is possible.

    Examples
    --------
    The first frame says nothing, so it borrows from the second:

    >>> import numpy as np
    >>> from chmm import Transitions, forward_backward
    >>> chain = Transitions([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]])
    >>> smoothed = forward_backward(chain, [np.log([[0.5, 0.5], [0.9, 0.1]])])
    >>> smoothed.posteriors[0].round(2)
    array([[0.82, 0.18],
           [0.9 , 0.1 ]], dtype=float32)
    >>> smoothed.transition_counts.round(2)
    array([[0.81, 0.01],
           [0.09, 0.09]])
    """
    stretches, chains = _cut(transitions, evidence, lengths)
    edges = transitions.forward
    joins = stretches.solve(edges, maximise=False)
    total = _total(transitions, stretches, joins)
    _require_possible(total)
    last_posteriors = _last_posteriors(transitions, stretches, joins)
    marginals = [np.empty_like(stretches.a), np.empty_like(stretches.b)]
    rows, edge_count = transitions.states + 1, len(edges.sources)

    def run(chosen: np.ndarray) -> np.ndarray:
        """Fill in the marginals of these stretches, and return each edge's expected count in them."""
        workspace = stretches.workspace(stretches.lengths.max(initial=0))
        joints, shares, lane_counts = lane_table(3, rows), lane_table(rows), lane_table(edge_count)
        counts = np.zeros(edge_count)
        ends = stretches.firsts[chosen], stretches.lengths[chosen], last_posteriors[chosen]
        tables, results = (joints, shares, lane_counts), (*marginals, counts)
        trellis.smooth(edges, stretches.where, tuple(joins), workspace, chosen, ends, tables, results)
        return counts

    counts_by_thread = parallel_map(run, stretches.share_out(np.arange(len(stretches)), edges))
    counts = edges.to_matrix(np.sum(counts_by_thread, axis=0))
    return Smoothed(
        log_likelihood=total,
        posteriors=marginals[:chains],
        start_counts=counts[_OUTSIDE, :_OUTSIDE],
        transition_counts=counts[:_OUTSIDE, :_OUTSIDE],
    )


def _last_posteriors(transitions: Transitions, stretches: Stretches, joins: Joins) -> np.ndarray:
    """The state probabilities (stretches, states + 1) at each stretch's last frame, given its whole sequence."""
    nothing_was_cut = stretches.opens.all()
    if nothing_was_cut:
        futures = joins.entries  # what follows each stretch is then what precedes it: the state outside
    else:
        backward_joins = stretches.reversed().solve(transitions.backward, maximise=False)
        futures = backward_joins.entries[::-1].copy()
    scores = joins.exits + _arrivals(transitions.backward, futures)
    posteriors = np.exp(scores - scores.max(axis=1, keepdims=True))
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    return posteriors

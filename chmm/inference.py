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


class Smoothed(NamedTuple):
    log_likelihood: float
    posteriors: list[np.ndarray]  # (frames, S) for each chain
    start_counts: np.ndarray  # expected, over the joint states
    transition_counts: np.ndarray


def _cut(transitions: Transitions, evidence: Evidence, lengths: Lengths) -> tuple[Stretches, int]:
    """The stretches, and the number of chains."""
    tables = [np.require(table, np.float32, ["C", "W"]) for table in evidence]
    if len(tables) not in (1, 2) or any(table.ndim != 2 or len(table) != len(tables[0]) for table in tables):
        raise ValueError("evidence must be one or two tables of shape (frames, states) with the same frames")
    if np.prod([table.shape[1] for table in tables]) != transitions.states:
        raise ValueError(f"the evidence does not have the {transitions.states} states of the transitions")
    if not all(table.max(initial=0) < np.inf for table in tables):
        raise ValueError("log-likelihoods must not be NaN or +inf")
    frames = len(tables[0])
    sizes = np.array([frames] if lengths is None else lengths, np.int64)
    if sizes.sum() != frames or np.any(sizes < 0):
        raise ValueError(f"lengths must add up to the {frames} frames of the evidence")
    partner = tables[1] if len(tables) == 2 else np.zeros((frames, 1), np.float32)
    return Stretches.cut(tables[0], partner, sizes), len(tables)


def _arrivals(edges: Edges, scores: np.ndarray) -> np.ndarray:
    """One transition on from each row of `scores`, in log probabilities."""
    arrived = np.empty_like(scores)
    trellis.arrive(edges, scores, lane_table(2, scores.shape[1]), arrived)
    return arrived


def _total(transitions: Transitions, stretches: Stretches, joins: Joins) -> float:
    endings = _arrivals(transitions.forward, joins.exits[stretches.closes])[:, -1]
    total = joins.gains.sum() + endings.sum(dtype=float)
    return float(total) if total > IMPOSSIBLE / 2 else -np.inf


def _require_possible(total: float) -> None:
    if total <= IMPOSSIBLE / 2:
        raise ValueError("the model gives this sequence no possible path")


def log_likelihood(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> float:
    """The log probability of the evidence, summed over the sequences."""
    stretches, _ = _cut(transitions, evidence, lengths)
    return _total(transitions, stretches, stretches.solve(transitions.forward, maximise=False))


def viterbi(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> list[np.ndarray]:
    """Each chain's states (frames,) on the most probable path."""
    stretches, chains = _cut(transitions, evidence, lengths)
    edges, closes = transitions.forward, stretches.closes
    joins = stretches.solve(edges, maximise=True)
    _require_possible(_total(transitions, stretches, joins))
    path = np.empty(len(stretches.a), np.int32)
    workspace = stretches.workspace(stretches.lengths.max(initial=0))
    trellis.trace(edges, stretches.where, tuple(joins), workspace, np.arange(len(stretches)), closes, path)
    return [path] if chains == 1 else list(np.divmod(path, stretches.b.shape[1]))


def forward_filter(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> list[np.ndarray]:
    """Each chain's state probabilities (frames, S) given the frames up to and including each one."""
    stretches, chains = _cut(transitions, evidence, lengths)
    edges = transitions.forward
    joins = stretches.solve(edges, maximise=False)
    _require_possible(joins.gains.sum())
    marginals = [np.empty_like(stretches.a), np.empty_like(stretches.b)]

    def run(chosen: np.ndarray) -> None:
        table, scratch = workspace = stretches.workspace(stretches.lengths.max(initial=0))
        joint = lane_table(transitions.states)
        for batch in (chosen[first : first + LANES] for first in range(0, len(chosen), LANES)):
            stretches.sweep(edges, False, joins, batch, workspace)
            trellis.marginalise(table, stretches.firsts[batch], stretches.lengths[batch], joint, scratch, *marginals)

    parallel_map(run, stretches.share_out(np.arange(len(stretches)), edges))
    return marginals[:chains]


def forward_backward(transitions: Transitions, evidence: Evidence, lengths: Lengths = None) -> Smoothed:
    """State probabilities given whole sequences, and the expected counts that Baum-Welch needs."""
    stretches, chains = _cut(transitions, evidence, lengths)
    edges = transitions.forward
    joins = stretches.solve(edges, maximise=False)
    total = _total(transitions, stretches, joins)
    _require_possible(total)
    # Where no sequence was cut, what follows each stretch is what precedes it: the state outside.
    uncut = stretches.opens.all()
    futures = (
        joins.entries
        if uncut
        else stretches.reversed().solve(transitions.backward, maximise=False).entries[::-1].copy()
    )
    last_scores = joins.exits + _arrivals(transitions.backward, futures)
    last_posteriors = np.exp(last_scores - last_scores.max(axis=1, keepdims=True))
    last_posteriors /= last_posteriors.sum(axis=1, keepdims=True)
    marginals = [np.empty_like(stretches.a), np.empty_like(stretches.b)]

    def run(chosen: np.ndarray) -> np.ndarray:
        workspace, rows = stretches.workspace(stretches.lengths.max(initial=0)), transitions.states + 1
        tables, counts = (
            (lane_table(3, rows), lane_table(rows), lane_table(len(edges.sources))),
            np.zeros(len(edges.sources)),
        )
        ends = stretches.firsts[chosen], stretches.lengths[chosen], last_posteriors[chosen]
        trellis.smooth(edges, stretches.where, tuple(joins), workspace, chosen, ends, tables, (*marginals, counts))
        return counts

    counts = edges.to_matrix(np.sum(parallel_map(run, stretches.share_out(np.arange(len(stretches)), edges)), axis=0))
    return Smoothed(total, marginals[:chains], counts[-1, :-1], counts[:-1, :-1])

"""Left-to-right models of labels, and how they join into one chain.

State `label * STATES_PER_LABEL + position` belongs to label number `label`. In an array of frame labels, `UNKNOWN`
marks frames that nothing is learned from.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from chmm import inference
from chmm.models import GMMHMM
from chmm.transitions import Transitions

STATES_PER_LABEL = 3
UNKNOWN = -1
# Large but finite, so that a label too short for its states borrows frames instead of leaving no path.
_OFF_LABEL_PENALTY = 1000
_SHORTEST_MEAN_VISIT = 1.1  # frames
_SPLIT_DEVIATIONS = 0.2  # how far each half of a split Gaussian moves from its mean


class Runs(NamedTuple):
    """For each run of equal values: its first index, the index after its last, and the value."""

    starts: np.ndarray
    stops: np.ndarray
    values: np.ndarray


class LabelModel(NamedTuple):
    """One label's left-to-right HMM."""

    hmm: GMMHMM
    stays: np.ndarray  # (STATES_PER_LABEL,): each state's chance of lasting one more frame


def runs(values: np.ndarray) -> Runs:
    """Find the runs of equal values in an array of shape (frames,).

    Examples
    --------
    >>> import numpy as np
    >>> from chmm.topology import runs
    >>> runs(np.array([7, 7, 3, 7]))
    Runs(starts=array([0, 2, 3]), stops=array([2, 3, 4]), values=array([7, 3, 7]))
    """
    has_ends = len(values) > 0
    changes = values[1:] != values[:-1]
    edges = np.flatnonzero(np.r_[has_ends, changes, has_ends])
    return Runs(edges[:-1], edges[1:], values[edges[:-1]])


def stay_probabilities(frames_per_visit: np.ndarray) -> np.ndarray:
    """Self-loop probabilities for these mean durations. No state is ever forced on after a single frame."""
    return 1 - 1 / np.maximum(frames_per_visit, _SHORTEST_MEAN_VISIT)


def fit_label_model(
    examples: Sequence[np.ndarray], *, floor: np.ndarray, components: int = 4, iterations: int = 6
) -> LabelModel:
    """Train one label on its examples (frames, D), each of which passes through all the states.

    The states begin as equal thirds with one Gaussian each. The heaviest Gaussians are then split, with Baum-Welch
    in between, so the result needs no random seed.
    """
    # An example with fewer frames than states is slowed down until it has enough.
    examples = [np.repeat(x, math.ceil(STATES_PER_LABEL / len(x)), axis=0) for x in examples]
    hmm = _from_equal_thirds(examples, floor)
    while hmm.weights.shape[1] < components:
        hmm = _split_heaviest(hmm.fit(examples, iterations, floor=floor), components)
    hmm = hmm.fit(examples, 2 * iterations, floor=floor)
    evidence = [hmm.emissions.log_likelihoods(np.concatenate(examples))]
    posteriors = inference.forward_backward(hmm.chain, evidence, [len(x) for x in examples]).posteriors[0]
    frames_per_visit = posteriors.sum(axis=0, dtype=float) / len(examples)
    return LabelModel(hmm, stay_probabilities(frames_per_visit))


def _from_equal_thirds(examples: Sequence[np.ndarray], floor: np.ndarray) -> GMMHMM:
    """A left-to-right model in which each state has one Gaussian, fitted to its third of every example."""
    split_examples = [np.array_split(x, STATES_PER_LABEL) for x in examples]
    thirds = [np.concatenate(parts) for parts in zip(*split_examples, strict=True)]
    stays = stay_probabilities(np.array([len(third) / len(examples) for third in thirds]))
    stays[-1] = 1  # the last state has nowhere to go
    matrix = np.diag(stays) + np.diag(1 - stays[:-1], 1)
    in_first_state, *_, in_last_state = np.eye(STATES_PER_LABEL)
    means = np.array([[third.mean(axis=0, dtype=float)] for third in thirds])
    variances = np.array([[np.maximum(third.var(axis=0, dtype=float), floor)] for third in thirds])
    return GMMHMM(in_first_state, matrix, np.ones((STATES_PER_LABEL, 1)), means, variances, end=in_last_state)


def _split_heaviest(hmm: GMMHMM, most: int) -> GMMHMM:
    """Double the components of each state, up to `most`."""
    states, present = hmm.weights.shape
    added = min(present, most - present)
    heaviest = np.argsort(-hmm.weights, axis=1)[:, :added]
    split = np.arange(states)[:, None], heaviest  # an index of (state, component)
    nudge = _SPLIT_DEVIATIONS * np.sqrt(hmm.variances[split])
    weights, means = hmm.weights.copy(), hmm.means.copy()
    weights[split] /= 2
    means[split] -= nudge
    return GMMHMM(
        hmm.start,
        hmm.transitions,
        np.hstack([weights, weights[split]]),
        np.hstack([means, hmm.means[split] + nudge]),
        np.hstack([hmm.variances, hmm.variances[split]]),
        end=hmm.end,
    )


def join_labels(tracks: Iterable[np.ndarray], stays: np.ndarray, allowed: np.ndarray) -> Transitions:
    """One chain over all labels, from their `stays` (labels, STATES_PER_LABEL) and the bigrams of frame `tracks`.

    Each pair of labels in `allowed` (labels, labels) counts once more than it was seen; the others stay forbidden.
    """
    labels = len(stays)
    bigrams, frames = np.ones((labels, labels)), np.ones(labels)
    for track in tracks:
        order = runs(track).values
        earlier, later = order[:-1], order[1:]
        known = (earlier != UNKNOWN) & (later != UNKNOWN)
        np.add.at(bigrams, (earlier[known], later[known]), 1)
        frames += np.bincount(track[track != UNKNOWN], minlength=labels)
    bigrams *= allowed

    # Within a label, a state stays or moves on to the next.
    leaves = 1 - stays
    onward = np.column_stack([leaves[:, :-1], np.zeros(labels)])
    matrix = np.diag(stays.ravel()) + np.diag(onward.ravel()[:-1], 1)

    # From its last state, a label moves to the first state of another.
    first_states = slice(0, None, STATES_PER_LABEL)
    last_states = slice(STATES_PER_LABEL - 1, None, STATES_PER_LABEL)
    matrix[last_states, first_states] += leaves[:, -1:] * bigrams / bigrams.sum(axis=1, keepdims=True)

    # A recording may begin anywhere, even in the middle of a word.
    start = np.repeat(frames / frames.sum() / STATES_PER_LABEL, STATES_PER_LABEL)
    return Transitions(start, matrix)


def constrain(log_likelihoods: np.ndarray, track: np.ndarray) -> np.ndarray:
    """Evidence under which a path follows the frame labels `track`, and chooses only the state within each."""
    state_labels = np.arange(log_likelihoods.shape[1]) // STATES_PER_LABEL
    off_label = (track[:, None] != state_labels) & (track[:, None] != UNKNOWN)
    return log_likelihoods - np.float32(_OFF_LABEL_PENALTY) * off_label


def mark_before(track: np.ndarray, onsets: np.ndarray, frames: int, *, over: Sequence[int], label: int) -> np.ndarray:
    """Give `label` to up to `frames` frames before each onset, stopping at the first whose label is not in `over`."""
    marked = track.copy()
    for onset in onsets:
        start = max(0, onset - frames)
        blocked = np.flatnonzero(~np.isin(track[start:onset], over))
        if len(blocked) > 0:
            start += blocked[-1] + 1
        marked[start:onset] = label
    return marked


def replace_short(track: np.ndarray, labels: Sequence[int], frames: int, *, by: int) -> np.ndarray:
    """The duration threshold: runs of `labels` under `frames` long become `by`."""
    starts, stops, values = runs(track)
    short = np.isin(values, labels) & (stops - starts < frames)
    return np.repeat(np.where(short, by, values), stops - starts).astype(track.dtype)

"""Left-to-right models of labels, and how they join into one chain.

State `label * STATES_PER_LABEL + position` belongs to label number `label`. In an array of frame labels, `UNKNOWN`
marks frames that nothing is learned from.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from chmm import inference
from chmm.hmm import GMMHMM
from chmm.transitions import Transitions

STATES_PER_LABEL = 3
UNKNOWN = -1
# Large but finite, so that a label too short for its states borrows frames instead of leaving no path.
_OFF_LABEL_PENALTY = 1000


class Runs(NamedTuple):
    starts: np.ndarray
    stops: np.ndarray
    values: np.ndarray


class LabelModel(NamedTuple):
    hmm: GMMHMM
    stays: np.ndarray  # (STATES_PER_LABEL,): each state's chance of lasting one more frame


def runs(values: np.ndarray) -> Runs:
    """The stretches of equal values."""
    edges = np.flatnonzero(np.r_[len(values) > 0, values[1:] != values[:-1], len(values) > 0])
    return Runs(edges[:-1], edges[1:], values[edges[:-1]])


def stay_probabilities(frames_per_visit: np.ndarray) -> np.ndarray:
    """Self-loop probabilities for these mean durations. No state is ever forced on after a single frame."""
    return 1 - 1 / np.maximum(frames_per_visit, 1.1)


def fit_label_model(
    examples: Sequence[np.ndarray], *, floor: np.ndarray, components: int = 4, iterations: int = 6
) -> LabelModel:
    """Train one label on its examples (frames, D), each of which passes through all the states.

    The states begin as equal thirds with one Gaussian each. The heaviest Gaussians are then split, with Baum-Welch
    in between, so the result needs no random seed.
    """
    examples = [np.repeat(x, -(-STATES_PER_LABEL // len(x)), axis=0) for x in examples]
    thirds = [
        np.concatenate(part) for part in zip(*(np.array_split(x, STATES_PER_LABEL) for x in examples), strict=True)
    ]
    stays = stay_probabilities(np.array([len(part) / len(examples) for part in thirds]))
    matrix = np.diag(np.r_[stays[:-1], 1]) + np.diag(1 - stays[:-1], 1)
    first, *_, last = np.eye(STATES_PER_LABEL)
    means = np.array([[part.mean(axis=0, dtype=float)] for part in thirds])
    variances = np.array([[np.maximum(part.var(axis=0, dtype=float), floor)] for part in thirds])
    hmm = GMMHMM(first, matrix, np.ones((STATES_PER_LABEL, 1)), means, variances, end=last)
    while hmm.weights.shape[1] < components:
        hmm = _split_heaviest(hmm.fit(examples, iterations, floor=floor), components)
    hmm = hmm.fit(examples, 2 * iterations, floor=floor)
    evidence = [hmm.emissions.log_likelihoods(np.concatenate(examples))]
    occupancy = inference.forward_backward(hmm.chain, evidence, [len(x) for x in examples]).posteriors[0]
    return LabelModel(hmm, stay_probabilities(occupancy.sum(axis=0, dtype=float) / len(examples)))


def _split_heaviest(hmm: GMMHMM, most: int) -> GMMHMM:
    """Double the components of each state, up to `most`."""
    present = hmm.weights.shape[1]
    states = np.arange(len(hmm.weights))[:, None]
    split = states, np.argsort(-hmm.weights, axis=1)[:, : min(present, most - present)]
    weights, means, nudge = hmm.weights.copy(), hmm.means.copy(), 0.2 * np.sqrt(hmm.variances[split])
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
        known = (order[:-1] != UNKNOWN) & (order[1:] != UNKNOWN)
        np.add.at(bigrams, (order[:-1][known], order[1:][known]), 1)
        frames += np.bincount(track[track != UNKNOWN], minlength=labels)
    bigrams *= allowed
    leaves = 1 - stays
    onward = np.column_stack([leaves[:, :-1], np.zeros(labels)])
    matrix = np.diag(stays.ravel()) + np.diag(onward.ravel()[:-1], 1)
    exits, entries = slice(STATES_PER_LABEL - 1, None, STATES_PER_LABEL), slice(None, None, STATES_PER_LABEL)
    matrix[exits, entries] += leaves[:, -1:] * bigrams / bigrams.sum(axis=1, keepdims=True)
    # A recording may begin anywhere, even in the middle of a word.
    return Transitions(np.repeat(frames / frames.sum() / STATES_PER_LABEL, STATES_PER_LABEL), matrix)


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
        marked[start + (blocked[-1] + 1 if len(blocked) else 0) : onset] = label
    return marked


def replace_short(track: np.ndarray, labels: Sequence[int], frames: int, *, by: int) -> np.ndarray:
    """The duration threshold: runs of `labels` under `frames` long become `by`."""
    starts, stops, values = runs(track)
    short = np.isin(values, labels) & (stops - starts < frames)
    return np.repeat(np.where(short, by, values), stops - starts).astype(track.dtype)

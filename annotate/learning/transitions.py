"""Learns a decoder's transitions from frame labels, and calibrates its class priors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotate.detection.decoder import PRE_FEEDBACK, PRE_FILLER, Decoder
from annotate.labels.spans import FEEDBACK, FILLER, SILENCE, SPEECH
from annotate.learning.settings import Coupling
from annotate.metrics.scoring import Counts
from chmm import Dyad, Transitions, viterbi
from chmm.coupled import count_joint_transitions, estimate_joint_matrix, reestimate_joint_matrix
from chmm.topology import STATES_PER_LABEL, UNKNOWN, constrain, join_labels, mark_before, runs, stay_probabilities

Channels = Sequence[np.ndarray]  # one array for each channel of a recording

PRE_FILLER_FRAMES, PRE_FEEDBACK_FRAMES = 50, 100
_COUPLED_ITERATIONS = 3
_USUAL_FRAMES = 40
_BIAS_STEPS = (2.0, 1.0, 0.5, 0.25)  # in the scorer's own units
_MOST_STEPS = 6


def _onsets(track: np.ndarray, label: int) -> np.ndarray:
    starts, _, values = runs(track)
    return starts[values == label]


def add_pre_labels(labels: Sequence[str], recordings: list[list[np.ndarray]]) -> list[str]:
    """Mark, in place, the time before each filler and the partner's speech before each feedback token.

    Returns the labels, with whichever of the two internal ones got any frames.
    """
    labels = list(labels)
    silence, speech = labels.index(SILENCE), labels.index(SPEECH)
    rules = (
        (PRE_FILLER, FILLER, PRE_FILLER_FRAMES, [silence, speech], False),
        (PRE_FEEDBACK, FEEDBACK, PRE_FEEDBACK_FRAMES, [speech], True),
    )
    for name, token, frames, over, in_partner in rules:
        if token not in labels:
            continue
        for tracks in recordings:
            if len(tracks) == 2 or not in_partner:
                onsets = [_onsets(track, labels.index(token)) for track in tracks]
                pairs = zip(tracks, onsets[::-1] if in_partner else onsets, strict=True)
                tracks[:] = [mark_before(track, at, frames, over=over, label=len(labels)) for track, at in pairs]
        if any((track == len(labels)).any() for tracks in recordings for track in tracks):
            labels.append(name)
    return labels


def label_stays(recordings: Sequence[Channels], labels: int) -> np.ndarray:
    """Self-loop probabilities (labels, STATES_PER_LABEL) under which each label lasts as long as it does here."""
    frames, visits = np.full(labels, float(_USUAL_FRAMES)), np.ones(labels)
    for track in (track for tracks in recordings for track in tracks):
        starts, stops, values = runs(track)
        known = values != UNKNOWN
        frames += np.bincount(values[known], (stops - starts)[known], labels)
        visits += np.bincount(values[known], minlength=labels)
    return np.tile(stay_probabilities(frames / visits / STATES_PER_LABEL)[:, None], STATES_PER_LABEL)


def fit_single_chain(labels: Sequence[str], recordings: Sequence[Channels], stays: np.ndarray) -> Transitions:
    allowed = np.ones((len(labels), len(labels)), bool)
    if PRE_FILLER in labels:
        allowed[labels.index(PRE_FILLER)] = [label == FILLER for label in labels]
    return join_labels((track for tracks in recordings for track in tracks), stays, allowed)


def fit_joint_matrix(
    single: Transitions, recordings: Sequence[Channels], evidence: Sequence[Channels], coupling: Coupling
) -> np.ndarray | None:
    """Count the joint transitions on alignments to the labels. Without two-channel recordings there are none."""
    pieces = []
    for tracks, tables in zip(recordings, evidence, strict=True):
        if len(tracks) == 2 and coupling != "none":
            both = Dyad(constrain(tables[0], tracks[0]), constrain(tables[1], tracks[1]))
            starts, stops, known = runs((tracks[0] != UNKNOWN) & (tracks[1] != UNKNOWN))
            pieces += [both[start:stop] for start, stop in zip(starts[known], stops[known], strict=True)]
    if not pieces:
        return None
    lengths = [len(piece) for piece in pieces]
    a, b = (viterbi(single, [np.concatenate(side)], lengths)[0] for side in zip(*pieces, strict=True))
    alignment, ends = Dyad(a, b), np.cumsum(lengths)
    counts = count_joint_transitions(
        (alignment[end - n : end] for n, end in zip(lengths, ends, strict=True)), single.states
    )
    matrix = estimate_joint_matrix(counts, single.matrix)
    for _ in range(_COUPLED_ITERATIONS if coupling == "baum-welch" else 0):
        matrix = reestimate_joint_matrix(single, matrix, pieces)
    return matrix


def calibrate_priors(decoder: Decoder, recordings: Sequence[Channels], tables: Sequence[Channels]) -> Decoder:
    """Climb to the token biases with the best frame F on these recordings, in ever smaller steps.

    Left alone, maximum likelihood finds rare labels far too often. Tokens seldom compete for the same frames, so all
    the biases move at once, each judged by its own label's F.
    """
    groups = []  # mono and two-channel recordings, each laid end to end
    for channels in (1, 2):
        if chosen := [index for index, tracks in enumerate(recordings) if len(tracks) == channels]:
            truth = np.concatenate([recordings[index][side] for side in range(channels) for index in chosen])
            joined = [np.concatenate([tables[index][side] for index in chosen]) for side in range(channels)]
            groups.append((truth, joined, [len(recordings[index][0]) for index in chosen]))

    def with_biases(token_biases: np.ndarray) -> Decoder:
        biases = decoder.biases.copy()
        biases[decoder.tokens] = token_biases
        return replace(decoder, biases=biases)

    def frame_f(token_biases: np.ndarray) -> np.ndarray:
        trial, totals = with_biases(token_biases), [Counts()] * len(decoder.tokens)
        for truth, joined, lengths in groups:
            found = np.concatenate(trial.decode([trial.weigh(table.copy()) for table in joined], lengths))
            for position, token in enumerate(decoder.tokens):
                true, hit = truth == token, (found == token) & (truth != UNKNOWN)
                totals[position] += Counts(*(int(np.count_nonzero(mask)) for mask in (true & hit, true, hit)))
        return np.array([counts.f for counts in totals])

    biases = decoder.biases[decoder.tokens]
    best = frame_f(biases)
    for step in _BIAS_STEPS:
        for direction in (-1, 1):
            for _ in range(_MOST_STEPS):
                moved = biases + direction * step * decoder.scale
                better = (scores := frame_f(moved)) > best
                biases, best = np.where(better, moved, biases), np.maximum(scores, best)
                if not better.any():
                    break
    return with_biases(biases)

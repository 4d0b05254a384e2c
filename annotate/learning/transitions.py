"""Learns a decoder's transitions from frame labels."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from annotate.detection.decoder import PRE_FEEDBACK, PRE_FILLER
from annotate.detection.group import partner_tables
from annotate.labels.spans import FEEDBACK, FILLER, SILENCE, SPEECH
from annotate.learning.settings import Coupling
from chmm import Dyad, Transitions, viterbi
from chmm.joint import PRIOR_FRAMES, count_joint_transitions, estimate_joint_matrix, reestimate_joint_matrix
from chmm.topology import STATES_PER_LABEL, UNKNOWN, constrain, join_labels, mark_before, runs, stay_probabilities

Channels = Sequence[np.ndarray]  # one array for each speaker of a recording

PRE_FILLER_FRAMES, PRE_FEEDBACK_FRAMES = 50, 100
_COUPLED_ITERATIONS = 3
_USUAL_FRAMES = 40  # each label is taken to have been seen once for so long, besides what the corpus shows


def _onsets(track: np.ndarray, label: int) -> np.ndarray:
    starts, _, values = runs(track)
    return starts[values == label]


def add_pre_labels(labels: Sequence[str], recordings: list[list[np.ndarray]]) -> list[str]:
    """Mark, in place, the time before each filler and the others' speech before each feedback token.

    Returns the labels, with whichever of the two internal ones got any frames.
    """
    labels = list(labels)
    silence, speech = labels.index(SILENCE), labels.index(SPEECH)
    for name, token in ((PRE_FILLER, FILLER), (PRE_FEEDBACK, FEEDBACK)):
        if token not in labels:
            continue
        number = len(labels)
        for tracks in recordings:
            onsets = [_onsets(track, labels.index(token)) for track in tracks]
            for speaker, track in enumerate(tracks):
                if name == PRE_FILLER:
                    track = mark_before(track, onsets[speaker], PRE_FILLER_FRAMES, over=[silence, speech], label=number)
                elif others := onsets[:speaker] + onsets[speaker + 1 :]:
                    track = mark_before(track, np.concatenate(others), PRE_FEEDBACK_FRAMES, over=[speech], label=number)
                tracks[speaker] = track
        if any((track == number).any() for tracks in recordings for track in tracks):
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


def _known_pairs(tracks: Channels, tables: Channels) -> Iterator[Dyad]:
    """Each speaker's evidence beside their partner's, held to the labels, wherever everyone's labels are known."""
    if len(tracks) == 1:
        return
    held = [constrain(table, track) for table, track in zip(tables, tracks, strict=True)]
    starts, stops, known = runs(np.all([track != UNKNOWN for track in tracks], axis=0))
    pairs = (Dyad(own, partner) for own, partner in zip(held, partner_tables(held), strict=True))
    # The counts are made symmetric later, so two speakers are one pair and not two.
    for pair in islice(pairs, 1) if len(tracks) == 2 else pairs:
        yield from (pair[start:stop] for start, stop in zip(starts[known], stops[known], strict=True))


def fit_joint_matrix(
    single: Transitions, recordings: Sequence[Channels], evidence: Sequence[Channels], coupling: Coupling
) -> np.ndarray | None:
    """Count the joint transitions on alignments to the labels. Recordings of one speaker give none."""
    if coupling == "none":
        return None
    pieces = [piece for pair in zip(recordings, evidence, strict=True) for piece in _known_pairs(*pair)]
    if not pieces:
        return None
    lengths = [len(piece) for piece in pieces]
    a, b = (viterbi(single, [np.concatenate(side)], lengths)[0] for side in zip(*pieces, strict=True))
    alignment, ends = Dyad(a, b), np.cumsum(lengths)
    counts = count_joint_transitions(
        (alignment[end - n : end] for n, end in zip(lengths, ends, strict=True)), single.states
    )
    independent = np.kron(single.matrix, single.matrix)
    matrix = estimate_joint_matrix(counts, PRIOR_FRAMES * independent, independent)
    for _ in range(_COUPLED_ITERATIONS if coupling == "baum-welch" else 0):
        matrix = reestimate_joint_matrix(single, matrix, pieces)
    return matrix

"""Makes room in a neural model for more token labels, without changing what it finds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotate.detection.decoder import Decoder
from annotate.detection.detector import Detector
from annotate.detection.network_scorer import NetworkScorer
from annotate.labels.spans import SILENCE
from annotate.learning.training_data import Example
from annotate.learning.transitions import fit_single_chain, label_stays
from chmm import Transitions
from chmm.topology import STATES_PER_LABEL

# The chance that a new label follows an old one. It is small, so that the old labels' paths keep their scores.
_ENTRY_CHANCE = 0.01
_NEVER = -100.0  # added to a logit


def with_labels(start: Detector, new: Sequence[str], examples: Sequence[Example]) -> Detector:
    """A model that also has the `new` labels, as its last outputs. None of its heads ever chooses them.

    The `examples` say how long the new labels last, and what follows them.
    """
    if not new:
        return start
    scorer = start.scorer
    assert isinstance(scorer, NetworkScorer)
    labels = (*scorer.outputs, *new, *scorer.labels[len(scorer.outputs) :])

    def widened(head: np.ndarray) -> np.ndarray:
        never = head[:, [scorer.outputs.index(SILENCE)] * len(new)]
        never[-1] += _NEVER
        return np.hstack([head, never])

    specialists = tuple(specialist._replace(head=widened(specialist.head)) for specialist in scorer.specialists)
    wider = replace(scorer, head=widened(scorer.head), labels=labels, specialists=specialists)
    return replace(start, scorer=wider, decoder=_widen_decoder(start.decoder, labels, examples))


def _widen_decoder(old: Decoder, labels: tuple[str, ...], examples: Sequence[Example]) -> Decoder:
    """A decoder of `labels`, in which the old ones move among themselves as they did."""
    old_labels = np.array([labels.index(label) for label in old.labels])
    new_labels = np.setdiff1d(np.arange(len(labels)), old_labels)
    old_states = (old_labels[:, None] * STATES_PER_LABEL + np.arange(STATES_PER_LABEL)).ravel()
    recordings = [example.tracks(labels) for example in examples]
    fitted = fit_single_chain(labels, recordings, label_stays(recordings, len(labels)))

    matrix = np.array(fitted.matrix)
    matrix[old_states] = 0
    matrix[np.ix_(old_states, old_states)] = old.single.matrix
    new_entries = new_labels * STATES_PER_LABEL
    for last_state in old_states[STATES_PER_LABEL - 1 :: STATES_PER_LABEL]:
        stay = matrix[last_state, last_state]
        matrix[last_state] *= 1 - _ENTRY_CHANCE * len(new_labels)
        matrix[last_state, new_entries] = (1 - stay) * _ENTRY_CHANCE
        matrix[last_state, last_state] = stay

    first_states = np.full(len(matrix), _ENTRY_CHANCE / STATES_PER_LABEL)
    first_states[old_states] = old.single.start
    biases = np.zeros(len(labels))
    biases[old_labels] = old.biases
    joint = None if old.joint_matrix is None else _widen_joint(old.joint_matrix, matrix, old_states)
    single = Transitions(first_states / first_states.sum(), matrix)
    return replace(old, labels=labels, single=single, joint_matrix=joint, biases=biases)


def _widen_joint(old_joint: np.ndarray, single_matrix: np.ndarray, old_states: np.ndarray) -> np.ndarray:
    """Two speakers stay coupled as they were among the `old_states`, and are independent in the others."""
    joint = np.kron(single_matrix, single_matrix)
    old_pairs = (old_states[:, None] * len(single_matrix) + old_states).ravel()
    among_old = np.ix_(old_pairs, old_pairs)
    joint[among_old] = old_joint * joint[among_old].sum(axis=1, keepdims=True)
    return joint

"""Tunes how readily a decoder finds each token label. Left alone, maximum likelihood finds rare ones far too often."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotate.detection.decoder import Decoder
from annotate.learning.transitions import Channels
from annotate.metrics.counts import Counts
from annotate.support.progress import with_progress
from chmm.topology import UNKNOWN

_BIAS_STEPS = (2.0, 1.0, 0.5, 0.25)  # in the scorer's own units
_MOST_STEPS = 6  # of each size, in each direction


class _Batch(NamedTuple):
    """Recordings with equally many speakers, laid end to end so that they are decoded in one call."""

    truth: np.ndarray  # every frame's label: all of the first speakers', then all of the second's, and so on
    tables: list[np.ndarray]
    lengths: list[int]


def _batches(recordings: Sequence[Channels], tables: Sequence[Channels]) -> list[_Batch]:
    batches = []
    for speakers in sorted(set(map(len, recordings))):
        chosen = [index for index, tracks in enumerate(recordings) if len(tracks) == speakers]
        truth = np.concatenate([recordings[index][side] for side in range(speakers) for index in chosen])
        joined = [np.concatenate([tables[index][side] for index in chosen]) for side in range(speakers)]
        batches.append(_Batch(truth, joined, [len(recordings[index][0]) for index in chosen]))
    return batches


def _with_biases(decoder: Decoder, token_biases: np.ndarray) -> Decoder:
    biases = decoder.biases.copy()
    biases[decoder.tokens] = token_biases
    return replace(decoder, biases=biases)


def _frame_f(decoder: Decoder, batches: Sequence[_Batch]) -> np.ndarray:
    """(tokens,): each token label's frame F."""
    totals = [Counts()] * len(decoder.tokens)
    for truth, tables, lengths in batches:
        found = np.concatenate(decoder.decode([decoder.weigh(table.copy()) for table in tables], lengths))
        for position, token in enumerate(decoder.tokens):
            true, hit = truth == token, (found == token) & (truth != UNKNOWN)
            totals[position] += Counts(*(int(np.count_nonzero(mask)) for mask in (true & hit, true, hit)))
    return np.array([counts.f for counts in totals])


def calibrate_priors(decoder: Decoder, recordings: Sequence[Channels], tables: Sequence[Channels]) -> Decoder:
    """Climb to the token biases with the best frame F on these recordings, in ever smaller steps.

    Tokens seldom compete for the same frames, so all the biases move at once, each judged by its own label's F.
    """
    batches, biases = _batches(recordings, tables), decoder.biases[decoder.tokens]
    best = _frame_f(decoder, batches)
    moves = [direction * step * decoder.scale for step in _BIAS_STEPS for direction in (-1, 1)]
    for move in with_progress(moves, "Tuning the priors", len(moves)):
        for _ in range(_MOST_STEPS):
            scores = _frame_f(_with_biases(decoder, biases + move), batches)
            is_better = scores > best
            if not is_better.any():
                break
            biases, best = np.where(is_better, biases + move, biases), np.maximum(scores, best)
    return _with_biases(decoder, biases)

"""The second pass: fits each voice's model on this recording, and decodes who talks in each moment.

The pieces were cut where the windows heard a change of speaker, and those miss many. Now every moment's traits count
too. One chain has a state for each voice and one for a pause, so a change of speaker is cheap only across a pause.
"""

import numpy as np

from annotate.speakers.voices.pieces import Pieces
from annotate.speakers.voices.talk import NOBODY, Talk
from annotate.speakers.voices.traits import Traits
from annotate.speakers.voices.windows import Windows
from chmm import Transitions, viterbi
from chmm.topology import runs

# How much each trait's log-likelihood counts
_SCALES = {"prints": 1.0, "colours": 1.0, "directions": 0.8}
_DRIFT_WEIGHT = 3.0
_LARGEST_EVIDENCE = 3.0  # of one moment, so that a click cannot force a change of speaker
_WINDOW_SCALE, _WINDOW_FLOOR = 0.15, 0.05
_PAUSE_SCALE = 2.0
_TO_PAUSE, _TO_OTHER_VOICE = 0.02, 1e-3  # in each moment
_LEAST_OVERLAP = 0.7
_LONGEST_RESPONSE = 20  # moments
_BLOCK_MOMENTS = 20_000


def _trait_evidence(traits: Traits, loudness: np.ndarray, pieces: Pieces, voices: np.ndarray) -> np.ndarray:
    """(moments, voices): log-likelihoods of at most 0, under a Gaussian for each voice with one shared covariance."""
    members = np.eye(voices.max() + 1)[voices] * pieces.weights[:, None]
    evidence = np.zeros((len(loudness), members.shape[1]), np.float32)
    for name, trait, means, whitening in zip(Traits._fields, traits, pieces.means, pieces.whitening, strict=True):
        centres = (members.T @ means / members.sum(axis=0)[:, None]).astype(np.float32)
        # A passing noise or a shift in the seat moves a voice's pieces along some directions, which then count less.
        rest = means - centres[voices]
        drift = rest.T * pieces.weights @ rest / pieces.weights.sum()
        steady = np.linalg.solve(np.eye(len(whitening)) + _DRIFT_WEIGHT * drift, centres.T).astype(np.float32)
        slopes, offsets = whitening @ steady, (centres.T * steady).sum(axis=0) / 2
        for first in range(0, len(trait), _BLOCK_MOMENTS):
            block = slice(first, first + _BLOCK_MOMENTS)
            evidence[block] += _SCALES[name] * (trait[block] @ slopes - offsets)
    evidence -= evidence.max(axis=1, keepdims=True)
    return np.maximum(evidence, -_LARGEST_EVIDENCE) * loudness[:, None]


def _window_evidence(windows: Windows, voices: np.ndarray, count: int) -> np.ndarray:
    """(moments, count): the log probability that each voice talks, given who the local speakers mostly are."""
    shared, talking = windows.shared_seconds(voices, count) + 0.01, windows.talking
    identities = shared / shared.sum(axis=0)
    talk = np.column_stack([windows.average(np.einsum("wtl,wl->wt", talking, own)) for own in identities])
    logs = np.log(talk + _WINDOW_FLOOR)
    return _WINDOW_SCALE * (logs - logs.max(axis=1, keepdims=True))


def _chain(count: int) -> Transitions:
    """The last state is the pause."""
    matrix = np.full((count + 1, count + 1), _TO_OTHER_VOICE)
    matrix[-1], matrix[:, -1] = _TO_PAUSE, _TO_PAUSE
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(matrix, 1 - matrix.sum(axis=1))
    return Transitions(np.full(count + 1, 1 / (count + 1)), matrix)


def nearest_voice(path: np.ndarray, is_pause: np.ndarray) -> np.ndarray:
    """Give each half of a pause to the voice that it touches."""
    talk = np.flatnonzero(~is_pause)
    if not len(talk):
        return np.zeros_like(path)
    return path[talk[np.searchsorted((talk[:-1] + talk[1:]) / 2, np.arange(len(path)))]]


def decode(
    windows: Windows,
    traits: Traits,
    loudness: np.ndarray,
    pieces: Pieces,
    voices: np.ndarray,
    prior: np.ndarray | float = 0,
) -> Talk:
    """Who talks in each moment, given the voice (pieces,) of each piece, and any log `prior` (moments, voices)."""
    count = int(voices.max()) + 1
    if count == 1:
        return Talk.monologue(len(loudness))
    evidence = _trait_evidence(traits, loudness, pieces, voices)
    evidence += _window_evidence(windows, pieces.spread(voices), count) + prior
    silent = windows.average(windows.classes[..., 0]).clip(_WINDOW_FLOOR, 1 - _WINDOW_FLOOR)
    pause = _PAUSE_SCALE * np.log(silent / (1 - silent))
    (path,) = viterbi(_chain(count), [np.column_stack([evidence, pause]).astype(np.float32)])

    talking = path[:, None] == np.arange(count)
    starts, stops, is_overlap = runs((windows.average(windows.overlap) > _LEAST_OVERLAP) & (path < count))
    for start, stop in zip(starts[is_overlap], stops[is_overlap], strict=True):
        # The voices on the path are among the two, and the other is whoever else fits best.
        merit = evidence[start:stop].sum(axis=0) + np.where(talking[start:stop].any(axis=0), 1e6, 0)
        talking[start:stop] = np.isin(np.arange(count), np.argsort(merit)[-2:])
    return _by_role(talking, nearest_voice(path, path == count))


def _by_role(talking: np.ndarray, likeliest: np.ndarray) -> Talk:
    """Of two who are `talking` (moments, voices) at once, the one whose stretch of talk is longer holds the floor."""
    lengths = np.zeros(talking.shape, np.int32)
    for voice, own in enumerate(talking.T):
        starts, stops, talks = runs(own)
        lengths[:, voice] = np.repeat((stops - starts) * talks, stops - starts)
    lead, second = likeliest.astype(np.int8), np.full(len(talking), NOBODY, np.int8)
    overlap = np.flatnonzero(talking.sum(axis=1) > 1)
    second[overlap], lead[overlap] = np.argsort(lengths[overlap], axis=1)[:, -2:].T
    is_response = np.zeros(len(talking), bool)
    is_response[overlap] = lengths[overlap, second[overlap]] <= _LONGEST_RESPONSE
    return Talk(talking.shape[1], lead, second, is_response)

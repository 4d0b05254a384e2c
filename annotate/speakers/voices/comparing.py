"""Judges whether two groups of pieces are one voice, from how they differ and how the windows heard them."""

from typing import NamedTuple

import numpy as np

from annotate.speakers.voices.pieces import Pieces
from annotate.speakers.voices.windows import Windows

_ENOUGH_SECONDS = 40  # more talk than this makes a group's traits no surer, since a voice drifts
_PRIOR_AGREEMENT, _PRIOR_MEETINGS = 0.7, 2.0  # for groups that seldom share a window
_MOST_MEETINGS = 200.0
_PRIOR_WEIGHT = 25  # moments, by which a small group's spread is drawn towards the usual


class Judge(NamedTuple):
    """A network with one hidden layer, from the cues of `compare` to the log-odds that two groups are one voice."""

    hidden: np.ndarray  # (cues + 1, units); the last row of each array is the offset
    output: np.ndarray  # (units + 1,)

    def log_odds(self, cues: np.ndarray) -> np.ndarray:
        units = np.tanh(cues @ self.hidden[:-1] + self.hidden[-1])
        return units @ self.output[:-1] + self.output[-1]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(np.float32).tiny)


def compare(pieces: Pieces, windows: Windows, groups: np.ndarray) -> np.ndarray:
    """Cues (groups, groups, cues) for each two groups. `groups` (pieces,) numbers them from 0, without a gap."""
    members = np.eye(groups.max() + 1, dtype=np.float32)[groups]
    seconds = np.minimum(pieces.seconds @ members, _ENOUGH_SECONDS)
    prints = unit_length(members.T @ pieces.prints)
    cues = [np.log(np.minimum.outer(seconds, seconds)), np.log(np.maximum.outer(seconds, seconds)), prints @ prints.T]
    cues += _agreement(windows.shared_seconds(pieces.spread(groups), len(seconds)))
    for means in pieces.means:
        cues += _separation(means, members * pieces.weights[:, None], groups)
    return np.stack(cues, axis=-1)


def _agreement(shared: np.ndarray) -> list[np.ndarray]:
    """How often two groups that meet in a window are one local speaker there, and how much they meet."""
    by_speaker, by_window = shared.reshape(len(shared), -1), shared.sum(axis=2)
    alike, meetings = by_speaker @ by_speaker.T, by_window @ by_window.T
    agreement = (alike + _PRIOR_AGREEMENT * _PRIOR_MEETINGS) / (meetings + _PRIOR_MEETINGS)
    return [agreement, np.log1p(np.minimum(meetings, _MOST_MEETINGS))]


def _separation(means: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """The distance between two groups' centres, and the same against their pieces' spread along the line between.

    Any cloud of pieces can be cut in two. Only the second cue shows whether there is a gap. `weights` is (pieces,
    groups).
    """
    totals = weights.sum(axis=0)
    centres = weights.T @ means / totals[:, None]
    distances = np.square(centres[:, None] - centres).sum(axis=2)
    towards = (means - centres[groups]) @ centres.T
    along = towards - np.take_along_axis(towards, groups[:, None], axis=1)
    scatter = weights.T @ np.square(along) / np.maximum(distances, np.finfo(np.float32).tiny)
    usual = weights.sum(axis=1) @ np.square(means - centres[groups]).sum(axis=1) / totals.sum()
    spread = (scatter + scatter.T + _PRIOR_WEIGHT * usual / 8) / (totals[:, None] + totals + _PRIOR_WEIGHT)
    return [np.log1p(distances), np.log1p(distances / (spread + 0.01))]

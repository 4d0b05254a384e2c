"""Judges whether two groups of pieces are one voice, from how they differ and how the windows heard them."""

from typing import NamedTuple

import numpy as np

from annotate.speakers.voices.pieces import Pieces
from annotate.speakers.voices.windows import Windows

_ENOUGH_SECONDS = 40  # more talk than this makes a group's traits no surer, since a voice drifts
_PRIOR_AGREEMENT, _PRIOR_MEETINGS = 0.7, 2.0  # for groups that seldom share a window
_SIGNATURE_SCALE = 6  # makes them vary about as much as the whitened traits
_SUBSTANTIAL_SECONDS = 3
_MOST_MEETINGS = 200.0
_PRIOR_WEIGHT = 25  # moments, by which a small group's spread is drawn towards the usual
_SHARE_ALONG_A_LINE = 1 / 8  # of the spread in all directions
_LEAST_SPREAD = 0.01


class Judge(NamedTuple):
    """A network with one hidden layer, from the cues of `compare` to the log-odds that two groups are one voice."""

    hidden: np.ndarray  # (cues + 1, units); the last row of each array is the offset
    output: np.ndarray  # (units + 1,)

    def log_odds(self, cues: np.ndarray) -> np.ndarray:
        units = np.tanh(cues @ self.hidden[:-1] + self.hidden[-1])
        return units @ self.output[:-1] + self.output[-1]


class Sample(NamedTuple):
    """What people are counted from."""

    pieces: Pieces
    signatures: np.ndarray  # (pieces, width), each of length 1
    windows: Windows


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(np.float32).tiny)


def compare(sample: Sample, groups: np.ndarray) -> np.ndarray:
    """Cues (groups, groups, cues) for each two groups. `groups` (pieces,) numbers them from 0, without a gap."""
    pieces, signatures, windows = sample
    members = np.eye(groups.max() + 1, dtype=np.float32)[groups]
    seconds, weights = pieces.seconds @ members, members * pieces.weights[:, None]
    centres = (unit_length(members.T @ own) for own in (pieces.prints, signatures * pieces.seconds[:, None]))
    separations = [_separation(means, weights, groups) for means in (*pieces.means, _SIGNATURE_SCALE * signatures)]
    distances = [*(1 - own @ own.T for own in centres), *(distance for distance, _ in separations[:-1])]
    gaps = [gap for _, gap in separations]

    # What counts as far depends on the recording, so each pair is also set against the one that differs most.
    lesser = np.minimum.outer(seconds, seconds)
    is_substantial = lesser >= min(_SUBSTANTIAL_SECONDS, np.sort(seconds)[-2])
    relative = [distance - distance[is_substantial].max() for distance in distances]
    standing = [np.log(lesser / seconds.sum()), np.full_like(lesser, np.log(len(seconds)))]

    agreement = _agreement(windows.shared_seconds(pieces.spread(groups), len(seconds)))
    cues = (distances, gaps, relative, standing, agreement, _alternation(pieces, groups), _habits(pieces, members))
    return np.stack([cue for kind in cues for cue in kind], axis=-1)


def _habits(pieces: Pieces, members: np.ndarray) -> list[np.ndarray]:
    """Of the smaller group and of the larger: its talk, and how long, loud, alike and spread out its pieces are.

    A group of noises, or of everyone's "yeah", has short and unlike pieces. One that a passing noise set apart has them
    close together in time. `members` is (pieces, groups).
    """
    by_seconds = members * pieces.seconds[:, None]
    seconds = by_seconds.sum(axis=0)
    place = (pieces.times - pieces.times[0]) / (np.ptp(pieces.times) + 1)
    habits = (
        (np.abs(place[:, None] - place @ by_seconds / seconds) * by_seconds).sum(axis=0) / seconds,
        np.log(np.minimum(seconds, _ENOUGH_SECONDS)),
        np.log(pieces.seconds @ by_seconds / seconds),
        pieces.weights @ members / seconds,
        np.linalg.norm(by_seconds.T @ unit_length(pieces.prints), axis=1) / seconds,
    )
    ranks = seconds.argsort().argsort()
    is_smaller = ranks[:, None] <= ranks
    return [np.where(is_wanted, own[:, None], own) for own in habits for is_wanted in (is_smaller, ~is_smaller)]


def _alternation(pieces: Pieces, groups: np.ndarray) -> list[np.ndarray]:
    """How often one group's piece follows the other's, against chance: at all, and without a pause between.

    People hold the floor for several pieces. Two groups of one voice are shuffled together, or are far apart in time.
    """
    count, sizes = groups.max() + 1, np.bincount(groups)
    by_chance = 2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    cues = []
    for follows in (np.ones_like(pieces.runs_on), pieces.runs_on):
        changes = np.bincount(groups[:-1] * count + groups[1:], follows, count * count).reshape(count, count)
        cues.append(np.log((changes + changes.T + 0.5) / (by_chance * follows.mean() + 1)))
    return cues


def _agreement(shared: np.ndarray) -> list[np.ndarray]:
    """How often two groups that meet in a window are one local speaker there, and how much they meet."""
    by_speaker, by_window = shared.reshape(len(shared), -1), shared.sum(axis=2)
    alike, meetings = by_speaker @ by_speaker.T, by_window @ by_window.T
    agreement = (alike + _PRIOR_AGREEMENT * _PRIOR_MEETINGS) / (meetings + _PRIOR_MEETINGS)
    return [agreement, np.log1p(np.minimum(meetings, _MOST_MEETINGS))]


def _separation(means: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
    spread = (scatter + scatter.T + _PRIOR_WEIGHT * usual * _SHARE_ALONG_A_LINE) / (
        totals[:, None] + totals + _PRIOR_WEIGHT
    )
    return np.log1p(distances), np.log1p(distances / (spread + _LEAST_SPREAD))

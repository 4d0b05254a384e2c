"""Cuts the talk into pieces that each hold one voice, and describes them by what differs between voices here.

Within a piece, the traits vary with the speech sounds. Dividing that variation out, which takes no labels, leaves the
directions in which this recording's people differ.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotate.speakers.voices.talk import NOBODY
from annotate.speakers.voices.traits import Traits
from annotate.speakers.voices.windows import LOCAL_SPEAKERS, MOMENTS_A_SECOND, Windows

_SHORTEST, _LONGEST = 5, 2 * MOMENTS_A_SECOND  # moments
_LONGEST_PAUSE = 4
_SAMPLED_SHARE, _SAMPLED_MOMENTS = 0.2, (600 * MOMENTS_A_SECOND, 2400 * MOMENTS_A_SECOND)  # the least and the most
_RUN_MOMENTS = 15 * MOMENTS_A_SECOND
_MOST_PIECES_TO_WHITEN = 1000
# Added to the variance of each trait. That of the prints is in units of their mean square.
_RIDGES = {"prints": 1.0, "colours": 0.006, "directions": 0.006}


class Pieces(NamedTuple):
    owners: np.ndarray  # (moments,): the piece that each belongs to, or NOBODY
    times: np.ndarray  # (pieces,): when it starts, in seconds
    seconds: np.ndarray  # (pieces,): how long it is
    runs_on: np.ndarray  # (pieces - 1,): whether the next one follows without a pause
    weights: np.ndarray  # (pieces,): its moments, of which the quiet ones count less
    prints: np.ndarray  # (pieces, width): the sum of its voiceprints, as the network gives them
    means: Traits  # (pieces, width): its mean traits, whitened
    whitening: Traits  # (width, width) for each trait

    def spread(self, voices: np.ndarray) -> np.ndarray:
        """From each piece's voice to each moment's, which is NOBODY outside the pieces."""
        return np.r_[voices, NOBODY][self.owners]

    def only(self, chosen: np.ndarray) -> Pieces:
        """Just the pieces with these numbers, which are in order."""
        numbers = np.full(len(self.seconds), NOBODY)
        numbers[chosen] = np.arange(len(chosen))
        return Pieces(
            self.spread(numbers),
            self.times[chosen],
            self.seconds[chosen],
            self.runs_on[chosen[:-1]] & (np.diff(chosen) == 1),
            self.weights[chosen],
            self.prints[chosen],
            Traits(*(own[chosen] for own in self.means)),
            self.whitening,
        )


def cut(windows: Windows) -> list[np.ndarray]:
    """The moments of each piece, in order of time. Each window speaks for those that lie nearest to its middle."""
    starts, length = windows.moments[:, 0], windows.moments.shape[1]
    edges = np.r_[0, (starts[:-1] + starts[1:] + length) // 2, starts[-1] + length]
    pieces = []
    for start, classes, (first, stop) in zip(starts, windows.classes, pairwise(edges), strict=True):
        likeliest = classes[first - start : stop - start].argmax(axis=1)
        for speaker in range(1, 1 + LOCAL_SPEAKERS):
            alone = first + np.flatnonzero(likeliest == speaker)
            # The network often misses a change of speaker across a pause.
            for unit in np.split(alone, 1 + np.flatnonzero(np.diff(alone) > _LONGEST_PAUSE)):
                if len(unit) >= _SHORTEST:
                    pieces += np.array_split(unit, -(-len(unit) // _LONGEST))
    return sorted(pieces, key=lambda moments: moments[0])


def choose_sample(pieces: list[np.ndarray]) -> np.ndarray:
    """The numbers of the pieces from which people are counted: all, or in a long recording evenly spaced runs."""
    moments = np.cumsum([len(own) for own in pieces])
    wanted = np.clip(moments[-1] * _SAMPLED_SHARE, *_SAMPLED_MOMENTS)
    period = _RUN_MOMENTS * max(moments[-1] / wanted, 1)
    return np.flatnonzero(moments % period <= _RUN_MOMENTS)


def describe(pieces: list[np.ndarray], traits: Traits, loudness: np.ndarray) -> Pieces:
    """`loudness` (moments,) says how much each moment counts, from 0 to 1."""
    owners = np.full(len(loudness), NOBODY)
    for number, moments in enumerate(pieces):
        owners[moments] = number
    weights = np.array([loudness[moments].sum() for moments in pieces])
    some = range(0, len(pieces), -(-len(pieces) // _MOST_PIECES_TO_WHITEN))

    means, whitening = [], []
    for name, trait in zip(Traits._fields, traits, strict=True):
        mean = np.array([loudness[moments] @ trait[moments] for moments in pieces]) / weights[:, None]
        rest = np.vstack([(trait[pieces[n]] - mean[n]) * np.sqrt(loudness[pieces[n], None]) for n in some])
        covariance = (rest.T @ rest).astype(float) / weights[some].sum()
        unit = covariance.diagonal().mean() + np.square(mean).mean() if name == "prints" else 1
        variances, axes = np.linalg.eigh(covariance)
        whitening.append((axes / np.sqrt(np.maximum(variances, 0) + _RIDGES[name] * unit)).astype(np.float32))
        means.append(mean @ whitening[-1])
    prints = np.array([traits.prints[moments].sum(axis=0, dtype=np.float32) for moments in pieces])
    seconds = np.array([len(moments) for moments in pieces]) / MOMENTS_A_SECOND
    runs_on = np.array([after[0] - before[-1] <= _LONGEST_PAUSE for before, after in pairwise(pieces)])
    times = np.array([moments[0] for moments in pieces]) / MOMENTS_A_SECOND
    return Pieces(owners, times, seconds, runs_on, weights, prints, Traits(*means), Traits(*whitening))

"""Sorts the pieces into voices: first into too many groups, of which those that are one voice are then merged.

One unlucky early merge can cost a voice. So this is done in several views of the pieces, and the result that agrees
best with the others is kept.
"""

from typing import NamedTuple

import numpy as np

from annotate.speakers.voices.comparing import Judge, Sample, compare, unit_length
from annotate.speakers.voices.pieces import Pieces
from chmm.runtime import parallel_map

_SHORTEST_TO_LINK = 0.4  # seconds
_MOST_GROUPS = 26
_ROUNDS = 2
_LEAST_VOICE_SECONDS, _LEAST_VOICE_SHARE = 1.0, 0.01  # less talk than either is too little to be called a person
_LEAST_LOG_ODDS = -0.5  # in doubt, two groups are merged


class View(NamedTuple):
    """How much each description of a piece weighs, and how finely the pieces are sorted at first."""

    prints: float  # this and the next are of vectors of length 1
    signatures: float
    colours: float  # this and the next are of whitened traits, which a passing noise moves far
    directions: float
    groups: float  # times the square root of the seconds of talk

    def traits(self, pieces: Pieces) -> np.ndarray:
        _, colours, directions = pieces.means
        prints = unit_length(pieces.prints)
        return np.hstack([self.prints * prints, self.colours * colours, self.directions * directions])

    def places(self, sample: Sample) -> np.ndarray:
        return np.hstack([self.traits(sample.pieces), self.signatures * sample.signatures])


USUAL_VIEW = View(5, 8, 0.3, 0.5, 1.8)
_VIEWS = (
    USUAL_VIEW,
    View(5, 8, 1, 1, 1.3),
    View(7, 4, 0.3, 0.5, 1.5),
    View(3, 11, 0.5, 0.7, 1.5),
    View(5, 8, 0.7, 0.3, 2.2),
)


def _nearest(places: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The group whose centre is nearest to each piece. Pieces in a negative group count for no centre."""
    members = (groups[:, None] == np.unique(groups[groups >= 0])) * weights[:, None]
    centres = members.T @ places / members.sum(axis=0)[:, None]
    return (places @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)


class Sorting:
    """A sample's pieces in `groups` (pieces,), numbered without a gap. Ward's linkage makes too many at first."""

    def __init__(self, sample: Sample, view: View, fewest: int = 1) -> None:
        from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

        self._places, self._weights, seconds = view.places(sample), sample.pieces.weights, sample.pieces.seconds
        linked, groups = seconds >= _SHORTEST_TO_LINK, np.full(len(seconds), -1)
        if linked.sum() < max(fewest, 2):
            self.groups = np.arange(len(groups)) % max(fewest, 2)
            return
        count = max(min(round(view.groups * seconds.sum() ** 0.5), _MOST_GROUPS), 2 * fewest)
        groups[linked] = fcluster(linkage(self._places[linked], "ward"), count, "maxclust")
        self._settle(groups)

    def merge(self, log_odds: np.ndarray) -> None:
        """Make those two groups one for which `log_odds` (groups, groups) is highest."""
        kept, gone = np.unravel_index(log_odds.argmax(), log_odds.shape)
        self._settle(np.where(self.groups == gone, kept, self.groups))

    def _settle(self, groups: np.ndarray) -> None:
        """Some rounds of k-means."""
        for _ in range(_ROUNDS):
            groups = _nearest(self._places, self._weights, groups)
        self.groups = np.unique(groups, return_inverse=True)[1]


def _group_in_view(sample: Sample, view: View, judge: Judge, count: int | None) -> np.ndarray:
    sorting, seconds = Sorting(sample, view, count or 1), sample.pieces.seconds
    least_seconds = max(_LEAST_VOICE_SECONDS, _LEAST_VOICE_SHARE * seconds.sum())
    while sorting.groups.max() >= (count or 1):
        log_odds = judge.log_odds(compare(sample, sorting.groups))
        np.fill_diagonal(log_odds, -np.inf)
        if log_odds.max() < _LEAST_LOG_ODDS:
            sizes = np.bincount(sorting.groups, seconds)
            if sizes.min() < least_seconds:
                log_odds[np.arange(len(sizes)) != sizes.argmin()] = -np.inf
            elif not count:
                break
        sorting.merge(log_odds)
    return sorting.groups


def _agreement(first: np.ndarray, second: np.ndarray, seconds: np.ndarray) -> float:
    """The talk that two results give to the same voice, when their voices are best paired."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    shared = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(shared, (first, second), seconds)
    return float(shared[linear_sum_assignment(shared, maximize=True)].sum())


def group(sample: Sample, judge: Judge, count: int | None) -> np.ndarray:
    """(pieces,): each one's voice. There are `count` voices at most, or without it as many as the judge finds."""
    results = parallel_map(lambda view: _group_in_view(sample, view, judge, count), _VIEWS)
    return max(results, key=lambda own: sum(_agreement(own, other, sample.pieces.seconds) for other in results))


def extended(pieces: Pieces, sampled: np.ndarray, voices: np.ndarray) -> np.ndarray:
    """The voices of all the pieces, from those of the `sampled` ones."""
    known = np.full(len(pieces.seconds), -1)
    known[sampled] = voices
    return np.where(known < 0, _nearest(USUAL_VIEW.traits(pieces), pieces.weights, known), known)

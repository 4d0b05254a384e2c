"""Sorts the pieces into voices: first into too many groups, of which those that are one voice are then merged."""

import numpy as np

from annotate.speakers.voices.comparing import Judge, compare, unit_length
from annotate.speakers.voices.pieces import Pieces
from annotate.speakers.voices.windows import Windows

_PRINT_WEIGHT = 5  # of a voiceprint of length 1, beside the whitened colours and directions
_MOST_PIECES_TO_LINK = 1500  # the memory for linking grows with the square of this
_SHORTEST_TO_LINK = 0.4  # seconds
_MOST_GROUPS = 26
_GROUPS_A_ROOT_SECOND = 1.2
_ROUNDS = 2
_LEAST_VOICE_SECONDS, _LEAST_VOICE_SHARE = 1.0, 0.01  # less talk than either is too little to be called a person
_LEAST_LOG_ODDS = -0.5  # in doubt, two groups are merged


def _places(pieces: Pieces) -> np.ndarray:
    return np.hstack([_PRINT_WEIGHT * unit_length(pieces.prints), pieces.means.colours, pieces.means.directions])


def _settled(places: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Move each piece to the nearest group, by k-means. Pieces in a negative group begin in none."""
    for _ in range(_ROUNDS):
        members = (groups[:, None] == np.unique(groups[groups >= 0])) * weights[:, None]
        centres = members.T @ places / members.sum(axis=0)[:, None]
        groups = (places @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
    return np.unique(groups, return_inverse=True)[1]


def first_groups(pieces: Pieces, fewest: int = 1) -> np.ndarray:
    """(pieces,): more groups than there are likely to be voices, by Ward's linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    places, groups = _places(pieces), np.full(len(pieces.seconds), -1)
    linked = np.flatnonzero(pieces.seconds >= _SHORTEST_TO_LINK)
    if len(linked) < max(fewest, 2):
        return np.arange(len(groups)) % max(fewest, 2)
    linked = linked[:: -(-len(linked) // _MOST_PIECES_TO_LINK)]
    count = max(min(round(_GROUPS_A_ROOT_SECOND * pieces.seconds.sum() ** 0.5), _MOST_GROUPS), 2 * fewest)
    groups[linked] = fcluster(linkage(places[linked], "ward"), count, "maxclust")
    return _settled(places, pieces.weights, groups)


def merged(pieces: Pieces, groups: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """The groups, with those two made one for which `log_odds` (groups, groups) is highest."""
    kept, gone = np.unravel_index(log_odds.argmax(), log_odds.shape)
    return _settled(_places(pieces), pieces.weights, np.where(groups == gone, kept, groups))


def group(pieces: Pieces, windows: Windows, judge: Judge, count: int | None) -> np.ndarray:
    """(pieces,): each one's voice. There are `count` voices at most, or without it as many as the judge finds."""
    groups = first_groups(pieces, count or 1)
    least_seconds = max(_LEAST_VOICE_SECONDS, _LEAST_VOICE_SHARE * pieces.seconds.sum())
    while groups.max() >= (count or 1):
        log_odds = judge.log_odds(compare(pieces, windows, groups))
        np.fill_diagonal(log_odds, -np.inf)
        if log_odds.max() < _LEAST_LOG_ODDS:
            seconds = np.bincount(groups, pieces.seconds)
            if seconds.min() < least_seconds:
                log_odds[np.arange(len(seconds)) != seconds.argmin()] = -np.inf
            elif not count:
                break
        groups = merged(pieces, groups, log_odds)
    return groups

"""Sorts the pieces into voices: first into too many groups, of which those that are one voice are then merged."""

import numpy as np

from annotate.speakers.voices.comparing import Judge, Sample, compare, unit_length
from annotate.speakers.voices.pieces import Pieces

_PRINT_WEIGHT, _SIGNATURE_WEIGHT = 5, 8  # of vectors of length 1
_COLOUR_WEIGHT, _DIRECTION_WEIGHT = 0.3, 0.5  # of whitened traits. They are low because a passing noise moves them
_SHORTEST_TO_LINK = 0.4  # seconds
_MOST_GROUPS = 26
_GROUPS_A_ROOT_SECOND = 1.8
_ROUNDS = 2
_LEAST_VOICE_SECONDS, _LEAST_VOICE_SHARE = 1.0, 0.01  # less talk than either is too little to be called a person
_LEAST_LOG_ODDS = -0.5  # in doubt, two groups are merged


def _places(pieces: Pieces) -> np.ndarray:
    _, colours, directions = pieces.means
    prints = unit_length(pieces.prints)
    return np.hstack([_PRINT_WEIGHT * prints, _COLOUR_WEIGHT * colours, _DIRECTION_WEIGHT * directions])


def _sample_places(sample: Sample) -> np.ndarray:
    return np.hstack([_places(sample.pieces), _SIGNATURE_WEIGHT * sample.signatures])


def _nearest(places: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The group whose centre is nearest to each piece. Pieces in a negative group count for no centre."""
    members = (groups[:, None] == np.unique(groups[groups >= 0])) * weights[:, None]
    centres = members.T @ places / members.sum(axis=0)[:, None]
    return (places @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)


def _settled(sample: Sample, groups: np.ndarray) -> np.ndarray:
    """The groups after some rounds of k-means, numbered without a gap."""
    places = _sample_places(sample)
    for _ in range(_ROUNDS):
        groups = _nearest(places, sample.pieces.weights, groups)
    return np.unique(groups, return_inverse=True)[1]


def first_groups(sample: Sample, fewest: int = 1) -> np.ndarray:
    """(pieces,): more groups than there are likely to be voices, by Ward's linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    seconds = sample.pieces.seconds
    linked, groups = seconds >= _SHORTEST_TO_LINK, np.full(len(seconds), -1)
    if linked.sum() < max(fewest, 2):
        return np.arange(len(groups)) % max(fewest, 2)
    count = max(min(round(_GROUPS_A_ROOT_SECOND * seconds.sum() ** 0.5), _MOST_GROUPS), 2 * fewest)
    groups[linked] = fcluster(linkage(_sample_places(sample)[linked], "ward"), count, "maxclust")
    return _settled(sample, groups)


def merged(sample: Sample, groups: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """The groups, with those two made one for which `log_odds` (groups, groups) is highest."""
    kept, gone = np.unravel_index(log_odds.argmax(), log_odds.shape)
    return _settled(sample, np.where(groups == gone, kept, groups))


def group(sample: Sample, judge: Judge, count: int | None) -> np.ndarray:
    """(pieces,): each one's voice. There are `count` voices at most, or without it as many as the judge finds."""
    groups, seconds = first_groups(sample, count or 1), sample.pieces.seconds
    least_seconds = max(_LEAST_VOICE_SECONDS, _LEAST_VOICE_SHARE * seconds.sum())
    while groups.max() >= (count or 1):
        log_odds = judge.log_odds(compare(sample, groups))
        np.fill_diagonal(log_odds, -np.inf)
        if log_odds.max() < _LEAST_LOG_ODDS:
            sizes = np.bincount(groups, seconds)
            if sizes.min() < least_seconds:
                log_odds[np.arange(len(sizes)) != sizes.argmin()] = -np.inf
            elif not count:
                break
        groups = merged(sample, groups, log_odds)
    return groups


def extended(pieces: Pieces, sampled: np.ndarray, voices: np.ndarray) -> np.ndarray:
    """The voices of all the pieces, from those of the `sampled` ones."""
    known = np.full(len(pieces.seconds), -1)
    known[sampled] = voices
    return np.where(known < 0, _nearest(_places(pieces), pieces.weights, known), known)

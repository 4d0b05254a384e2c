"""The moments at which the four tasks ask for a decision. The rules give the paper's Map Task counts exactly.

pause    Nobody has spoken for 1 or 10 frames, one person spoke just before, and only one speaks in the next second.
overlap  A second voice has joined, for 2 frames, one that held the floor alone; a second later only one is left.
onset    Someone silent for 1.5 s has now spoken for 0.5 s, and will either stop at once or go on for 3 s.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chmm.dyad import Dyad

TASKS = ("pause 50", "pause 500", "overlap", "onset")
_CHUNK = 200  # the authors' code drops what follows a dialogue's last whole chunk

_Count = Callable[[np.ndarray, int, int], np.ndarray]


class Events(NamedTuple):
    frames: np.ndarray  # at which each is decided
    speakers: np.ndarray  # 0 or 1: who had the floor, or who began
    holds: np.ndarray  # whether that speaker goes on


def _counter(active: np.ndarray) -> _Count:
    """Counts the active frames from `at + first` to `at + last`."""
    totals = np.r_[0, np.cumsum(active)]
    return lambda at, first, last: totals.take(at + last + 1, mode="clip") - totals.take(at + first, mode="clip")


def _onsets(active: np.ndarray) -> np.ndarray:
    return np.flatnonzero(active[1:] & ~active[:-1]) + 1


def pause_decisions(own: np.ndarray, other: np.ndarray, length: int) -> np.ndarray:
    """The frames before which nobody has spoken for `length` frames, since `own` spoke alone."""
    ends = _onsets(~own)
    ends = ends[~other[ends - 1] & (ends + length <= len(own))]
    return ends[_counter(own | other)(ends, 0, length - 1) == 0] + length


def _pauses(own: np.ndarray, other: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    at = pause_decisions(own, other, length)
    holds, taken = (_counter(side)(at, 0, 19) > 0 for side in (own, other))
    clear = holds != taken
    return at[clear], holds[clear]


def _overlaps(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = _onsets(other)
    mine, theirs = _counter(own), _counter(other)
    at = at[(at >= 28) & (at < len(own) - 30) & (mine(at, -28, -1) >= 23) & (theirs(at, -28, -1) == 0)]
    holds, taken = mine(at, 20, 29) > 0, theirs(at, 20, 29) > 0
    clear = (mine(at, 0, 1) + theirs(at, 0, 1) == 4) & (holds != taken)
    return at[clear] + 2, holds[clear]


def _utterances(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at, count = _onsets(own), _counter(own)
    at = at[(at >= 30) & (at < len(own) - 110) & (count(at, -30, -1) == 0) & (count(at, 0, 9) == 10)]
    stops = np.r_[_onsets(~own), len(own)]
    ends = stops[np.searchsorted(stops, at)]
    long = own[at + 60] & (count(at, 0, 59) >= 51)
    clear = long | ((ends - at <= 18) & (count(ends, 0, 50) == 0))
    return at[clear] + 10, long[clear]


def find_events(activity: Dyad) -> dict[str, Events]:
    a, b = (side.astype(bool, copy=False) for side in activity)
    found = [
        (_pauses(own, other, 1), _pauses(own, other, 10), _overlaps(own, other), _utterances(own))
        for own, other in ((a, b), (b, a))
    ]
    events = {}
    for task, first, second in zip(TASKS, *found, strict=True):
        frames, holds = (np.concatenate(pair) for pair in zip(first, second, strict=True))
        speakers = np.repeat([0, 1], [len(first[0]), len(second[0])])
        kept = frames < len(a) // _CHUNK * _CHUNK
        events[task] = Events(frames[kept], speakers[kept], holds[kept])
    return events

"""The moments at which the four tasks ask for a decision. The rules give the paper's Map Task counts exactly.

pause    Nobody has spoken for 1 or 10 frames, one person spoke just before, and only one speaks in the next second.
overlap  A second voice has joined, for 2 frames, one that held the floor alone; a second later only one is left.
onset    Someone silent for 1.5 s has now spoken for 0.5 s, and will either stop at once or go on for 3 s.

All lengths are in frames of 50 ms. A window is a range of frames, counted from the moment in question.
"""

from typing import NamedTuple

import numpy as np

from chmm.dyad import Dyad

TASKS = ("pause 50", "pause 500", "overlap", "onset")
_CHUNK = 200  # the authors' code drops what follows a dialogue's last whole chunk

_SHORT_PAUSE, _LONG_PAUSE = 1, 10
_AFTER_PAUSE = range(0, 20)  # counted from the decision

# These count from the frame in which the second voice joins.
_BEFORE_OVERLAP = range(-28, 0)
_LEAST_SPEECH_BEFORE_OVERLAP = 23  # in that window, to have held the floor
_OVERLAP = range(0, 2)
_AFTER_OVERLAP = range(20, 30)

# These count from the first frame of the utterance.
_SILENCE_BEFORE_ONSET = range(-30, 0)
_ONSET = range(0, 10)
_LONG_UTTERANCE = range(0, 60)
_LEAST_SPEECH_IN_LONG_UTTERANCE = 51
_LONGEST_SHORT_UTTERANCE = 18
_ROOM_AFTER_ONSET = 110  # the dialogue must last longer than this
_SILENCE_AFTER_SHORT_UTTERANCE = range(0, 51)  # counted from its end


class Events(NamedTuple):
    """The events of one task.

    Attributes
    ----------
    frames : ndarray of int, shape (events,)
        The frame at which each is decided.
    speakers : ndarray of int, shape (events,)
        0 for A or 1 for B: who had the floor, or who began.
    holds : ndarray of bool, shape (events,)
        Whether that speaker goes on.
    """

    frames: np.ndarray
    speakers: np.ndarray
    holds: np.ndarray


class _OwnEvents(NamedTuple):
    """`Events` of one speaker."""

    frames: np.ndarray
    holds: np.ndarray


class _Speech:
    """Says how much speech lies in a window around each of many frames `at`. Beyond the ends there is none."""

    def __init__(self, active: np.ndarray) -> None:
        self._totals = np.r_[0, np.cumsum(active)]

    def count(self, at: np.ndarray, window: range) -> np.ndarray:
        return self._totals.take(at + window.stop, mode="clip") - self._totals.take(at + window.start, mode="clip")

    def occurs(self, at: np.ndarray, window: range) -> np.ndarray:
        return self.count(at, window) > 0

    def fills(self, at: np.ndarray, window: range) -> np.ndarray:
        return self.count(at, window) == len(window)


def _onsets(active: np.ndarray) -> np.ndarray:
    """The active frames that follow an inactive one."""
    return np.flatnonzero(active[1:] & ~active[:-1]) + 1


def pause_decisions(own: np.ndarray, other: np.ndarray, length: int) -> np.ndarray:
    """The frames before which nobody has spoken for `length` frames, since `own` spoke alone."""
    ends = _onsets(~own)
    spoke_alone = ~other[ends - 1]
    has_room = ends + length <= len(own)
    silent = ~_Speech(own | other).occurs(ends, range(length))
    return ends[spoke_alone & has_room & silent] + length


def _pauses(own: np.ndarray, other: np.ndarray, length: int) -> _OwnEvents:
    at = pause_decisions(own, other, length)
    holds = _Speech(own).occurs(at, _AFTER_PAUSE)
    taken = _Speech(other).occurs(at, _AFTER_PAUSE)
    only_one_speaks = holds != taken
    return _OwnEvents(at[only_one_speaks], holds[only_one_speaks])


def _overlaps(own: np.ndarray, other: np.ndarray) -> _OwnEvents:
    at = _onsets(other)
    mine, theirs = _Speech(own), _Speech(other)
    has_room = (at + _BEFORE_OVERLAP.start >= 0) & (at + _AFTER_OVERLAP.stop < len(own))
    held_floor = mine.count(at, _BEFORE_OVERLAP) >= _LEAST_SPEECH_BEFORE_OVERLAP
    was_alone = ~theirs.occurs(at, _BEFORE_OVERLAP)
    both_speak = mine.fills(at, _OVERLAP) & theirs.fills(at, _OVERLAP)
    holds = mine.occurs(at, _AFTER_OVERLAP)
    only_one_is_left = holds != theirs.occurs(at, _AFTER_OVERLAP)
    counted = has_room & held_floor & was_alone & both_speak & only_one_is_left
    return _OwnEvents(at[counted] + _OVERLAP.stop, holds[counted])


def _utterances(own: np.ndarray) -> _OwnEvents:
    starts = _onsets(own)
    speech = _Speech(own)
    has_room = (starts + _SILENCE_BEFORE_ONSET.start >= 0) & (starts + _ROOM_AFTER_ONSET < len(own))
    breaks_silence = ~speech.occurs(starts, _SILENCE_BEFORE_ONSET) & speech.fills(starts, _ONSET)
    starts = starts[has_room & breaks_silence]

    all_ends = np.r_[_onsets(~own), len(own)]
    ends = all_ends[np.searchsorted(all_ends, starts)]
    mostly_speech = speech.count(starts, _LONG_UTTERANCE) >= _LEAST_SPEECH_IN_LONG_UTTERANCE
    is_long = mostly_speech & own[starts + _LONG_UTTERANCE.stop]
    is_short = (ends - starts <= _LONGEST_SHORT_UTTERANCE) & ~speech.occurs(ends, _SILENCE_AFTER_SHORT_UTTERANCE)
    counted = is_long | is_short
    return _OwnEvents(starts[counted] + _ONSET.stop, is_long[counted])


def _own_events(own: np.ndarray, other: np.ndarray) -> list[_OwnEvents]:
    """In the order of `TASKS`."""
    return [
        _pauses(own, other, _SHORT_PAUSE),
        _pauses(own, other, _LONG_PAUSE),
        _overlaps(own, other),
        _utterances(own),
    ]


def find_events(activity: Dyad) -> dict[str, Events]:
    """Find the events of the four tasks in a dialogue.

    As in the authors' code, events after the dialogue's last whole 10 s are dropped.

    Parameters
    ----------
    activity : Dyad of bool, shape (frames,)
        Who speaks, at 20 frames a second.

    Returns
    -------
    dict of str to Events
        For each of `TASKS`, A's events and then B's.

    Examples
    --------
    A speaks for 2 s, and B takes over after a pause of 0.25 s:

    >>> import numpy as np
    >>> from chmm import Dyad
    >>> from chmm.turns import find_events
    >>> frames = np.arange(200)
    >>> find_events(Dyad(frames < 40, frames >= 45, rate=20))["pause 50"]
    Events(frames=array([41]), speakers=array([0]), holds=array([False]))
    """
    a, b = (side.astype(bool, copy=False) for side in activity)
    end_of_whole_chunks = len(a) // _CHUNK * _CHUNK
    events = {}
    for task, of_a, of_b in zip(TASKS, _own_events(a, b), _own_events(b, a), strict=True):
        frames = np.concatenate([of_a.frames, of_b.frames])
        holds = np.concatenate([of_a.holds, of_b.holds])
        speakers = np.repeat([0, 1], [len(of_a.frames), len(of_b.frames)])
        kept = frames < end_of_whole_chunks
        events[task] = Events(frames[kept], speakers[kept], holds[kept])
    return events

"""In a group, a speaker's partner is everyone else. So the cost grows with the number of speakers, and no faster."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from chmm.topology import STATES_PER_LABEL

_SURELY_SILENT = -3.0  # in each frame; the shortest token would then be less likely than one in a billion
_CONTEXT_FRAMES = 100


def partner_tables(tables: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """For each speaker in turn, one table (frames, states) that stands for all the others.

    Each of its frames is that of the other speaker who is least likely to be silent then. So the partner is silent
    only while all the others are, and with two speakers the partner is simply the other one.
    """
    if len(tables) == 2:
        yield from reversed(tables)
        return
    # Whoever talks most is everyone's partner but their own, so the first two are all that is needed.
    first, second = np.zeros_like(tables[0]), np.zeros_like(tables[0])
    first_talk, second_talk = np.full((2, len(first)), -np.inf, np.float32)
    first_speaker = np.zeros(len(first), np.int8)
    for speaker, table in enumerate(tables):
        talk = _talk(table)
        is_first = talk > first_talk
        is_second = (talk > second_talk) & ~is_first
        second[is_first], second_talk[is_first] = first[is_first], first_talk[is_first]
        second[is_second], second_talk[is_second] = table[is_second], talk[is_second]
        first[is_first], first_talk[is_first], first_speaker[is_first] = table[is_first], talk[is_first], speaker
    for speaker in range(len(tables)):
        yield np.where((first_speaker == speaker)[:, None], second, first)


def frames_near_talk(evidence: np.ndarray) -> np.ndarray:
    """The frames in which a speaker may be talking, and those around them.

    Most of a group is silent most of the time. That needs no decoding, and a long silence is the slowest to decode.
    """
    may_talk = np.r_[0, np.cumsum(_talk(evidence) > _SURELY_SILENT)]
    frames = np.arange(len(evidence))
    before, through = (may_talk.take(frames + reach, mode="clip") for reach in (-_CONTEXT_FRAMES, _CONTEXT_FRAMES + 1))
    return np.flatnonzero(through > before)


def _talk(table: np.ndarray) -> np.ndarray:
    """(frames,): by how much the best other state beats the best state of silence, which is the first label."""
    by_state = table.T
    # numpy is slow to reduce along a short last axis, so this goes a column at a time.
    return reduce(np.maximum, by_state[STATES_PER_LABEL:]) - reduce(np.maximum, by_state[:STATES_PER_LABEL])

"""Finds the frames in which a microphone hears only other speakers, and channels that carry the same mix."""

from collections.abc import Sequence
from itertools import combinations, zip_longest

import numpy as np

from annotate.speakers.sound import Sound, is_only_hiss
from chmm.runtime import parallel_map
from cqt_f0 import Activity
from cqt_f0.activity import SOUND_FRAMES, SYLLABLE_FRAMES, moving_mean

ONLY_LEAK = 10 ** (-6 / 10)  # above this share, a frame holds nothing of the speaker's own

_WORD_FRAMES = 21  # over which power is averaged to compare mixes
_LOUD_SHARE = 1 / 4  # of a speaker's level
_LEAK_QUANTILES = (0.05, 0.4)  # the lowest ratio of two channels, and a typical one
_LEAST_SEPARATION = 10 ** (-6 / 10)
_WIDEST_SPREAD = 10 ** (7 / 10)
_ECHO_FRAMES = 12
_ECHO_DECAY = 10 ** (-2 / 10)  # for each frame
_LEFT_MARGIN = 10 ** (2 / 10)  # what subtraction leaves varies more than the leak did
_NO_POWER = 1e-30

WIDEST_PANNING = 10 ** (11 / 10)  # between the sides of one mix
_AUDIBLE_SHARE, _FLOOR_SHARE = 0.05, 0.005  # of a channel's level
_MIX_TOLERANCE = np.log(10 ** (4 / 10))
_FRAMES_PER_DIFFERENCE = 2000  # a single short word from a second microphone must be enough to tell


def coupling(heard: np.ndarray, said: np.ndarray) -> float:
    """The share of a talker's power that arrives in a listener's microphone, from the talker's loud frames."""
    if not len(said):
        return 0.0
    # A leak keeps a steady ratio. A wide spread means that the listener is talking too.
    lowest, typical = np.quantile(heard / said, _LEAK_QUANTILES)
    return float(min(typical, lowest * _WIDEST_SPREAD))


def leak_gains(sounds: Sequence[Sound]) -> np.ndarray:
    """The power ratios (listeners, talkers) by which each speaker leaks into each other channel."""
    syllables = [moving_mean(sound.usable_power, SYLLABLE_FRAMES) for sound in sounds]

    def from_talker(talker: int) -> list[float]:
        loud = np.flatnonzero(syllables[talker] > sounds[talker].activity.level * _LOUD_SHARE)
        gains = [0.0] * len(sounds)
        for listener, heard in enumerate(syllables):
            if listener != talker:
                shared = loud[sounds[listener].usable[loud]]
                gains[listener] = coupling(heard[shared], syllables[talker][shared])
        return gains

    gains = np.array(parallel_map(from_talker, range(len(sounds)))).T
    # If one voice is the loudest in two channels, it belongs to the one that is clearly louder, if either is.
    are_separate = gains * gains.T < _LEAST_SEPARATION
    return np.where(are_separate | (gains < _LEAST_SEPARATION), gains, 0)


def _with_echo(power: np.ndarray) -> np.ndarray:
    """A leak arrives later than the direct sound, and rings on in the room."""
    held = power.copy()
    for delay in range(1, _ECHO_FRAMES):
        np.maximum(held[delay:], power[:-delay] * np.float32(_ECHO_DECAY ** (delay - 1)), out=held[delay:])
    return held


def leak_shares(sounds: Sequence[Sound], left: Sequence[np.ndarray | None] = ()) -> list[np.ndarray]:
    """For each channel and frame, the share of its power, from 0 to 1, that someone else's voice would account for.

    `left` has, for each channel from which leaks were subtracted, the power (frames,) that is expected to remain.
    """
    powers = [moving_mean(sound.usable_power, SOUND_FRAMES) for sound in sounds]
    echoes, shares = [_with_echo(power) for power in powers], []
    for own, gains, remains in zip_longest(powers, leak_gains(sounds).astype(np.float32), left):
        leak = np.zeros_like(own) if remains is None else _with_echo(moving_mean(remains, SOUND_FRAMES)) * _LEFT_MARGIN
        # The largest leak, and not their sum: every other microphone also carries the leak of whoever is talking.
        for talker in np.flatnonzero(gains):
            np.maximum(leak, echoes[talker] * gains[talker], out=leak)
        shares.append(leak / np.maximum(np.maximum(own, leak), np.float32(_NO_POWER)))
    return shares


def _envelope(activity: Activity) -> np.ndarray:
    return moving_mean(activity.power, _WORD_FRAMES) / np.float32(activity.level)


def _rise_and_fall_together(first: Activity, second: Activity, a: np.ndarray, b: np.ndarray) -> bool:
    """`a` and `b` are their envelopes. If one channel is far fainter, it holds a leak and not the same mix."""
    loud = np.maximum(a, b) > _AUDIBLE_SHARE
    are_only_hiss = is_only_hiss(first) and is_only_hiss(second)
    are_alike_in_level = 1 / WIDEST_PANNING < first.level / second.level < WIDEST_PANNING
    if are_only_hiss or not are_alike_in_level or not loud.any():
        return False
    differences = np.abs(np.log((a[loud] + _FLOOR_SHARE) / (b[loud] + _FLOOR_SHARE)))
    return bool(np.count_nonzero(differences > _MIX_TOLERANCE) <= len(differences) / _FRAMES_PER_DIFFERENCE)


def same_mix(activities: Sequence[Activity]) -> bool:
    """Whether these two channels carry the same sound."""
    first, second = activities
    return _rise_and_fall_together(first, second, _envelope(first), _envelope(second))


def group_copies(sounds: Sequence[Sound]) -> list[list[int]]:
    """Group the channels that are copies of one another. A channel with a sound of its own is a group of one."""
    # A tone or a bang may be in one copy only, and is alike in channels that are not copies.
    usable = np.all([sound.usable for sound in sounds], axis=0)
    activities = [sound.activity._replace(power=sound.activity.power * usable) for sound in sounds]
    envelopes = [_envelope(activity) for activity in activities] if len(activities) > 1 else []
    groups = {channel: [channel] for channel in range(len(activities))}
    for a, b in combinations(range(len(activities)), 2):
        if (
            a in groups
            and b in groups
            and _rise_and_fall_together(activities[a], activities[b], envelopes[a], envelopes[b])
        ):
            groups[a] += groups.pop(b)
    if len(groups) in (1, len(activities)):
        return list(groups.values())
    # The microphones of two people who say nothing are alike too, but hold only the others' leaks.
    firsts = [sounds[channel] for channel in groups]
    split = []
    for group, sound, leak in zip(groups.values(), firsts, leak_shares(firsts), strict=True):
        has_own_voice = 2 * sound.usable_power[leak <= ONLY_LEAK].sum() > sound.usable_power.sum()
        split += [group] if has_own_voice else [[channel] for channel in group]
    return sorted(split)

"""Finds where a channel's gain was turned up or down, and by how much.

A quieter stretch may be a lower gain, or only its owner listening. So a channel's level is followed through the
seconds in which no other channel explains the sound. A step in that level may still be a television that is heard
while nobody talks. It counts only if the rest of the channel moves with it: its noise, or the others' leak into it.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import FRAME_RATE
from annotate.speakers.sound import Sound
from chmm import Transitions, viterbi
from cqt_f0.activity import SYLLABLE_FRAMES, moving_mean, speech_level

# Loudness is in dB against the channel's overall level, which is close to that of its highest setting.
_SETTINGS = np.arange(-39, 13, 3)
_STEP_FRAMES = 5  # the loudness is read this often
_SECOND = FRAME_RATE // _STEP_FRAMES
_SHORTEST_RECORDING = 30  # seconds
_QUIETEST = -90  # anything less is digital silence

_USUAL_PEAKS = (-4, 6)  # of a second of speech, against its setting
_SPEECH_RANGE = 10  # between the loudest and the quietest moment of a second that may hold speech
_MOST_UNDER, _MOST_OVER = 8, 12  # no one second counts for more dB than this
_DECIBELS_PER_NAT = 3
_TURN_COST = 20  # in dB outside the usual peaks, summed over seconds
_TALKING = -8  # a channel this loud explains the sound in all the others

_LEAST_STEP = 6
_SHORTEST_SETTING = 8 * _SECOND  # a shorter stretch may have no pause in which to hear its noise
_FLOOR_QUANTILE = 0.03
_FEWEST_LEAK_STEPS = 2 * _SECOND
_STEADY_LEAK = 7  # between the quartiles of the ratio of two channels
_OWN_VOICE = 6  # by which a channel's loud moments exceed the other channels
_FOLLOWING_SHARE = 0.5  # of a step in the level, that the leak or the noise must take
_VOICELESS_SHARE = 0.65  # the same, where the level may be that of a background
_BIN = 3
_REFINEMENTS = 2


class _Step(NamedTuple):
    at: int  # in readings of the loudness
    size: float  # dB


class _Stretch(NamedTuple):
    """A channel between two steps, in dB."""

    level: float
    floor: float
    others_floor: float
    leak: float  # of the others into it, or NaN if none is seen
    has_own_voice: bool


def undo_knobs(sounds: Sequence[Sound]) -> Sequence[Sound]:
    """Each channel as if its gain had stayed at its highest setting. One that has but one setting stays as it is."""
    frames = len(sounds[0].usable)
    if frames < _SHORTEST_RECORDING * FRAME_RATE:
        return sounds
    recorded = np.array([_loudness(sound) for sound in sounds])
    settings = np.zeros_like(recorded)
    # One channel's turn hides another's, until it has been undone.
    for _ in range(2):
        for channel, own in enumerate(recorded):
            others = np.delete(recorded - settings, channel, axis=0).max(axis=0, initial=_QUIETEST)
            settings[channel] = _settings(_find_steps(own, others), len(own))
        if not settings.any() or len(settings) == 1:
            break
    return [
        sound.scaled((10 ** (-own / 10)).repeat(_STEP_FRAMES)[:frames]) if own.any() else sound
        for sound, own in zip(sounds, settings, strict=True)
    ]


def _loudness(sound: Sound) -> np.ndarray:
    syllables = moving_mean(sound.usable_power, SYLLABLE_FRAMES)[::_STEP_FRAMES] / np.float32(sound.activity.level)
    return 10 * np.log10(np.maximum(syllables, np.float32(10 ** ((_QUIETEST - 1) / 10)))).clip(_QUIETEST / 10)


def _settings(steps: Sequence[_Step], length: int) -> np.ndarray:
    """(length,): the gain in dB against the highest."""
    gains = np.cumsum([0, *(step.size for step in steps)])
    return np.repeat(gains - gains.max(), np.diff([0, *(step.at for step in steps), length]))


def _find_steps(own: np.ndarray, others: np.ndarray) -> list[_Step]:
    """The turns of one channel's knob, from its loudness and that of the loudest other channel."""
    steps = _steps_in_level(own, others)
    for _ in range(_REFINEMENTS):
        steps = _confirmed(_at_best_moments(steps, own, others), own, others)
    return steps


def _steps_in_level(own: np.ndarray, others: np.ndarray) -> list[_Step]:
    """The fewest steps with which the channel is never far above its level, nor far below while nobody else talks."""
    seconds = len(own) // _SECOND
    own, others = (loudness[: seconds * _SECOND].reshape(seconds, _SECOND) for loudness in (own, others))
    peaks = own.max(axis=1)
    is_unexplained = (peaks - own.min(axis=1) > _SPEECH_RANGE) & (others.max(axis=1) < _TALKING)
    against_settings = peaks[:, None] - _SETTINGS
    under = np.clip(_USUAL_PEAKS[0] - against_settings, 0, _MOST_UNDER) * is_unexplained[:, None]
    over = np.clip(against_settings - _USUAL_PEAKS[1], 0, _MOST_OVER)

    matrix = np.where(np.eye(len(_SETTINGS)), 1, np.exp(-_TURN_COST / _DECIBELS_PER_NAT))
    chain = Transitions(np.full(len(matrix), 1 / len(matrix)), matrix / matrix.sum(axis=1, keepdims=True))
    (path,) = viterbi(chain, [-(under + over) / _DECIBELS_PER_NAT])
    changes = np.diff(_SETTINGS[path])
    return [_Step((int(second) + 1) * _SECOND, float(changes[second])) for second in np.flatnonzero(changes)]


def _at_best_moments(steps: list[_Step], own: np.ndarray, others: np.ndarray) -> list[_Step]:
    """Move each step to where, once it is undone, the channel's loudness against the others' is most as usual."""
    if not steps:
        return steps
    settings = _settings(steps, len(own))
    rows = ((others - _QUIETEST) // _BIN).astype(int)

    def columns(loudness: np.ndarray) -> np.ndarray:
        return ((loudness.clip(_QUIETEST, -_QUIETEST) - _QUIETEST) // _BIN).astype(int)

    counts = np.ones((rows.max() + 1, -2 * _QUIETEST // _BIN + 1))
    np.add.at(counts, (rows, columns(own - settings)), 1)
    usual = np.log(counts + (np.roll(counts, 1, axis=1) + np.roll(counts, -1, axis=1)) / 2)

    moved, start = [], 0
    for step, stop in zip(steps, [*(step.at for step in steps[1:]), len(own)], strict=True):
        span = slice(start, stop)
        before, after = (usual[rows[span], columns(own[span] - settings[at])] for at in (step.at - 1, step.at))
        advantage = np.where(own[span] > _QUIETEST, before - after, 0)
        start += 1 + int(np.cumsum(advantage)[:-1].argmax())
        moved.append(step._replace(at=start))
    return moved


def _confirmed(steps: list[_Step], own: np.ndarray, others: np.ndarray) -> list[_Step]:
    """Those steps that the leak or the noise takes too, with their sizes measured again."""
    while steps:
        edges = [0, *(step.at for step in steps), len(own)]
        stretches = [_measure(own[start:stop], others[start:stop]) for start, stop in pairwise(edges)]
        sizes = [_turn_between(*pair) for pair in pairwise(stretches)]
        doubtful = [number for number, size in enumerate(sizes) if abs(size) < _LEAST_STEP]
        if not doubtful:
            return [_Step(step.at, size) for step, size in zip(steps, sizes, strict=True)]
        # The stretches on either side of a false step are one, so the steps next to it wait to be measured anew.
        false: set[int] = set()
        for number in sorted(doubtful, key=lambda number: abs(steps[number].size)):
            if false.isdisjoint((number - 1, number + 1)):
                false.add(number)
        steps = [step for number, step in enumerate(steps) if number not in false]
    return steps


def _turn_between(before: _Stretch | None, after: _Stretch | None) -> float:
    """The dB by which the gain changed from one stretch to the next, or 0 if nothing but the level says so."""
    if before is None or after is None:
        return 0.0
    level, floor, leak = after.level - before.level, after.floor - before.floor, after.leak - before.leak

    def follows_level(change: float, share: float = _FOLLOWING_SHARE) -> bool:
        return change * level > share * level**2

    # The leak is the best measure, since it does not depend on how loudly anyone spoke.
    if follows_level(leak):
        return leak
    if before.has_own_voice and after.has_own_voice:
        return level if follows_level(floor) else 0.0
    # A background that falls quiet lowers the noise too, but in every channel.
    return level if follows_level(floor - (after.others_floor - before.others_floor), _VOICELESS_SHARE) else 0.0


def _measure(own: np.ndarray, others: np.ndarray) -> _Stretch | None:
    """None if the stretch is too short to tell, or the channel is never heard alone in it."""
    is_live, others_talk = own > _QUIETEST, others > _TALKING
    is_alone = is_live & ~others_talk
    if len(own) < _SHORTEST_SETTING or not is_alone.any():
        return None
    level = float(10 * np.log10(speech_level(10 ** (own[is_alone] / 10))))
    lead = np.median((own - others)[is_alone & (own > level - _BIN)])
    ratios, leak = (own - others)[is_live & others_talk], np.nan
    if len(ratios) >= _FEWEST_LEAK_STEPS:
        low, middle, high = np.quantile(ratios, [0.25, 0.5, 0.75]).tolist()
        leak = middle if high - low < _STEADY_LEAK else np.nan
    floor, others_floor = (float(np.quantile(loudness[is_live], _FLOOR_QUANTILE)) for loudness in (own, others))
    return _Stretch(level, floor, others_floor, leak, has_own_voice=bool(lead > _OWN_VOICE))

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
_BIN = 3
_REFINEMENTS = 2


class _Step(NamedTuple):
    at: int  # in readings of the loudness
    size: float  # dB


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
        stretches = np.array([_measure(own[start:stop], others[start:stop]) for start, stop in pairwise(edges)])
        level, floor, leak = np.diff(stretches, axis=0).T
        # The leak is the best measure, since it does not depend on how loudly anyone spoke.
        sizes = np.where(leak / level > 1 / 2, leak, np.where(floor / level > 1 / 2, level, 0))
        sizes[np.minimum(np.diff(edges)[1:], np.diff(edges)[:-1]) < _SHORTEST_SETTING] = 0
        if np.abs(sizes).min() >= _LEAST_STEP:
            return [_Step(step.at, float(size)) for step, size in zip(steps, sizes, strict=True)]
        # The stretches on either side of a false step are one, so the other steps are measured anew.
        weakest = np.lexsort((np.abs(level), np.abs(sizes) >= _LEAST_STEP))[0]
        steps = steps[:weakest] + steps[weakest + 1 :]
    return steps


def _measure(own: np.ndarray, others: np.ndarray) -> tuple[float, float, float]:
    """A stretch's level, its noise and the others' leak into it, in dB. What it does not show is NaN."""
    is_live, others_talk = own > _QUIETEST, others > _TALKING
    alone = own[is_live & ~others_talk]
    if len(alone) == 0:
        return np.nan, np.nan, np.nan
    level = 10 * np.log10(speech_level(10 ** (alone / 10)))
    ratios, leak = (own - others)[is_live & others_talk], np.nan
    if len(ratios) >= _FEWEST_LEAK_STEPS:
        low, middle, high = np.quantile(ratios, [0.25, 0.5, 0.75])
        leak = middle if high - low < _STEADY_LEAK else np.nan
    return level, float(np.quantile(own[is_live], _FLOOR_QUANTILE)), leak

"""Finds the sound of a television or a passer-by, who is near nobody's microphone.

In the lulls of a conversation, such a sound is about equally loud in all channels, and far under their owners' levels.
Those moments show when it is there, and how loud it gets in each band. Then a band of a channel is its owner's only if
it is louder than that, or than the same band of the other channels.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from annotate.speakers.sound import Sound
from cqt_f0 import SAMPLE_RATE
from cqt_f0.activity import SYLLABLE_FRAMES, moving_mean
from cqt_f0.mel import WINDOW, band_power, mel_triangles

_MOMENT_FRAMES = 30  # the recording is cut into moments of this length
# Powers are against each channel's own level.
_LOUDEST, _FAINTEST = 10 ** (-6 / 10), 10 ** (-32 / 10)
_ABOVE_NOISE = 10 ** (4 / 10)
_ABOUT_EQUAL = 10 ** (8 / 10)
_LEAST_CORRELATION = 0.6  # of the channels' loudness; two people who happen to breathe at once have less

_BLOCK_MOMENTS = 16
_REACH_MOMENTS = 60  # to either side of a block
_FEWEST_LULLS = 8  # where the reach holds fewer, the nearest count, however far away they are
_FEWEST_MOMENTS, _LEAST_SHARE = 3, 0.15  # of those lulls, that must hold a background
_MOST_MOMENTS = 40  # from which it is measured

_BANDS = 64
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_HOLD_FRAMES = 5  # it reaches each microphone at another time
_ROOM_MARGIN = 10 ** (6 / 10)  # and a room makes each band louder in some of them
_CEILING_QUANTILE, _CEILING_MARGIN = 0.98, 10 ** (5 / 10)
_LOUD_QUANTILE = 0.9
_SLIPS_THROUGH = 10 ** (-13 / 10)  # of its power, which is taken for the owner's all the same
_OWN_FRAMES = 5  # over which the owner's power is averaged
_BRIDGED_FRAMES = 25  # the longest gap in the owner's speech that is still theirs
_TINY = np.float32(1e-12)


class Lulls(NamedTuple):
    """The numbers of moments, in order."""

    every: np.ndarray  # in which nobody is loud
    with_background: np.ndarray


def find_lulls(sounds: Sequence[Sound]) -> Lulls:
    """The lulls, from the frames' powers alone."""
    count = len(sounds[0].usable) // _MOMENT_FRAMES

    def by_moment(values: np.ndarray) -> np.ndarray:
        return values[: count * _MOMENT_FRAMES].reshape(count, _MOMENT_FRAMES)

    is_lull = np.ones(count, bool)
    for sound in sounds:
        is_quiet = moving_mean(sound.activity.power, SYLLABLE_FRAMES) < _LOUDEST * sound.activity.level
        is_lull &= by_moment(is_quiet & sound.usable).all(axis=1)
    lulls = np.flatnonzero(is_lull)

    powers = np.array([by_moment(s.activity.power).mean(axis=1)[lulls] / s.activity.level for s in sounds])
    floors = np.array([max(_FAINTEST, _ABOVE_NOISE * s.activity.noise / s.activity.level) for s in sounds])
    hears_it = powers > np.maximum(floors[:, None], powers.max(axis=0) / _ABOUT_EQUAL)
    alike = lulls[2 * hears_it.sum(axis=0) > len(sounds)]

    shapes = np.log([by_moment(sound.activity.power)[alike] / sound.activity.level + _TINY for sound in sounds])
    shapes = shapes[..., 1:] + shapes[..., :-1]
    shapes -= shapes.mean(axis=2, keepdims=True)
    # The echo of a last word dies away in all channels alike, so a steady fall does not count.
    slope = np.linspace(-1, 1, shapes.shape[2], dtype=np.float32)
    shapes -= (shapes @ slope / (slope @ slope))[..., None] * slope
    shapes /= np.linalg.norm(shapes, axis=2, keepdims=True) + _TINY
    # The square of the sum of unit vectors holds the correlation of every pair.
    correlations = ((shapes.sum(axis=0) ** 2).sum(axis=1) - len(sounds)) / (len(sounds) * (len(sounds) - 1))
    return Lulls(lulls, alike[correlations > _LEAST_CORRELATION])


def background_shares(sounds: Sequence[Sound], lulls: Lulls) -> np.ndarray:
    """(channels, frames): as a leak's share, how much of each frame a background would account for, from 0 to 1.

    The channels must be personal microphones. In any others, everyone's soft speech is equally loud too.
    """
    frames = len(sounds[0].usable)
    shares = np.zeros((len(sounds), frames), np.float32)

    if len(lulls.with_background) < _FEWEST_MOMENTS:
        return shares

    @lru_cache(_MOST_MOMENTS)
    def bands_of(moment: int) -> np.ndarray:
        return _band_powers(sounds, range(moment * _MOMENT_FRAMES, (moment + 1) * _MOMENT_FRAMES))

    for first in range(0, frames, _BLOCK_MOMENTS * _MOMENT_FRAMES):
        middle = first // _MOMENT_FRAMES + _BLOCK_MOMENTS // 2
        if _has_background(lulls, middle):
            sample = np.hstack([bands_of(n) for n in np.sort(_nearest(lulls.with_background, middle, _MOST_MOMENTS))])
            stop = min(first + _BLOCK_MOMENTS * _MOMENT_FRAMES, frames)
            shares[:, first:stop] = _shares(_band_powers(sounds, range(first, stop)), sample)
    return _without_short_peaks(shares)


def _without_short_peaks(shares: np.ndarray) -> np.ndarray:
    """A consonant or a short pause in the owner's speech sinks under the background, but is theirs all the same."""
    from scipy.ndimage import grey_opening

    return grey_opening(shares, (1, _BRIDGED_FRAMES))


def _nearest(moments: np.ndarray, middle: int, count: int) -> np.ndarray:
    """So many of these ordered moments, the nearest first."""
    at = int(np.searchsorted(moments, middle))
    around = moments[max(at - count, 0) : at + count]
    return around[np.argsort(np.abs(around - middle))[:count]]


def _has_background(lulls: Lulls, middle: int) -> bool:
    reach = np.abs(_nearest(lulls.every, middle, _FEWEST_LULLS) - middle).max(initial=_REACH_MOMENTS)
    every, with_background = (np.ptp(np.searchsorted(some, [middle - reach, middle + reach + 1])) for some in lulls)
    return bool(with_background >= max(_FEWEST_MOMENTS, _LEAST_SHARE * every))


@cache
def _bands() -> np.ndarray:
    return mel_triangles(np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE), _BANDS).astype(np.float32)


def _band_powers(sounds: Sequence[Sound], frames: range) -> np.ndarray:
    """(channels, frames, bands)"""
    return np.array([band_power(s.signal, frames, _HANN, _bands()) / np.float32(s.activity.level) for s in sounds])


def _shares(powers: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """(channels, frames), from the `_band_powers` of a block and of a sample of the background alone."""
    # From here on, the background is equally loud in all channels.
    scales = sample.sum(axis=2).mean(axis=1)[:, None, None] + _TINY
    powers, sample = powers / scales, sample / scales
    ceiling = _CEILING_MARGIN * np.quantile(sample, _CEILING_QUANTILE, axis=(0, 1))
    loud = np.quantile(sample.sum(axis=2), _LOUD_QUANTILE)

    padded = np.pad(powers, ((0, 0), (_HOLD_FRAMES // 2,) * 2, (0, 0)), "edge")
    held = np.max([padded[:, shift : shift + powers.shape[1]] for shift in range(_HOLD_FRAMES)], axis=0)
    # The median of the other channels: a channel in the lower half looks to the one above the middle.
    below, above = np.sort(held, axis=0)[len(held) // 2 - 1 :][:2]
    others = np.where(held <= below, above, below)

    own = np.maximum(powers - np.minimum(_ROOM_MARGIN * others, ceiling), 0).sum(axis=2)
    own = np.array([moving_mean(row, _OWN_FRAMES) for row in own])
    slipped = _SLIPS_THROUGH * np.minimum(loud, others.sum(axis=2))
    return slipped / np.maximum(np.maximum(own, slipped), _TINY)

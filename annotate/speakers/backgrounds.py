"""Finds the sound of a television or a passer-by, who is near nobody's microphone.

While no participant talks, such a sound is about equally loud in all channels, and far under their owners' levels.
Those moments show when it is there, and how loud it gets in each band. Then a band of a channel is its owner's only if
it is louder than that, or than the same band of the other channels.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.ndimage import maximum_filter1d

from annotate.speakers.excerpts import EXCERPT_FRAMES, by_excerpt, excerpt_powers
from annotate.speakers.sound import Sound
from chmm.runtime import parallel_map
from cqt_f0 import SAMPLE_RATE
from cqt_f0.activity import SOUND_FRAMES, SYLLABLE_FRAMES, moving_mean
from cqt_f0.mel import WINDOW, band_power, mel_triangles

# Powers are against each channel's own level.
_LOUDEST, _FAINTEST = 10 ** (-6 / 10), 10 ** (-32 / 10)
_ABOVE_NOISE = 10 ** (6 / 10)
_ABOUT_EQUAL = 10 ** (9 / 10)
_LEAST_CORRELATION = 0.5
_BLOCK_EXCERPTS = 10
_REACH_EXCERPTS = 40
_FEWEST_EXCERPTS, _LEAST_SHARE = 2, 0.15
_MOST_EXCERPTS = 24
_BANDS = 64
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_HOLD = 5
_MARGIN = 4
_CEILING_Q, _CEILING_GAIN = 0.98, 2
_LEFT = 0.03
_TINY = np.float32(1e-12)


def _find_shared(sounds):
    powers = excerpt_powers(sounds)
    syllables = np.array(
        [by_excerpt(moving_mean(s.activity.power, SYLLABLE_FRAMES)).max(axis=1) / s.activity.level for s in sounds]
    )
    noises = np.array([s.activity.noise / s.activity.level for s in sounds])[:, None]
    is_lull = syllables.max(axis=0) < _LOUDEST
    ordered = np.sort(powers, axis=0)
    typical = ordered[(len(sounds) - 1) // 2]
    audible = (powers > np.maximum(_FAINTEST, _ABOVE_NOISE * noises)).mean(axis=0) > 0.5
    shared = is_lull & audible & (ordered[-1] < _ABOUT_EQUAL * typical)
    for n in np.flatnonzero(shared):
        env = np.log([moving_mean(by_excerpt(s.activity.power)[n], 3) + _TINY for s in sounds])
        c = np.corrcoef(env)
        shared[n] = np.median(c[np.triu_indices(len(c), 1)]) > _LEAST_CORRELATION
    return is_lull, shared


@cache
def _bands():
    return (
        mel_triangles(np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE), _BANDS).astype(np.float32)
        * 2
        / WINDOW
        / (_HANN @ _HANN)
    )


def background_shares(sounds):
    frames = len(sounds[0].usable)
    out = np.zeros((len(sounds), frames), np.float32)
    is_lull, shared = _find_shared(sounds)
    import os

    if os.environ.get("V"):
        print(is_lull.sum(), shared.sum(), len(shared))
    where = np.flatnonzero(shared)

    def bands(fr):
        return np.array([band_power(s.signal, fr, _HANN, _bands()) / np.float32(s.activity.level) for s in sounds])

    @cache
    def ex(n):
        return bands(range(n * 50, n * 50 + 50))

    for b in range(0, len(shared) + 1, _BLOCK_EXCERPTS):
        near = slice(max(b - _REACH_EXCERPTS, 0), b + _BLOCK_EXCERPTS + _REACH_EXCERPTS)
        if shared[near].sum() < max(_FEWEST_EXCERPTS, _LEAST_SHARE * is_lull[near].sum()):
            continue
        fr = range(b * 50, min((b + _BLOCK_EXCERPTS) * 50, frames))
        if not fr:
            continue
        sample = np.concatenate([ex(n) for n in where[np.argsort(abs(where - b - 5))[:_MOST_EXCERPTS]]], axis=1)
        scale = sample.sum(axis=2).mean(axis=1)[:, None, None]
        sample = sample / scale
        ceiling = np.quantile(sample, _CEILING_Q, axis=(0, 1)) * _CEILING_GAIN
        top = np.quantile(sample.sum(axis=2), 0.9)
        P = bands(fr) / scale
        held = maximum_filter1d(P, _HOLD, axis=1)
        for i in range(len(sounds)):
            R = np.median(np.delete(held, i, axis=0), axis=0)
            own = moving_mean(np.maximum(P[i] - np.minimum(_MARGIN * R, ceiling), 0).sum(axis=1), 5)
            left = _LEFT * np.minimum(top, R.sum(axis=1))
            out[i, fr.start : fr.stop] = left / np.maximum(np.maximum(own, left), _TINY)
    return out

"""Subtracts each voice from the other people's channels, which uncovers what they say under it.

A path's filter holds for many seconds. Its gain is fitted anew for every syllable, and so follows automatic gain, a
mute button and a turned head.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.fft

from annotate.audio.tracks import Track
from annotate.speakers.excerpts import EXCERPT_FRAMES, excerpt_powers
from annotate.speakers.leak_paths import (
    EARLY_TAPS,
    FEWEST_EXCERPTS,
    LATE_TAPS,
    LeakPath,
    find_talkers,
    fit_paths,
)
from annotate.speakers.sound import Sound
from annotate.support.progress import with_progress
from chmm.runtime import parallel_map
from cqt_f0 import FRAME_RATE, HOP, find_activity, frame_power
from cqt_f0.activity import moving_mean
from cqt_f0.clock import excerpt

_RUN_EXCERPTS = 32  # of one talker, to which a filter is fitted; fewer would follow movement sooner, but fit worse
_BLOCK_EXCERPTS = 10
_BLOCK_FRAMES = _BLOCK_EXCERPTS * EXCERPT_FRAMES
_MOST_TALKERS = 4  # in one block, so that the cost grows with the channels and not with their pairs
_GAIN_FRAMES = 11
_MARGIN_FRAMES = _GAIN_FRAMES // 2 + 1
_SAMPLES = (_BLOCK_FRAMES + 2 * _MARGIN_FRAMES) * HOP
_FFT_SIZE = scipy.fft.next_fast_len(LATE_TAPS + _SAMPLES + EARLY_TAPS, real=True)
_HEADROOM = 1.5  # over a path's high gain
_GOOD_FIT = 0.4  # the share of a syllable's power that a leak must explain for its fitted gain to be believed
_IN_MEMORY_BYTES = 16 << 20  # for all the cleaned tracks
_TINY = np.float32(1e-15)


class Cancelled(NamedTuple):
    sound: Sound
    left: np.ndarray | None  # (frames,): the power that is expected to be left of the leaks, if any were subtracted


class _Talker:
    """One channel's paths to the others. They are fitted as the blocks go by, and only the latest are kept."""

    def __init__(self, sounds: Sequence[Sound], powers: np.ndarray, channel: int, excerpts: np.ndarray) -> None:
        self.sound, self.powers, self.excerpts = sounds[channel], powers[channel], excerpts
        self._fit = partial(fit_paths, sounds, powers, channel)
        self._first: int | None = None
        self._paths: dict[int, LeakPath] = {}

    def claim(self, block: range) -> tuple[int, float]:
        """Of a block of excerpts, how many are theirs, and then how loud their channel is."""
        start, stop = np.searchsorted(self.excerpts, [block.start, block.stop])
        return stop - start, self.powers[block.start : block.stop].sum()

    def paths(self, block: range) -> dict[int, LeakPath]:
        """By listener, from the talker's excerpts around this block."""
        middle = int(np.searchsorted(self.excerpts, block.stop))
        first = int(np.clip(middle - _RUN_EXCERPTS // 2, 0, max(len(self.excerpts) - _RUN_EXCERPTS, 0)))
        if self._first is None or first - self._first >= _RUN_EXCERPTS // 2:
            self._first = first
            # An old path is better than none, as while a listener's microphone is mostly muted.
            self._paths |= self._fit(self.excerpts[first : first + _RUN_EXCERPTS])
        return self._paths


def cancel_leaks(sounds: Sequence[Sound]) -> list[Cancelled]:
    """Each channel without the others' voices. One that holds none, or none that can be predicted, stays as it is."""
    powers = excerpt_powers(sounds)
    owners = find_talkers(sounds, powers)
    everyone = (_Talker(sounds, powers, channel, np.flatnonzero(owners == channel)) for channel in range(len(sounds)))
    talkers = [talker for talker in everyone if len(talker.excerpts) >= FEWEST_EXCERPTS]
    if not talkers:
        return [Cancelled(sound, None) for sound in sounds]

    frames = len(sounds[0].usable)
    tracks = [Track(frames / FRAME_RATE, _IN_MEMORY_BYTES // len(sounds)) for _ in sounds]
    left = np.zeros((len(sounds), frames), np.float32)

    def clean_block(first: int, voices: Sequence[tuple[np.ndarray, dict[int, LeakPath]]], listener: int) -> None:
        leaks = [(voice, paths[listener]) for voice, paths in voices if listener in paths]
        samples, remains = _without_leaks(sounds[listener], first, leaks)
        tracks[listener].append(samples[: len(sounds[listener].signal) - first * HOP])
        left[listener, first : first + _BLOCK_FRAMES] = remains[: frames - first]

    firsts = range(0, frames, _BLOCK_FRAMES)
    for first in with_progress(firsts, "Removing cross-talk", len(firsts)):
        block = range(first // EXCERPT_FRAMES, first // EXCERPT_FRAMES + _BLOCK_EXCERPTS)
        chief = sorted(talkers, key=lambda talker: talker.claim(block), reverse=True)[:_MOST_TALKERS]
        voices = [(_block_spectrum(talker.sound, first), talker.paths(block)) for talker in chief]
        parallel_map(partial(clean_block, first, voices), range(len(sounds)))

    def measure(channel: int) -> Cancelled:
        track, sound = tracks[channel], sounds[channel]
        if not left[channel].any():
            return Cancelled(sound, None)
        return Cancelled(Sound(track, find_activity(frame_power(track), sound.usable), sound.usable), left[channel])

    return parallel_map(measure, range(len(sounds)))


def _block_spectrum(sound: Sound, first: int) -> np.ndarray:
    """Of the block that begins at this frame, with its margins and all that a filter reaches from them."""
    start = (first - _MARGIN_FRAMES) * HOP
    return scipy.fft.rfft(excerpt(sound.signal, start - LATE_TAPS, start + _SAMPLES + EARLY_TAPS), _FFT_SIZE)


def _without_leaks(
    listener: Sound, first: int, leaks: Sequence[tuple[np.ndarray, LeakPath]]
) -> tuple[np.ndarray, np.ndarray]:
    """A block's samples less these voices (each a `_block_spectrum`), and the power left of them in each frame."""
    start = (first - _MARGIN_FRAMES) * HOP
    heard = excerpt(listener.signal, start, start + _SAMPLES).reshape(-1, HOP)
    left = np.zeros(len(heard), np.float32)
    for voice, path in leaks:
        filtered = scipy.fft.irfft(voice * scipy.fft.rfft(path.taps, _FFT_SIZE), _FFT_SIZE)
        predicted = filtered[LATE_TAPS + EARLY_TAPS :][:_SAMPLES].reshape(-1, HOP)
        gains = _gains(heard, predicted, path)
        # The gain glides through each frame, since a step would click.
        glide = np.gradient(gains)[:, None] * np.linspace(-0.5, 0.5, HOP, dtype=np.float32)
        heard = heard - predicted * (gains[:, None] + glide)
        # A low gain may mean that the filter did not fit, and the leak is there all the same.
        left += np.vecdot(predicted, predicted) * np.maximum(gains, path.usual_gain) ** 2 * (path.left / HOP)
    inside = slice(_MARGIN_FRAMES, -_MARGIN_FRAMES)
    return heard[inside].ravel(), left[inside]


def _gains(heard: np.ndarray, predicted: np.ndarray, path: LeakPath) -> np.ndarray:
    """(frames,): by how much to scale a predicted leak (frames, HOP) so that it best fits what was heard."""
    shared, heard_power, predicted_power = (
        moving_mean(np.vecdot(a, b), _GAIN_FRAMES)
        for a, b in ((heard, predicted), (heard, heard), (predicted, predicted))
    )
    gains = shared / (predicted_power + _TINY)
    # Where the listener talks too, a free gain would take some of their voice with the leak.
    fits_well = gains * shared > _GOOD_FIT * heard_power
    return gains.clip(0, np.where(fits_well, np.float32(_HEADROOM * path.high_gain), np.float32(path.low_gain)))

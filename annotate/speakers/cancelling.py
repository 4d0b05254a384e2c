"""Subtracts each voice from the other people's channels, which uncovers what they say under it.

A path's filter holds for many seconds. Its gain is fitted anew for every syllable, and so follows automatic gain, a
mute button and a turned head.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from annotate.audio.tracks import Track
from annotate.speakers.excerpts import EXCERPT_FRAMES
from annotate.speakers.filtering import LATE_TAPS, filtered, in_pieces
from annotate.speakers.leak_paths import LeakPath, Talker, find_talkers
from annotate.speakers.sound import Sound
from annotate.support.progress import with_progress
from chmm.runtime import parallel_map
from cqt_f0 import FRAME_RATE, HOP, find_activity, frame_power
from cqt_f0.activity import moving_mean
from cqt_f0.clock import excerpt

_GAIN_FRAMES = 11
_BLOCK_EXCERPTS = 15
_BLOCK_FRAMES = _BLOCK_EXCERPTS * EXCERPT_FRAMES
# A block is read with margins, which hold all that a filter and a gain reach. With them it is 8 s long.
_FRAMES_BEFORE, _FRAMES_AFTER = LATE_TAPS // HOP + 14, 12
_SAMPLES = (_FRAMES_BEFORE + _BLOCK_FRAMES + _FRAMES_AFTER) * HOP
_INSIDE = slice(_FRAMES_BEFORE, -_FRAMES_AFTER)

_MOST_TALKERS = 4  # in one block, so that the cost grows with the channels and not with their pairs
_REACH = 40  # excerpts; if no leak is found so near a block, none is subtracted
_STRONG_LEAK = 10 ** (-10 / 10)
_HEADROOM = 1.5  # over a path's high gain
_GOOD_FIT = 0.4  # the share of a syllable's power that a leak must explain for its fitted gain to be believed
_IN_MEMORY_BYTES = 16 << 20  # for all the cleaned tracks
_GLIDE = np.array([np.ones(HOP), np.linspace(-0.5, 0.5, HOP)], np.float32)
_TINY = np.float32(1e-15)


class Cancelled(NamedTuple):
    sound: Sound
    left: np.ndarray | None  # (frames,): the power that is expected to be left of the leaks, if any were subtracted


class _Voice(NamedTuple):
    """A talker, in one block."""

    channel: int
    pieces: np.ndarray  # from `in_pieces`
    paths: Mapping[int, LeakPath]  # by listener


def cancel_leaks(sounds: Sequence[Sound]) -> list[Cancelled]:
    """Each channel without the others' voices. One that holds none, or none that can be predicted, stays as it is."""
    talkers = find_talkers(sounds)
    if not talkers:
        return [Cancelled(sound, None) for sound in sounds]
    frames, length = len(sounds[0].usable), len(sounds[0].signal)
    tracks = [Track(frames / FRAME_RATE, _IN_MEMORY_BYTES // len(sounds)) for _ in sounds]
    left = np.zeros((len(sounds), frames), np.float32)
    firsts = range(0, frames, _BLOCK_FRAMES)
    for first in with_progress(firsts, "Removing cross-talk", len(firsts)):
        for channel, (samples, remains) in enumerate(_clean_block(sounds, talkers, first)):
            tracks[channel].append(samples[_INSIDE].ravel()[: length - first * HOP])
            left[channel, first : first + _BLOCK_FRAMES] = remains[_INSIDE][: frames - first]

    def measure(channel: int) -> Cancelled:
        track, sound = tracks[channel], sounds[channel]
        if not left[channel].any():
            return Cancelled(sound, None)
        return Cancelled(Sound(track, find_activity(frame_power(track), sound.usable), sound.usable), left[channel])

    return parallel_map(measure, range(len(sounds)))


def _clean_block(sounds: Sequence[Sound], talkers: Sequence[Talker], first: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """`_without_leaks` for each channel, in the block that begins at this frame."""
    start = (first - _FRAMES_BEFORE) * HOP
    heard = [excerpt(sound.signal, start, start + _SAMPLES) for sound in sounds]
    block = range(first // EXCERPT_FRAMES, first // EXCERPT_FRAMES + _BLOCK_EXCERPTS)
    is_leaking = any(talker.claim(range(block.start - _REACH, block.stop + _REACH))[0] for talker in talkers)
    chief = sorted(talkers, key=lambda talker: talker.claim(block), reverse=True)[: _MOST_TALKERS if is_leaking else 0]
    voices = [_Voice(talker.channel, in_pieces(heard[talker.channel]), talker.paths(block)) for talker in chief]

    def purified(voice: _Voice) -> _Voice:
        """A talker's channel holds the listener's leak, and would take their own voice from them if that is strong."""
        if all(other.paths[voice.channel].strength < _STRONG_LEAK for other in voices if voice.channel in other.paths):
            return voice
        samples, _ = _without_leaks(heard, voices, voice.channel)
        return voice._replace(pieces=in_pieces(samples.ravel()))

    return parallel_map(partial(_without_leaks, heard, parallel_map(purified, voices)), range(len(sounds)))


def _without_leaks(
    heard: Sequence[np.ndarray], voices: Sequence[_Voice], listener: int
) -> tuple[np.ndarray, np.ndarray]:
    """The listener's samples (frames, HOP) less these voices, and the power (frames,) that may be left of them."""
    samples = heard[listener].reshape(-1, HOP)
    left = np.zeros(len(samples), np.float32)
    for voice in voices:
        if (path := voice.paths.get(listener)) is None:
            continue
        predicted = filtered(voice.pieces, path.response).reshape(-1, HOP)
        gains = _gains(samples, predicted, path)
        # The gain glides through each frame, since a step would click.
        samples = samples - predicted * (np.column_stack([gains, np.gradient(gains)]) @ _GLIDE)
        # A low gain may mean that the filter did not fit, and the leak is there all the same.
        left += np.vecdot(predicted, predicted) * np.maximum(gains, path.usual_gain) ** 2 * (path.left / HOP)
    return samples, left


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

"""Finds when separate recorders started, and how fast they run, from the sound that they share.

Each microphone hears the other speakers faintly, so the loudness of two files rises and falls together from one
syllable to the next. Short stretches of one file are each looked for in the other. Most may be found in the wrong
place, but those that are right lie on one straight line, whose height is the offset and whose slope is the drift.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import FRAME_RATE
from cqt_f0 import Activity
from cqt_f0.activity import moving_mean

MAX_OFFSET = 600  # seconds
MAX_DRIFT = 0.003  # crystals differ by far less, but video's 29.97 frames a second can cause 0.001
SAME_LENGTH = 0.1  # seconds; lossy formats pad a file by less

_SOUND_FRAMES, _SYLLABLE_FRAMES = 3, 15  # changes in loudness between these two lengths are compared
_FLOOR = 1e-6  # of a file's level, so that digital silence has a logarithm
_LARGEST_CHANGE = 1.0  # in log power, so that a faint leak counts as much as a voice or a bang
_STEADY = 0.02  # in log power; a stretch that changes less matches nothing

_FEWEST_STRETCHES, _MOST_STRETCHES = 12, 48
_SHORTEST_STRETCH, _LONGEST_STRETCH = 150, 1000  # frames
_PEAK_FRAMES = 10  # to either side of a match, which belong to it
_CLEARLY_BEST = 1.05  # a match against the runner-up; a loop or a metronome matches in many places
_TOLERANCE = 2  # frames by which a match may miss the line
_FEWEST_MATCHES, _LEAST_SHARE = 3, 1 / 5  # of the stretches that the files have in common
_NEGLIGIBLE = 0.025  # seconds; a room's width and its echoes delay a leak by up to this

_LONGEST_ECHO = 1.0  # seconds
_LOUD_SHARE = 0.05  # of a file's level
_LEAST_CORRELATION = 0.2


class Clock(NamedTuple):
    """One recorder's time against another's."""

    offset: float = 0.0  # the seconds by which it started later
    drift: float = 0.0  # the share by which it runs fast, and so takes more samples of the same sound

    def reads(self, seconds: np.ndarray) -> np.ndarray:
        """Its own times, at these times of the other recorder."""
        return (seconds - self.offset) * (1 + self.drift)

    def reversed(self) -> Clock:
        """The other recorder's clock against this one."""
        return Clock(-self.offset * (1 + self.drift), 1 / (1 + self.drift) - 1)

    def through(self, other: Clock) -> Clock:
        """This clock against a third, given the `other` recorder's against that one."""
        return Clock(other.offset + self.offset / (1 + other.drift), (1 + self.drift) * (1 + other.drift) - 1)


TOGETHER = Clock()


def _changes(activity: Activity) -> np.ndarray:
    """(frames,): how much louder each moment is than those around it. A file's gain makes no difference."""
    loudness = np.log(moving_mean(activity.power, _SOUND_FRAMES) / np.float32(activity.level) + np.float32(_FLOOR))
    return np.clip(loudness - moving_mean(loudness, _SYLLABLE_FRAMES), -_LARGEST_CHANGE, _LARGEST_CHANGE)


def _locate(stretch: np.ndarray, within: np.ndarray) -> float:
    """The frame of `within` at which `stretch` begins, or NaN if no place is clearly the best."""
    places = len(within) - len(stretch) + 1
    if places < 1 or stretch.std() < _STEADY:
        return np.nan
    size = 1 << len(within).bit_length()
    products = np.fft.irfft(np.fft.rfft(within, size) * np.fft.rfft(stretch, size).conj(), size)[:places]
    energy = np.cumsum(np.r_[0, within**2], dtype=float)
    fits = products / np.sqrt(energy[len(stretch) :] - energy[:places] + len(stretch) * _STEADY**2)

    best = int(fits.argmax())
    elsewhere = np.r_[fits[: max(best - _PEAK_FRAMES, 0)], fits[best + _PEAK_FRAMES :]]
    if fits[best] <= _CLEARLY_BEST * elsewhere.max(initial=0):
        return np.nan
    if not 0 < best < places - 1:
        return best
    before, peak, after = fits[best - 1 : best + 2]
    return float(best + (after - before) / (2 * (2 * peak - before - after)))  # the top of a parabola through them


def _match_stretches(first: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middles of some stretches of `first`, and how much later in `other` each lies, or NaN. Both are in frames."""
    reach = MAX_OFFSET * FRAME_RATE + round(MAX_DRIFT * len(first))
    length = int(np.clip(len(first) // _FEWEST_STRETCHES, _SHORTEST_STRETCH, _LONGEST_STRETCH))
    # They must not overlap, or one chance match would count twice.
    starts = np.linspace(0, len(first) - length, min(len(first) // length, _MOST_STRETCHES)).astype(int)
    lags = []
    for start in starts:
        low = max(start - reach, 0)
        lags.append(low + _locate(first[start : start + length], other[low : start + length + reach]) - start)
    return starts + length / 2, np.array(lags)


def _on_one_line(times: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Which matches lie on the line that holds the most. Every line through two of them is tried."""
    left, right = np.triu_indices(len(times), 1)
    slopes = (lags[right] - lags[left]) / (times[right] - times[left])
    possible = np.abs(slopes) <= MAX_DRIFT + _TOLERANCE / (times[right] - times[left])
    if not possible.any():
        return np.zeros(len(times), bool)
    left, slopes = left[possible, np.newaxis], slopes[possible, np.newaxis]
    on_line = np.abs(lags[left] + slopes * (times - times[left]) - lags) <= _TOLERANCE
    return on_line[on_line.sum(axis=1).argmax()]


def _is_heard_in(talker: Activity, listener: Activity, clock: Clock) -> bool:
    """Whether the listener's file, which has this clock, follows the talker's where that holds its own voice."""
    frames = np.arange(len(talker.power))
    theirs = np.rint(clock.reads(frames / FRAME_RATE) * FRAME_RATE).astype(int)
    shared = (theirs >= 0) & (theirs < len(listener.power))
    frames, theirs = frames[shared], theirs[shared]
    said = moving_mean(talker.power, _SYLLABLE_FRAMES)[frames] / talker.level
    heard = moving_mean(listener.power, _SYLLABLE_FRAMES)[theirs] / listener.level
    talking = said > np.maximum(heard, _LOUD_SHARE)
    a, b = _changes(talker)[frames[talking]], _changes(listener)[theirs[talking]]
    return bool(a @ b > _LEAST_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b))


def _is_echo(first: Activity, other: Activity, clock: Clock) -> bool:
    """Whether the files are the sides of one call, in which a voice comes back late from the far end.

    A recorder that started earlier has both voices late by the same time. An echo delays only the far voice.
    """
    differ_in_length = abs(len(first.power) - len(other.power)) > SAME_LENGTH * FRAME_RATE
    if differ_in_length or clock.drift or abs(clock.offset) > _LONGEST_ECHO:
        return False
    if clock.offset > 0:
        return not _is_heard_in(first, other, clock)
    return not _is_heard_in(other, first, clock.reversed())


def find_clock(first: Activity, other: Activity) -> Clock | None:
    """The other file's clock against the first's, or None if they share too little sound to tell."""
    if len(other.power) < len(first.power):  # the stretches come from the shorter file, where few match by chance
        swapped = find_clock(first=other, other=first)
        return swapped and swapped.reversed()
    if len(first.power) < _FEWEST_MATCHES * _SHORTEST_STRETCH:
        return None
    times, lags = _match_stretches(_changes(first), _changes(other))
    matches = _on_one_line(times, lags)
    if np.count_nonzero(matches) < _FEWEST_MATCHES:
        return None

    slope, lag = map(float, np.polyfit(times[matches], lags[matches], 1))
    if abs(slope) * np.ptp(times[matches]) < _NEGLIGIBLE * FRAME_RATE:
        slope, lag = 0.0, float(lags[matches].mean())
    offset = -lag / (1 + slope) / FRAME_RATE
    clock = Clock(offset if abs(offset) > _NEGLIGIBLE else 0.0, slope)

    theirs = clock.reads(times / FRAME_RATE) * FRAME_RATE
    in_common = np.count_nonzero((theirs >= 0) & (theirs < len(other.power)))
    if np.count_nonzero(matches) < _LEAST_SHARE * in_common:
        return None
    return TOGETHER if clock.offset and _is_echo(first, other, clock) else clock


def find_clocks(files: Sequence[Activity]) -> list[Clock | None]:
    """Each file's clock against the first's. One that does not hear the first may be placed by way of another."""
    clocks: dict[int, Clock] = {0: TOGETHER}
    to_ask = [0]
    while to_ask:
        known = to_ask.pop(0)
        for number, file in enumerate(files):
            if number not in clocks and (clock := find_clock(files[known], file)) is not None:
                clocks[number] = clock.through(clocks[known])
                to_ask.append(number)
    return [clocks.get(number) for number in range(len(files))]

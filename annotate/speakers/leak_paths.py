"""Learns the way by which each voice reaches the other people's microphones.

Loudness cannot always say whose voice a sound is, because automatic gain makes a leak as loud as its source. But the
talker's own microphone hears them first. So excerpts are each given to the channel that leads, and a run of one
talker's excerpts gives a filter from their channel to each other channel.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.fft

from annotate.speakers.crosstalk import ONLY_LEAK, coupling
from annotate.speakers.excerpts import (
    EXCERPT_SAMPLES,
    LEAST_LEAD,
    delays,
    excerpt_powers,
    spectra,
    spread_over,
)
from annotate.speakers.filtering import EARLY_TAPS, LATE_TAPS, response_of
from annotate.speakers.sound import Sound
from chmm.runtime import parallel_map

_NOBODY = -1
_FEWEST_EXCERPTS = 4  # for a filter
_RUN_EXCERPTS = 32  # to which it is fitted; fewer would follow movement sooner, but fit worse

# Powers are against each channel's own level.
_LOUD = 10 ** (-13 / 10)
_FAINTEST_LEAK = 10 ** (-24 / 10)  # against its source; a fainter one covers nothing, and is not worth the time
_HARMLESS_LEAK = 10 ** (-17 / 10)  # if it is steady
_LOUDEST_LEAK = 10 ** (3 / 10)
_PLAINLY_LOUDER = 10 ** (8 / 10)
_RIVALS = 3  # the loudest channel is compared with so many of the next
_PROBE_EVERY, _FEWEST_PROBES = 25, 48
_TROUBLESOME_SHARE = 0.05  # of the loud excerpts

_REWEIGHTINGS = 3
_TRUSTED_ERROR = 0.02  # of a bin's power; no bin weighs more for fitting better than this
_EMPTY_BIN = 1e-6  # of the mean power
_MOST_LEFT = 1  # for a filter to be worth using
_GAIN_QUANTILES = (0.1, 0.5, 0.9)
_TINY = np.float32(1e-20)


class LeakPath(NamedTuple):
    """How one channel's voice arrives in another."""

    response: np.ndarray  # the filter, from `response_of`
    low_gain: float  # by which the filtered voice had to be scaled, over the excerpts
    usual_gain: float
    high_gain: float
    strength: float  # the leak's typical power against the voice's, each against its channel's level
    left: float  # the power that subtracting typically leaves, against the power that it removes


class Talker:
    """A channel whose voice leaks. Its paths are fitted as the recording goes by, and only the latest are kept."""

    def __init__(self, sounds: Sequence[Sound], powers: np.ndarray, channel: int, excerpts: np.ndarray) -> None:
        """`powers` is from `excerpt_powers`, and `excerpts` has the numbers of those in which this channel talks."""
        self.channel = channel
        self._sounds, self._powers, self._excerpts = sounds, powers, excerpts
        self._next_fit = 0  # a position in `_excerpts`
        self._paths: dict[int, LeakPath] = {}

    def claim(self, block: range) -> tuple[int, float]:
        """Of a block of excerpts, how many are the talker's, and then how loud their channel is."""
        start, stop = np.searchsorted(self._excerpts, [block.start, block.stop])
        return stop - start, self._powers[self.channel, max(block.start, 0) : block.stop].sum()

    def paths(self, block: range) -> Mapping[int, LeakPath]:
        """By listener, from the talker's excerpts around this block. Blocks must be asked for in order."""
        middle = int(np.searchsorted(self._excerpts, block.stop))
        first = max(min(middle - _RUN_EXCERPTS // 2, len(self._excerpts) - _RUN_EXCERPTS), 0)
        if first >= self._next_fit:
            self._next_fit = first + _RUN_EXCERPTS // 2
            run = self._excerpts[first : first + _RUN_EXCERPTS]
            fit = partial(self._path_to, run, spectra(self._sounds[self.channel], run))
            # An old path is better than none, as while a listener's microphone is mostly muted.
            self._paths |= {to: path for to, path in enumerate(parallel_map(fit, range(len(self._sounds)))) if path}
        return self._paths

    def _path_to(self, run: np.ndarray, said: np.ndarray, listener: int) -> LeakPath | None:
        """None if the leak into this listener does not matter, or cannot be predicted."""
        matters = self._powers[listener, run] > _FAINTEST_LEAK * self._powers[self.channel, run]
        if listener == self.channel or np.count_nonzero(matters) < max(_FEWEST_EXCERPTS, len(run) / 4):
            return None
        path = _fit_path(said[matters], spectra(self._sounds[listener], run[matters]))
        scale = np.sqrt(self._sounds[listener].activity.level / self._sounds[self.channel].activity.level)
        return path._replace(response=path.response * np.float32(scale)) if path.left < _MOST_LEFT else None


def find_talkers(sounds: Sequence[Sound]) -> list[Talker]:
    """The channels whose voices leak into others, or none if a sample shows that no leak needs subtracting."""
    powers = excerpt_powers(sounds)
    second, first = np.sort(powers, axis=0)[-2:]
    is_loud = first > _LOUD
    shared = np.flatnonzero(is_loud & (second > _FAINTEST_LEAK * first))

    def owners_of(excerpts: np.ndarray) -> np.ndarray:
        return np.array(parallel_map(lambda number: _owner(sounds, number, powers[:, number]), excerpts), int)

    # Without cross-talk, these are only the excerpts in which two people talk at once, and they have no owner.
    suspects = shared[_is_troublesome(powers)[shared]]
    probes = spread_over(suspects, max(_FEWEST_PROBES, len(suspects) // _PROBE_EVERY))
    troublesome = np.count_nonzero(owners_of(probes) != _NOBODY) * len(suspects) / max(len(probes), 1)
    if troublesome <= _TROUBLESOME_SHARE * np.count_nonzero(is_loud):
        return []
    owners = owners_of(shared)
    by_channel = enumerate(shared[owners == channel] for channel in range(len(sounds)))
    return [Talker(sounds, powers, channel, own) for channel, own in by_channel if len(own) >= _FEWEST_EXCERPTS]


def _is_troublesome(powers: np.ndarray) -> np.ndarray:
    """(excerpts,): whether a second channel is louder than a faint and steady leak, which need only be marked."""
    loudest, found = powers.argmax(axis=0), np.zeros(powers.shape[1], bool)
    for talker, said in enumerate(powers):
        own = np.flatnonzero((loudest == talker) & (said > _LOUD))
        for heard in np.delete(powers[:, own], talker, axis=0):
            harmless = np.clip(coupling(heard, said[own]) / ONLY_LEAK, _FAINTEST_LEAK, _HARMLESS_LEAK)
            found[own] |= heard > harmless * said[own]
    return found


def _owner(sounds: Sequence[Sound], number: int, powers: np.ndarray) -> int:
    """Of the channels that share this excerpt's sound, the one that hears it far louder, or else clearly first."""
    channels = np.argsort(-powers)[: 1 + _RIVALS]
    lags = np.r_[0, delays(sounds[channels[0]], [sounds[channel] for channel in channels[1:]], number)]
    channels, lags = channels[~np.isnan(lags)], lags[~np.isnan(lags)]
    if len(channels) < 2:
        return _NOBODY
    if powers[channels[0]] > _PLAINLY_LOUDER * powers[channels[1]]:
        return int(channels[0])
    first, second = np.argsort(lags)[:2]
    # A channel that leads and yet is much fainter only comes from a device with less latency.
    is_loud_enough = _LOUDEST_LEAK * powers[channels[first]] > powers[channels[0]]
    return int(channels[first]) if is_loud_enough and lags[second] - lags[first] >= LEAST_LEAD else _NOBODY


def _fit_path(said: np.ndarray, heard: np.ndarray) -> LeakPath:
    """Weighted least squares on spectra (excerpts, bins), by turns for the filter and for each excerpt's gain."""
    said_power, heard_power = _power(said), _power(heard)
    cross = heard * said.conj()
    gains = np.sqrt(heard_power.sum(axis=1) / (said_power.sum(axis=1) + _TINY))[:, None]
    errors, least_errors = heard_power, _TRUSTED_ERROR * heard_power + _EMPTY_BIN * heard_power.mean() + _TINY
    for _ in range(_REWEIGHTINGS):
        # Bins that hold the listener's own voice fit badly, and so count for little in the next round.
        weights = gains / (errors + least_errors)
        response = (weights * cross).sum(axis=0) / ((weights * gains * said_power).sum(axis=0) + _TINY)
        taps = np.roll(scipy.fft.irfft(response), EARLY_TAPS)[: EARLY_TAPS + LATE_TAPS]
        response = scipy.fft.rfft(np.roll(np.pad(taps, (0, EXCERPT_SAMPLES - len(taps))), -EARLY_TAPS))
        gains = ((cross @ response.conj()).real / (said_power @ _power(response) + _TINY)).clip(0)[:, None]
        errors = _power(heard - gains * response * said)
    low, usual, high = np.quantile(gains, _GAIN_QUANTILES).tolist()
    removed = gains.ravel() ** 2 * (said_power @ _power(response))
    strength = float(np.median(removed / (said_power.sum(axis=1) + _TINY)))
    return LeakPath(
        response_of(taps), low, usual, high, strength, left=float(np.median(errors.sum(axis=1) / (removed + _TINY)))
    )


def _power(bins: np.ndarray) -> np.ndarray:
    return bins.real**2 + bins.imag**2

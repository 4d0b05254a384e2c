"""Learns the way by which each voice reaches the other people's microphones.

Loudness cannot always say whose voice a sound is, because automatic gain makes a leak as loud as its source. But the
talker's own microphone hears them first. So excerpts are each given to the channel that leads, and a run of one
talker's excerpts gives a filter from their channel to each other channel.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft

from annotate.speakers.excerpts import EXCERPT_SAMPLES, LEAST_LEAD, LONGEST_DELAY, delays, spectra, spread_over
from annotate.speakers.sound import Sound
from chmm.runtime import parallel_map

NOBODY = -1
EARLY_TAPS, LATE_TAPS = LONGEST_DELAY, 3840  # of a filter, before and after the moment itself
FEWEST_EXCERPTS = 4  # for a filter

# Powers are against each channel's own level.
_LOUD = 10 ** (-13 / 10)
_FAINTEST_LEAK = 10 ** (-24 / 10)  # against its source; a fainter one covers nothing, and is not worth the time
_LOUDEST_LEAK = 10 ** (3 / 10)
_PLAINLY_LOUDER = 10 ** (8 / 10)
_RIVALS = 3  # the loudest channel is compared with so many of the next
_PROBE_EVERY, _FEWEST_PROBES, _LEAST_LED_SHARE = 50, 48, 0.1

_REWEIGHTINGS = 3
_TRUSTED_ERROR = 0.02  # of a bin's power; no bin weighs more for fitting better than this
_EMPTY_BIN = 1e-6  # of the mean power
_MOST_LEFT = 1  # for a filter to be worth using
_GAIN_QUANTILES = (0.1, 0.5, 0.9)
_TINY = np.float32(1e-20)


class LeakPath(NamedTuple):
    """How one channel's voice arrives in another."""

    taps: np.ndarray  # (EARLY_TAPS + LATE_TAPS,)
    low_gain: float  # by which the filtered voice had to be scaled, over the excerpts
    usual_gain: float
    high_gain: float
    left: float  # the power that subtracting typically leaves, against the power that it removes


def find_talkers(sounds: Sequence[Sound], powers: np.ndarray) -> np.ndarray:
    """(excerpts,): the channel whose voice leaks into others in each excerpt, or NOBODY.

    `powers` is from `excerpt_powers`. If a sample of the excerpts shows no leak, the rest are not read.
    """
    second, first = np.sort(powers, axis=0)[-2:]
    candidates = np.flatnonzero((first > _LOUD) & (second > _FAINTEST_LEAK * first))
    talkers = np.full(powers.shape[1], NOBODY)

    def examine(excerpts: np.ndarray) -> None:
        talkers[excerpts] = parallel_map(lambda number: _talker(sounds, number, powers[:, number]), excerpts)

    probes = spread_over(candidates, max(_FEWEST_PROBES, len(candidates) // _PROBE_EVERY))
    examine(probes)
    if np.count_nonzero(talkers != NOBODY) <= _LEAST_LED_SHARE * len(probes):
        return np.full_like(talkers, NOBODY)
    examine(np.setdiff1d(candidates, probes))
    return talkers


def _talker(sounds: Sequence[Sound], number: int, powers: np.ndarray) -> int:
    """Of the channels that share this excerpt's sound, the one that hears it far louder, or else clearly first."""
    channels = np.argsort(-powers)[: 1 + _RIVALS]
    lags = np.r_[0, delays(sounds[channels[0]], [sounds[channel] for channel in channels[1:]], number)]
    channels, lags = channels[~np.isnan(lags)], lags[~np.isnan(lags)]
    if len(channels) < 2:
        return NOBODY
    if powers[channels[0]] > _PLAINLY_LOUDER * powers[channels[1]]:
        return int(channels[0])
    first, second = np.argsort(lags)[:2]
    # A channel that leads and yet is much fainter only comes from a device with less latency.
    is_loud_enough = _LOUDEST_LEAK * powers[channels[first]] > powers[channels[0]]
    return int(channels[first]) if is_loud_enough and lags[second] - lags[first] >= LEAST_LEAD else NOBODY


def fit_paths(sounds: Sequence[Sound], powers: np.ndarray, talker: int, excerpts: np.ndarray) -> dict[int, LeakPath]:
    """From these excerpts of a talker's, the path to each channel in which their leak matters and can be predicted."""
    said = spectra(sounds[talker], excerpts)

    def path_to(listener: int) -> LeakPath | None:
        matters = powers[listener, excerpts] > _FAINTEST_LEAK * powers[talker, excerpts]
        if listener == talker or np.count_nonzero(matters) < max(FEWEST_EXCERPTS, len(excerpts) / 4):
            return None
        scale = np.sqrt(sounds[listener].activity.level / sounds[talker].activity.level)
        path = _fit_path(said[matters], spectra(sounds[listener], excerpts[matters]))
        return path._replace(taps=path.taps * np.float32(scale)) if path.left < _MOST_LEFT else None

    return {listener: path for listener, path in enumerate(parallel_map(path_to, range(len(sounds)))) if path}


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
    return LeakPath(taps, low, usual, high, left=float(np.median(errors.sum(axis=1) / (removed + _TINY))))


def _power(bins: np.ndarray) -> np.ndarray:
    return bins.real**2 + bins.imag**2

"""Measures how well a person's labels fit the audio: as they stand, on other channels, and at other times.

Labels make claims about short stretches: there is sound just inside the edges of every span, and, in a file that
marks speech, there is none just outside them. A claim's fit is the share of its frames on which the audio agrees.
Only sums over claims are kept. They take a few kilobytes for a speaker, however long the recording is, and those of
many recordings add up. `annotate.learning.misalignment` draws the conclusions.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import FEEDBACK, FILLER, SPEECH, Span, frame_mask
from chmm.topology import runs
from cqt_f0.activity import moving_mean

DELAYS = np.arange(-500, 501, 4)  # frames by which the labels may be late

# Only these are sure to be loud. A person's own labels may mark breaths, pauses or nods, and count as unknown time.
_AUDIBLE_LABELS = (SPEECH, FILLER, FEEDBACK)
_CLAIM_FRAMES = 40
_SHORTEST_CLAIM = 10  # frames
_SHORTEST_PAUSE = 25  # frames; the audio's own units bridge shorter ones
_MOST_CLAIMS = 2000  # of each speaker; more add time and no certainty
_DIP = 10 ** (-10 / 10)  # of the highest power nearby. Words have such dips, and fillers hardly any
_NEARBY_FRAMES = 15

_FEWEST_TO_REJECT = 20  # claims of sound
_POOR_FIT = 0.6
_LIKE_CHANCE = 0.05  # in mean fit, above that of labels placed at random
_LEAST_SOUND = 0.1  # of a channel; with less, speech may be there and drowned in noise


class Trial(NamedTuple):
    """Sums over some claims: of their fit as they stand, and of what each of several alternatives would gain."""

    claims: int
    pauses: int  # the claims that there is no sound
    given: float
    gains: np.ndarray  # (alternatives,)
    squared_gains: np.ndarray

    def only(self, alternative: int) -> Trial:
        return self._replace(gains=self.gains[alternative], squared_gains=self.squared_gains[alternative])


def together(trials: Sequence[Trial]) -> Trial:
    """The trial of all these claims, which were tried under the same alternatives."""
    return Trial._make(map(sum, zip(*trials, strict=True)))


class Evidence(NamedTuple):
    """What a recording's audio says about its labels. Each list has an entry for each speaker."""

    names: list[str]
    channels: list[Trial]  # the alternatives are the recording's channels
    delays: list[Trial]  # the alternatives are `DELAYS`
    steady_delays: list[Trial]  # the same, but in a file of tokens alone, only steady sound counts
    fits_nothing: bool


class _Claims(NamedTuple):
    """Stretches of frames (claims,) that a speaker's labels say something about."""

    starts: np.ndarray
    stops: np.ndarray
    sounding: np.ndarray  # whether there should be sound, or none


def _claims(spans: Sequence[Span], frames: int, *, marks_speech: bool) -> _Claims:
    silent, sounding, unknown = range(3)
    track = np.full(frames, silent if marks_speech else unknown, np.int8)
    track[frame_mask(spans, frames)] = sounding
    track[frame_mask((span for span in spans if span.label not in _AUDIBLE_LABELS), frames)] = unknown
    # The labels may cover only a part of the audio.
    track[: min((span.frames.start for span in spans), default=0)] = unknown
    track[max((span.frames.stop for span in spans), default=0) :] = unknown
    claims = []
    for start, stop, kind in zip(*(values.tolist() for values in runs(track)), strict=True):
        if kind == unknown or stop - start < (_SHORTEST_CLAIM if kind == sounding else _SHORTEST_PAUSE):
            continue
        if stop - start < 2 * _CLAIM_FRAMES:
            claims.append((start, stop, kind))
        else:
            claims += [(start, start + _CLAIM_FRAMES, kind), (stop - _CLAIM_FRAMES, stop, kind)]
    table = np.array(claims, int).reshape(-1, 3)
    chosen = np.linspace(0, len(table), min(len(table), _MOST_CLAIMS), endpoint=False).astype(int)
    starts, stops, kinds = table[chosen].T
    return _Claims(starts, stops, kinds == sounding)


def _fits(claims: _Claims, totals: np.ndarray, delays: np.ndarray | int = 0) -> np.ndarray:
    """Each claim's fit (..., claims) if the labels are late by `delays` (...) frames.

    `totals` (frames + 1,) counts the channel's sounding frames before each frame. Beyond its ends there are none.
    """
    late_by = np.asarray(delays)[..., None]
    before, through = (totals.take(edges - late_by, mode="clip") for edges in (claims.starts, claims.stops))
    shares = (through - before) / (claims.stops - claims.starts)
    return np.where(claims.sounding, shares, 1 - shares)


def _trial(claims: _Claims, given: np.ndarray, others: np.ndarray) -> Trial:
    """Sum up the claims' `given` fits (claims,), and those under the alternatives (alternatives, claims)."""
    gains = others - given
    sums = (values.sum(axis=1).astype(np.float32) for values in (gains, np.square(gains)))
    return Trial(len(given), int(np.count_nonzero(~claims.sounding)), float(given.sum()), *sums)


def _try_channels(claims: Sequence[_Claims], sounding: Sequence[np.ndarray]) -> list[Trial]:
    totals = list(map(_running_totals, sounding))
    fits = [np.array([_fits(own, channel) for channel in totals]) for own in claims]
    return [_trial(own, fits[speaker][speaker], fits[speaker]) for speaker, own in enumerate(claims)]


def _try_delays(claims: Sequence[_Claims], sounding: Sequence[np.ndarray]) -> list[Trial]:
    pairs = zip(claims, map(_running_totals, sounding), strict=False)
    return [_trial(own, _fits(own, totals), _fits(own, totals, DELAYS)) for own, totals in pairs]


def _fit_nothing(claims: Sequence[_Claims], speaking: Sequence[np.ndarray], powers: Sequence[np.ndarray]) -> bool:
    """Whether the labelled stretches are often silent, and the labels fit no better than they would anywhere."""
    sound_fits, above_chance = [], []
    for own, audible, power in zip(claims, speaking, powers, strict=False):
        share = audible.mean()
        if share >= _LEAST_SOUND or not power.any():
            fits = _fits(own, _running_totals(audible))
            sound_fits += fits[own.sounding].tolist()
            above_chance += (fits - np.where(own.sounding, share, 1 - share)).tolist()
    if len(sound_fits) < _FEWEST_TO_REJECT:
        return False
    return bool(np.mean(sound_fits) <= _POOR_FIT and np.mean(above_chance) <= _LIKE_CHANCE)


def _running_totals(sounding: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum(sounding)]


def _without_dips(audible: np.ndarray, power: np.ndarray) -> np.ndarray:
    """The audible frames (frames,) that are nearly as loud as their neighbours."""
    from scipy.ndimage import maximum_filter1d  # slow to import

    smooth = moving_mean(power, 3)
    return audible & (smooth > maximum_filter1d(smooth, _NEARBY_FRAMES) * _DIP)


def weigh(
    tiers: Mapping[str, Sequence[Span]], speaking: Sequence[np.ndarray], powers: Sequence[np.ndarray]
) -> Evidence | None:
    """Compare a recording's labels with its audio. Returns None if the labels make no claim about it.

    `tiers` holds each speaker's spans, in the order of the channels; ? marks unknown time. For each channel,
    `speaking` (frames,) says when its own speaker is heard, and `powers` (frames,) is its `Activity.power`.
    """
    frames = len(speaking[0])
    if not frames:
        return None
    marks_speech = any(span.label == SPEECH for spans in tiers.values() for span in spans)
    claims = [_claims(spans, frames, marks_speech=marks_speech) for spans in tiers.values()]
    if not any(len(own.starts) for own in claims):
        return None
    delays = steady_delays = _try_delays(claims, speaking)
    if not marks_speech:  # in a monologue nearly every frame has sound, but few are as steady as a filler
        steady_delays = _try_delays(claims, [_without_dips(*channel) for channel in zip(speaking, powers, strict=True)])
    channels = _try_channels(claims, speaking)
    return Evidence(list(tiers), channels, delays, steady_delays, _fit_nothing(claims, speaking, powers))

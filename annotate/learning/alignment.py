"""Compares a person's labels with the audio, and says why they do not fit it.

Labels make claims about short stretches: there is sound just inside the edges of every span, and, in a file that
marks speech, there is none just outside them. A claim's fit is the share of its frames on which the audio agrees.
Other channels and other times are tried too. Training is refused on the result, so a cause is named only if it fits
well, far better than the labels as they stand, and by more than chance. A file with few labels therefore passes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import FEEDBACK, FILLER, FRAME_RATE, SPEECH, Span, frame_mask
from chmm.topology import runs
from cqt_f0.activity import moving_mean

# Only these are sure to be loud. A person's own labels may mark breaths, pauses or nods, and count as unknown time.
_AUDIBLE_LABELS = (SPEECH, FILLER, FEEDBACK)
_CLAIM_FRAMES = 40
_SHORTEST_CLAIM = 10  # frames
_SHORTEST_PAUSE = 25  # frames; the audio's own units bridge shorter ones
_MOST_CLAIMS = 2000  # of each speaker; more add time and no certainty
_DELAYS = np.arange(-500, 501, 2)  # frames
_SHORTEST_DELAY = 15  # frames; people and aligners place edges less exactly than the audio does
_DIP = 10 ** (-10 / 10)  # of the highest power nearby. Words have such dips, and fillers hardly any
_NEARBY_FRAMES = 15

_GOOD_FIT = 0.75
_LEAST_GAIN = 0.12  # in mean fit
_LEAST_SPREAD = 0.25  # of the gain between claims, which a few of them would understate
_STANDARD_ERRORS = 3.0
_FEWEST_CLAIMS = 6
# Some delay or other puts a few tokens on sound. Pauses, which only a file that marks speech has, pin it down.
_FEWEST_TOKENS_TO_DELAY = 15

_FEWEST_TO_REJECT = 20  # claims of sound
_POOR_FIT = 0.6
_LIKE_CHANCE = 0.05  # in mean fit, above that of labels placed at random
_LEAST_SOUND = 0.1  # of a channel; with less, speech may be there and drowned in noise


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


def _is_surely_better(other: np.ndarray, given: np.ndarray) -> bool:
    """Whether the `other` fits (claims,) are good, and beat the `given` ones by much and by more than chance."""
    if len(given) < _FEWEST_CLAIMS:
        return False
    gains = other - given
    standard_error = max(gains.std(), _LEAST_SPREAD) / np.sqrt(len(gains))
    return bool(other.mean() >= _GOOD_FIT and gains.mean() >= max(_LEAST_GAIN, _STANDARD_ERRORS * standard_error))


def _wrong_channels(names: Sequence[str], claims: Sequence[_Claims], totals: Sequence[np.ndarray]) -> str | None:
    from scipy.optimize import linear_sum_assignment  # slow to import

    fits = [[_fits(own, channel) for channel in totals] for own in claims]
    # A speaker stays on their channel in a tie, as one without labels always is.
    merits = np.array([[fit.sum() for fit in own] for own in fits]) + 1e-6 * np.eye(len(claims), len(totals))
    channels = linear_sum_assignment(merits, maximize=True)[1].tolist()
    moved = [speaker for speaker, channel in enumerate(channels) if channel != speaker and len(claims[speaker].starts)]
    if not moved:
        return None
    other = np.concatenate([fits[speaker][channels[speaker]] for speaker in moved])
    if not _is_surely_better(other, np.concatenate([fits[speaker][speaker] for speaker in moved])):
        return None
    *most, last = (f"of {names[speaker]} fit channel {channels[speaker] + 1}" for speaker in moved)
    where = f"{', those '.join(most)} and those {last}" if most else last
    order = ",".join(str(channel + 1) for channel in channels)
    change = "swap the tiers" if len(channels) == 2 else "put the tiers in the order of the channels"
    remedy = f"{change}, or pass --channels {order}" if len(channels) > 1 else f"pass --channels {order}"
    return f"the labels {where}; {remedy}"


def _wrong_time(whose: str, claims: Sequence[_Claims], totals: Sequence[np.ndarray]) -> str | None:
    sounding = np.concatenate([own.sounding for own in claims])
    if sounding.all() and len(sounding) < _FEWEST_TOKENS_TO_DELAY:
        return None
    fits = np.hstack([_fits(own, channel, _DELAYS) for own, channel in zip(claims, totals, strict=False)])
    merits = fits.sum(axis=1)
    # Tokens alone fit equally well anywhere within their sound, so the middle of the best delays is taken.
    best = np.flatnonzero(merits == merits.max())
    position = best[len(best) // 2]
    delay = int(_DELAYS[position])
    if abs(delay) < _SHORTEST_DELAY or not _is_surely_better(fits[position], fits[_DELAYS == 0][0]):
        return None
    seconds = f"{abs(delay) / FRAME_RATE:.1f} s"
    fault, remedy = ("later", "earlier") if delay > 0 else ("earlier", "later")
    return f"{whose} are about {seconds} {fault} than the audio; move them {remedy}, or use the audio that was labelled"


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


def misalignment(
    tiers: Mapping[str, Sequence[Span]], speaking: Sequence[np.ndarray], powers: Sequence[np.ndarray]
) -> str | None:
    """Why a recording's labels do not fit its audio, as a clause to follow the file's name, or None if they may.

    `tiers` holds each speaker's spans, in the order of the channels; ? marks unknown time. For each channel,
    `speaking` (frames,) says when its own speaker is heard, and `powers` (frames,) is its `Activity.power`.
    """
    frames = len(speaking[0])
    if not frames or not tiers:
        return None
    if len(tiers) > len(speaking):  # speakers share a channel, so only their labels together can fit it
        tiers = {"everyone": [span for spans in tiers.values() for span in spans]}
        speaking, powers = [np.any(speaking, axis=0)], [np.sum(powers, axis=0)]
    marks_speech = any(span.label == SPEECH for spans in tiers.values() for span in spans)
    names, claims = list(tiers), [_claims(spans, frames, marks_speech=marks_speech) for spans in tiers.values()]
    totals = [_running_totals(audible) for audible in speaking]
    if cause := _wrong_channels(names, claims, totals):
        return cause
    if not marks_speech:  # in a monologue nearly every frame has sound, but few are as steady as a filler
        steady = [_running_totals(_without_dips(*channel)) for channel in zip(speaking, powers, strict=True)]
        if cause := _wrong_time("the labels", claims, steady):
            return cause
    if cause := _wrong_time("the labels", claims, totals):
        return cause
    if len(names) > 1:  # each speaker's own file may begin at a different time
        for name, own, channel in zip(names, claims, totals, strict=False):
            if cause := _wrong_time(f"the labels of {name}", [own], [channel]):
                return cause
    if _fit_nothing(claims, speaking, powers):
        return "the labels fit nothing in this audio; check that they belong to it, and begin where it does"
    return None

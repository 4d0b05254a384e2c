"""Finds the stretches of a channel that would falsify its level, its noise or its leak: tones, bangs and outages."""

import numpy as np

from chmm.topology import runs
from cqt_f0 import HOP, SAMPLE_RATE, Signal
from cqt_f0.activity import SYLLABLE_FRAMES, moving_mean, speech_level
from cqt_f0.clock import excerpt

_TONE_STEPS = 10  # of a syllable each; nobody holds a vowel so steady for this long
_TONE_RIPPLE = 10 ** (0.3 / 10)
_TONE_ABOVE_QUIET = 10 ** (20 / 10)  # a hum that never stops is the channel's noise, and no disturbance
_FAINTEST_TONE = 10 ** (-15 / 10)  # of the speaker's level
_QUIET_QUANTILE = 0.1

_BANG_FRAMES, _BANG_SHARE = 200, 0.01  # bangs fill at most so many frames, or this share of a long recording
_BANG_ABOVE_SPEECH = 10 ** (12 / 10)
_LONGEST_RING = 100  # frames
_RUNG_OUT = 10 ** (-30 / 10)  # of the speaker's level
_VOICE_WINDOW = 4 * HOP
_VOICE_PERIODS = slice(SAMPLE_RATE // 500, SAMPLE_RATE // 70)
_VOICE_BAND = (300, 2000)  # hertz
_LEAST_PERIODICITY, _SURE_PERIODICITY = 0.4, 0.7
_SHARP_PEAK = 5.5  # the loudest frame against the mean
_TINY = 1e-30
_MOST_VOICE_WINDOWS = 25

_NOTHING, _QUIET = 10 ** (-90 / 10), 10 ** (-10 / 10)  # of the speaker's level
_SHORTEST_OUTAGE = 30  # frames
_LONGEST_HOLD = 120  # frames for which a noise gate stays open in a pause


def find_disturbances(signal: Signal, power: np.ndarray) -> np.ndarray:
    """(frames,): whether each frame of a signal, whose `frame_power` is given, lies in a disturbance."""
    if len(power) == 0:
        return np.zeros(0, bool)
    syllables = moving_mean(power, SYLLABLE_FRAMES)
    tones = _find_tones(syllables)
    syllables[tones] = 0
    return tones | _find_bangs(signal, power, syllables) | _find_outages(power, syllables)


def _find_outages(power: np.ndarray, syllables: np.ndarray) -> np.ndarray:
    """An outage is digital silence in a channel that has some sound in its other pauses.

    Behind a noise gate, every pause is digital silence. That is the channel's true noise, and shows that nothing leaks.
    """
    outages = np.zeros(len(power), bool)
    if power.min() > _NOTHING * syllables.max():  # as nearly always, so the level need not be found
        return outages
    level = speech_level(syllables)
    is_nothing = power <= _NOTHING * level
    starts, stops, is_pause = runs(~is_nothing & (syllables < _QUIET * level))
    if not np.any(is_pause & (stops - starts > _LONGEST_HOLD)):
        return outages
    starts, stops, is_silent = runs(is_nothing)
    return np.repeat(is_silent & (stops - starts >= _SHORTEST_OUTAGE), stops - starts)


def _find_tones(syllables: np.ndarray) -> np.ndarray:
    """A tone is a sound well above the noise whose power does not change."""
    tones, steps = np.zeros(len(syllables), bool), syllables[::SYLLABLE_FRAMES]
    is_like_next = np.maximum(steps[1:], steps[:-1]) < _TONE_RIPPLE * np.minimum(steps[1:], steps[:-1])
    starts, stops, is_steady = runs(is_like_next)
    lasting = is_steady & (stops - starts >= _TONE_STEPS)
    # However long the tone is, it must not pass for the quiet that it is compared with.
    changing = steps[:-1][~np.repeat(lasting, stops - starts)]
    if len(changing) < _TONE_STEPS:
        return tones
    quiet = np.quantile(changing, _QUIET_QUANTILE)
    loud = max(_TONE_ABOVE_QUIET * quiet, _FAINTEST_TONE * speech_level(changing))
    for start, stop in zip(starts[lasting], stops[lasting], strict=True):
        if steps[start] > loud:
            # Its edges lie within the steps next to the steady ones.
            tones[max(start - 2, 0) * SYLLABLE_FRAMES : (stop + 2) * SYLLABLE_FRAMES] = True
    return tones


def _find_bangs(signal: Signal, power: np.ndarray, syllables: np.ndarray) -> np.ndarray:
    """A bang is far louder than the rest and has no pitch. A quiet listener's one word is as loud, but has one."""
    bangs = np.zeros(len(syllables), bool)
    rest = len(syllables) - max(_BANG_FRAMES, round(_BANG_SHARE * len(syllables)))
    if rest < _BANG_FRAMES:
        return bangs
    usual = speech_level(np.partition(syllables, rest)[:rest])
    starts, stops, is_loud = runs(syllables > _BANG_ABOVE_SPEECH * usual)
    loud = map(slice, starts[is_loud], stops[is_loud], strict=True)
    suspects = [frames for frames in loud if not _is_voice(signal, power, frames)]
    # Loud words were left out of `usual`, so it may be only the level of the noise or of a leak. Each suspect that is
    # cleared raises the level again.
    while suspects:
        bangs[:] = False
        for frames in suspects:
            bangs[frames] = True
        level = speech_level(syllables[~bangs])
        louder = [frames for frames in suspects if syllables[frames].max() > _BANG_ABOVE_SPEECH * level]
        if len(louder) == len(suspects):
            for frames in suspects:
                bangs[max(frames.start - SYLLABLE_FRAMES // 2, 0) : _end_of_ring(syllables, frames.stop, level)] = True
            return bangs
        suspects = louder
    return np.zeros_like(bangs)


def _end_of_ring(syllables: np.ndarray, first: int, level: float) -> int:
    """The frame at which a bang has died away, or something else grows louder."""
    ringing = np.r_[syllables[first : first + _LONGEST_RING], 0]
    has_ended = (ringing < _RUNG_OUT * level) | (ringing > 2 * np.minimum.accumulate(ringing))
    return first + int(has_ended.argmax())


def _is_voice(signal: Signal, power: np.ndarray, frames: slice) -> bool:
    """A door or a table may ring at a voice's pitch, but it begins with a peak that a word lacks."""
    has_peak = power[frames].max() > _SHARP_PEAK * power[frames].mean()
    return _periodicity(signal, frames.start, frames.stop) > (_SURE_PERIODICITY if has_peak else _LEAST_PERIODICITY)


def _periodicity(signal: Signal, start: int, stop: int) -> float:
    """From 0 to 1, how well the sound in these frames repeats at the period of a voice."""
    count = min(max((stop - start) * HOP // _VOICE_WINDOW, 1), _MOST_VOICE_WINDOWS)
    windows = excerpt(signal, start * HOP, start * HOP + count * _VOICE_WINDOW).reshape(count, -1).astype(float)
    power = np.abs(np.fft.rfft(windows - windows.mean(axis=1, keepdims=True), 2 * _VOICE_WINDOW)) ** 2
    # Below this band, a thud's slow swing looks like a period. Above it, a word's hiss hides one.
    hertz = np.fft.rfftfreq(2 * _VOICE_WINDOW, 1 / SAMPLE_RATE)
    low, high = _VOICE_BAND
    correlations = np.fft.irfft(power * np.minimum(hertz / low, 1) ** 4 * (hertz < high))
    return float(correlations[:, _VOICE_PERIODS].max(axis=1).sum() / (correlations[:, 0].sum() + _TINY))

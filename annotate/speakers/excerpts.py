"""Half-second excerpts, by which channels are compared, and the delay with which a sound reaches each channel."""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from annotate.speakers.sound import Sound
from cqt_f0 import HOP, SAMPLE_RATE
from cqt_f0.clock import excerpt

EXCERPT_FRAMES = 50
EXCERPT_SAMPLES = EXCERPT_FRAMES * HOP
LEAST_LEAD = SAMPLE_RATE // 1000  # 34 cm; the microphones of a stereo pair are closer
LONGEST_DELAY = SAMPLE_RATE * 28 // 1000  # across a room, or between files that are too close to be moved
_TAPER = np.hanning(EXCERPT_SAMPLES).astype(np.float32)
_CLEAR_PEAK = 6  # a delay's evidence against that of the typical delay
_TINY = np.float32(1e-20)


def by_excerpt(values: np.ndarray) -> np.ndarray:
    """Values (frames,) as (excerpts, EXCERPT_FRAMES), without an unfinished last excerpt."""
    count = len(values) // EXCERPT_FRAMES
    return values[: count * EXCERPT_FRAMES].reshape(count, EXCERPT_FRAMES)


def excerpt_powers(sounds: Sequence[Sound]) -> np.ndarray:
    """(channels, excerpts): the power against the channel's level, or 0 where any of an excerpt is not usable."""
    return np.array(
        [
            by_excerpt(s.activity.power).mean(axis=1) / s.activity.level * by_excerpt(s.usable).all(axis=1)
            for s in sounds
        ]
    )


def spread_over(excerpts: np.ndarray, most: int) -> np.ndarray:
    """At most so many of these excerpts, evenly spaced."""
    return excerpts[np.linspace(0, len(excerpts) - 1, min(len(excerpts), most)).astype(int)]


def spectra(sound: Sound, excerpts: Sequence[int] | np.ndarray) -> np.ndarray:
    """(excerpts, bins): the complex spectra of the excerpts with these numbers, against the channel's level."""
    samples = np.array([excerpt(sound.signal, n * EXCERPT_SAMPLES, (n + 1) * EXCERPT_SAMPLES) for n in excerpts])
    return scipy.fft.rfft(samples * (_TAPER / np.float32(np.sqrt(sound.activity.level * EXCERPT_SAMPLES))))


def delays(reference: Sound, others: Sequence[Sound], number: int) -> np.ndarray:
    """(others,): the samples by which each hears an excerpt after the reference, or NaN if it hears something else."""
    cross = np.vstack([spectra(sound, [number]) for sound in others]) * spectra(reference, [number]).conj()
    # Only the phases count, or the strongest harmonic would match at every one of its periods.
    correlation = scipy.fft.irfft(cross / (np.abs(cross) + _TINY))
    evidence = np.abs(np.hstack([correlation[:, -LONGEST_DELAY:], correlation[:, :LONGEST_DELAY]]))
    is_clear = evidence.max(axis=1) > _CLEAR_PEAK * evidence.mean(axis=1)
    return np.where(is_clear, evidence.argmax(axis=1) - LONGEST_DELAY, np.nan)

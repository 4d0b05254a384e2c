"""Turns read speech into talk: Praat's overlap-add holds sounds and imposes the melody of hesitation or response."""

from dataclasses import dataclass

import numpy as np
import parselmouth
from parselmouth.praat import call, run

from recipes.simulator import RATE

# Semitones at evenly spaced points: fall, rise, dip, level, arch, two-step rise.
_RESPONSE_SHAPES = ((1, -1), (-0.5, 1), (0.4, -0.6, 1), (0.1, -0.1), (-0.3, 1, -1), (-0.5, -0.6, 0.6, 0.8))


@dataclass(frozen=True)
class Manner:
    pitch_shift: float  # semitones
    pitch_range: float
    creak: float  # the chance that a token ends in creaky voice


@dataclass(frozen=True)
class Contour:
    start: float
    end: float
    semitones: np.ndarray  # from the speaker's median, at evenly spaced points
    creaky_from: float = np.inf


def hesitation(start: float, end: float, manner: Manner, rng: np.random.Generator) -> Contour:
    """Low, and level or slowly sinking."""
    semitones = rng.uniform(-3, 1) + np.linspace(0, rng.uniform(-2.5, 0.3), 4) + rng.normal(0, 0.15, 4)
    return Contour(start, end, semitones, _creak_onset(start, end, manner, rng))


def response(start: float, end: float, manner: Manner, rng: np.random.Generator) -> Contour:
    shape = np.array(_RESPONSE_SHAPES[rng.integers(len(_RESPONSE_SHAPES))])
    creak = _creak_onset(start, end, manner, rng) if shape[-1] < 0 else np.inf
    return Contour(start, end, rng.uniform(-3, 3) + shape * rng.uniform(1, 5), creak)


def _creak_onset(start: float, end: float, manner: Manner, rng: np.random.Generator) -> float:
    return start + rng.uniform(0.1, 0.8) * (end - start) if rng.random() < manner.creak else np.inf


def reshape(
    samples: np.ndarray,
    edges: np.ndarray,
    stretches: np.ndarray,
    contours: list[Contour],
    manner: Manner,
    rng: np.random.Generator,
) -> np.ndarray:
    """Lengthen the sound between `edges[i]` and `edges[i + 1]` by `stretches[i]`, and replace its pitch."""
    run(f"random_initializeWithSeedUnsafelyButPredictably({rng.integers(2**31)})")
    sound = parselmouth.Sound(samples.astype(float), RATE)
    pitch = sound.to_pitch(time_step=0.01, pitch_floor=60, pitch_ceiling=500)
    manipulation = call([sound, pitch], "To Manipulation")

    hertz = pitch.selected_array["frequency"]
    times, semitones = pitch.xs()[hertz > 0], 12 * np.log2(hertz[hertz > 0])
    if len(times):
        median = np.median(semitones)
        melody = (semitones - median) * manner.pitch_range
        for contour in contours:
            inside = (times >= contour.start) & (times <= contour.end)
            points = np.linspace(contour.start, contour.end, len(contour.semitones))
            melody[inside] = np.interp(times[inside], points, contour.semitones) + rng.normal(0, 0.12, inside.sum())
            creaky = inside & (times > contour.creaky_from)
            melody[creaky] = rng.normal(-10, 2.5, creaky.sum())
        tier = call("Create PitchTier", "melody", 0, sound.xmax)
        for time, value in zip(times, 2 ** ((median + manner.pitch_shift + melody) / 12), strict=True):
            call(tier, "Add point", time, max(value, 52.0))  # Praat takes slower pulses for unvoiced
        call([manipulation, tier], "Replace pitch tier")

    tier = call("Create DurationTier", "timing", 0, sound.xmax)
    for start, end, stretch in zip(edges[:-1], edges[1:], stretches, strict=True):
        call(tier, "Add point", start + 1e-5, stretch)
        call(tier, "Add point", end - 1e-5, stretch)
    call([manipulation, tier], "Replace duration tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0].astype(np.float32)

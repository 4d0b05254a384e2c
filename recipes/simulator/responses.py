"""Real voices reshaped into "mm-hm" and "uh-huh".

The training data has real fillers and no real feedback, so a network would learn that a real voice means a filler.
These tokens differ from the fillers that they are cut from only in syllables and melody.
"""

from functools import cache
from pathlib import Path

import librosa
import numpy as np
from scipy import signal

from recipes.simulator import RATE, prosody
from recipes.simulator.clips import read_clip_file
from recipes.simulator.delivery import Utterance
from recipes.simulator.script import Word
from recipes.simulator.sounds import unit_power

_SHORTEST_SOURCE = 0.2


def _part(clip: Utterance, first: float, last: float) -> np.ndarray:
    start, end = np.interp([first, last], [0, 1], [clip.words[0].start, clip.words[0].end])
    return clip.samples[round(start * RATE) : round(end * RATE)]


@cache
def steady_sounds(folder: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Hums from the ends of Korean "eum", and vowels from "eo"."""
    hums = [_part(clip, 0.5, 0.9) for clip in read_clip_file(folder / "ko_eum.opus")]
    vowels = [_part(clip, 0.1, 0.85) for clip in read_clip_file(folder / "ko_eo.opus")]
    return [x for x in hums if len(x) > _SHORTEST_SOURCE * RATE], [
        x for x in vowels if len(x) > _SHORTEST_SOURCE * RATE
    ]


def _sustain(sound: np.ndarray, seconds: float, *, responding: bool, rng: np.random.Generator) -> np.ndarray:
    manner, length = prosody.Manner(rng.uniform(-4, 2), 1, 0.1), len(sound) / RATE
    contour = (prosody.response if responding else prosody.hesitation)(0, length, manner, rng)
    stretch = np.array([min(seconds / length, 2.9)])
    return unit_power(prosody.reshape(sound, np.array([0, length]), stretch, [contour], manner, rng))


def _aspirate(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Split it into two syllables with an h: the voice dips, and air passes through the same vocal tract."""
    position = np.linspace(0, 1, len(sound))
    dip = np.exp(-(((position - rng.uniform(0.35, 0.55)) / rng.uniform(0.07, 0.17)) ** rng.choice([2, 4])))
    tract = librosa.lpc(signal.lfilter([1, -0.95], 1, sound + 1e-3 * rng.standard_normal(len(sound))), order=14)
    air = unit_power(signal.lfilter([1], tract, rng.standard_normal(len(sound)))) * 10 ** (rng.uniform(-32, -12) / 20)
    return sound * (1 - dip * rng.uniform(0.65, 1)) + air * dip


def _spoken(sound: np.ndarray, label: str, rng: np.random.Generator) -> Utterance:
    times = np.arange(len(sound)) / RATE
    envelope = np.minimum(times / rng.uniform(0.015, 0.06), 1) * np.minimum(times[::-1] / rng.uniform(0.03, 0.12), 1)
    return Utterance(unit_power(sound * envelope), [Word(0, times[-1], "", label)])


def respond(sound: np.ndarray, *, syllables: int, rng: np.random.Generator) -> Utterance:
    sound = _sustain(
        sound, rng.uniform(0.35, 0.9) if syllables == 2 else rng.uniform(0.18, 0.5), responding=True, rng=rng
    )
    return _spoken(_aspirate(sound, rng) if syllables == 2 else sound, "feedback", rng)


def hesitate(vowel: np.ndarray, rng: np.random.Generator) -> Utterance:
    """A filler that has been through the same processing, so that its traces are no cue either."""
    return _spoken(_sustain(vowel, rng.uniform(0.25, 0.8), responding=False, rng=rng), "filler", rng)

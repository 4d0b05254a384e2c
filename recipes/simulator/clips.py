"""Real isolated fillers and words, each trimmed to its audible part."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from praatio import textgrid

from recipes.simulator import RATE
from recipes.simulator.delivery import Utterance, audible_span
from recipes.simulator.script import Word


@cache
def read_clips(folder: Path) -> dict[str, list[Utterance]]:
    """Clips at unit power, by label."""
    clips: dict[str, list[Utterance]] = {"filler": [], "speech": []}
    for path in sorted(folder.glob("*.opus")):
        samples, _ = soundfile.read(path, dtype="float32")
        for start, end, label in textgrid.openTextgrid(str(path.with_suffix(".TextGrid")), False).getTier("A").entries:
            clip = samples[round(start * RATE) : round(end * RATE)]
            first, last = audible_span(clip, below_peak=22)
            if 0.12 < last - first < 1.2:
                clip = clip / np.sqrt(np.mean(np.square(clip[round(first * RATE) : round(last * RATE)])))
                # English clips are few and are what most users will meet.
                clips[label] += [Utterance(clip, [Word(first, last, "", label)])] * (10 if "en_" in path.name else 1)
    return clips

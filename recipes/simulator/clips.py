"""Real isolated fillers and words, each with its audible part marked."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from praatio import textgrid

from recipes.simulator import RATE
from recipes.simulator.delivery import Utterance, audible_span
from recipes.simulator.script import Word

_ENGLISH_COPIES = 10  # they are few, and are what most users will meet


@cache
def read_clip_file(path: Path) -> list[Utterance]:
    """Clips at unit power."""
    samples, clips = soundfile.read(path, dtype="float32")[0], []
    for start, end, label in textgrid.openTextgrid(str(path.with_suffix(".TextGrid")), False).getTier("A").entries:
        clip = samples[round(start * RATE) : round(end * RATE)]
        first, last = audible_span(clip, below_peak=22)
        if 0.12 < last - first < 1.2:
            level = np.sqrt(np.mean(np.square(clip[round(first * RATE) : round(last * RATE)])))
            clips.append(Utterance(clip / level, [Word(first, last, "", label)]))
    return clips


@cache
def read_clips(folder: Path) -> dict[str, list[Utterance]]:
    """By label."""
    clips: dict[str, list[Utterance]] = {"filler": [], "speech": []}
    for path in sorted(folder.glob("*.opus")):
        for clip in read_clip_file(path):
            clips[clip.words[0].label] += [clip] * (_ENGLISH_COPIES if path.name.startswith("en_") else 1)
    return clips

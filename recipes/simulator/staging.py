"""Puts two voices on one timeline: the dry, close-microphone truth of a dialogue."""

import json
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import soundfile

from annotate.labels.tiers import UNIT_GAP
from recipes.simulator import RATE
from recipes.simulator.delivery import Utterance, deliver
from recipes.simulator.script import Script, Unit, Word
from recipes.simulator.voices import Voice

SPEECH_LEVEL = 0.03  # root mean square

Cue = tuple[Unit, int, Utterance]  # as it is written, who says it, and how it sounds


@dataclass(frozen=True)
class Dialogue:
    samples: np.ndarray  # (samples, 2)
    words: tuple[list[Word], list[Word]]
    voices: tuple[str, str]

    def save(self, path: Path) -> None:
        """The JSON file comes last, so that it marks a finished dialogue."""
        soundfile.write(path.with_suffix(".flac"), np.clip(self.samples, -1, 1), RATE)
        words = [[astuple(word) for word in side] for side in self.words]
        path.with_suffix(".json").write_text(json.dumps({"voices": self.voices, "words": words}))

    @classmethod
    def load(cls, path: Path) -> Dialogue:
        stored = json.loads(path.with_suffix(".json").read_text())
        a, b = ([Word(*word) for word in side] for side in stored["words"])
        return cls(soundfile.read(path.with_suffix(".flac"), dtype="float32")[0], (a, b), tuple(stored["voices"]))


def stage(
    script: Script,
    voices: tuple[Voice, Voice],
    language: str,
    clips: dict[str, list[Utterance]],
    rng: np.random.Generator,
) -> Dialogue:
    """Voice a script. With `clips`, real recordings stand in for some lone fillers and words."""
    cues = [
        (unit, side, _maybe_real(utterance, clips, rng))
        for side, (units, voice) in enumerate(zip(script, voices, strict=True))
        for unit, utterance in zip(units, deliver(units, voice, language, rng), strict=True)
    ]
    return place(cues, (voices[0].name, voices[1].name), rng)


def place(cues: list[Cue], voices: tuple[str, str], rng: np.random.Generator) -> Dialogue:
    """Put each utterance on its speaker's track, about where the script has its unit."""
    cues = sorted(cues, key=lambda cue: cue[0][0].start)
    offsets = _schedule(cues)
    length = max(offset + len(cue[2].samples) for offset, cue in zip(offsets, cues, strict=True)) + RATE // 2
    samples = np.zeros((length, 2), np.float32)
    words: tuple[list[Word], list[Word]] = ([], [])
    for offset, (unit, side, utterance) in zip(offsets, cues, strict=True):
        decibels = rng.uniform(-9, 2) if len(unit) <= 2 else rng.uniform(-3, 3)
        samples[offset : offset + len(utterance.samples), side] += (
            utterance.samples * SPEECH_LEVEL * 10 ** (decibels / 20)
        )
        shift = offset / RATE
        words[side].extend(Word(w.start + shift, w.end + shift, w.text, w.label) for w in utterance.words)
    return Dialogue(samples, words, voices)


def _maybe_real(utterance: Utterance, clips: dict[str, list[Utterance]], rng: np.random.Generator) -> Utterance:
    # Words are swapped as well as fillers, so that a change of voice is no cue.
    choices = clips.get(utterance.words[0].label, []) if len(utterance.words) == 1 else []
    return choices[rng.integers(len(choices))] if choices and rng.random() < 0.4 else utterance


def _schedule(cues: list[Cue]) -> list[int]:
    """The first sample of each utterance. Voiced units differ in length from the written ones, so each keeps its
    written distance from the end of the talk before it, or its relative place within the talk that it overlaps."""
    offsets, free_from = [], [0.3, 0.3]
    written, voiced = [0.0, 0.0], [0.0, 0.0]  # start and end of the unit that ends last so far
    for unit, side, utterance in cues:
        if unit[0].start >= written[1]:
            start = voiced[1] + min(unit[0].start - written[1], 3)
        else:
            start = float(np.interp(unit[0].start, written, voiced))
        lead = utterance.words[0].start
        start = max(start, free_from[side], lead)
        end = start + utterance.words[-1].end - lead
        offsets.append(round((start - lead) * RATE))
        free_from[side] = end + UNIT_GAP + 0.02
        if unit[-1].end > written[1]:
            written, voiced = [unit[0].start, unit[-1].end], [start, end]
    return offsets

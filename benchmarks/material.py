"""Inputs for the timings, made once."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
import soxr

import annotate
import chmm
from chmm.topology import join_labels

DIMENSIONS = 25
LENGTHS = {"10 s": 10, "10 min": 600, "1 h": 3600}
FORMATS = {
    "16 kHz wav": (16_000, "wav", "PCM_16"),
    "48 kHz 24-bit wav": (48_000, "wav", "PCM_24"),
    "mp3": (44_100, "mp3", None),
}


def random_hmm(states: int = 18, components: int = 4, *, sparse: bool = True) -> chmm.GMMHMM:
    """Its states overlap about as much as real ones. A sparse one is made of 3-state label models."""
    rng, labels = np.random.default_rng(0), states // 3
    if sparse:
        chain = join_labels([], np.full((labels, 3), 0.9), np.ones((labels, labels), bool))
    else:
        chain = chmm.Transitions(
            np.full(states, 1 / states), 0.8 * np.eye(states) + 0.2 * rng.dirichlet([5] * states, states)
        )
    shape, weights = (states, components, DIMENSIONS), rng.dirichlet(np.full(components, 5), states)
    return chmm.GMMHMM(chain.start, chain.matrix, weights, rng.normal(0, 0.3, shape), rng.uniform(0.7, 1.4, shape))


@dataclass(frozen=True)
class Material:
    source: Path
    folder: Path
    maptask: Path | None = None
    senko: Path | None = None  # a Python that has it

    @cached_property
    def samples(self) -> np.ndarray:
        """(samples, 2) at 16 kHz."""
        audio = (path for path in sorted(self.source.glob("*")) if path.suffix in (".wav", ".flac", ".opus", ".ogg"))
        parts = (soundfile.read(path, dtype="float32") for path in ([self.source] if self.source.is_file() else audio))
        return np.vstack([soxr.resample(samples, rate, 16_000) for samples, rate in parts]).clip(-1, 1)

    def repeated(self, seconds: float) -> np.ndarray:
        return np.resize(self.samples, (round(seconds * 16_000), 2))

    def audio(self, seconds: int, kind: str = "16 kHz wav") -> Path:
        rate, suffix, subtype = FORMATS[kind]
        if not (path := self.folder / f"{seconds}-{rate}.{suffix}").exists():
            samples = soxr.resample(self.repeated(min(seconds, 600)), 16_000, rate).clip(-1, 1)
            options = {"bitrate_mode": "CONSTANT", "compression_level": 0.65} if suffix == "mp3" else {}
            with soundfile.SoundFile(path, "w", rate, 2, subtype, **options) as file:
                for second in range(seconds):
                    file.write(samples[second * rate % len(samples) :][:rate])
        return path

    def labels(self, seconds: int) -> Path:
        """The default model's."""
        if not (path := self.folder / f"{seconds}.TextGrid").exists():
            annotate.Detector.load().annotate(self.audio(seconds)).save(path)
        return path

    def pieces(self, seconds: int, count: int) -> Path:
        """A folder with that much audio in so many files."""
        if not (folder := self.folder / f"{seconds}-in-{count}").exists():
            folder.mkdir()
            with soundfile.SoundFile(self.audio(seconds)) as file:
                for number, block in enumerate(file.blocks(seconds * 16_000 // count, dtype="int16")):
                    soundfile.write(folder / f"{number}.wav", block, 16_000)
        return folder

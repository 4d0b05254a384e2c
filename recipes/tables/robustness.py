"""The default model on altered copies of the development sets, and on sounds without speech."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

from annotate import Annotation, Detector, Span
from annotate.labels.history import Provenance
from recipes.simulator import RATE, sounds
from recipes.tables import f_scores, print_header, print_row, score_folder
from recipes.workspace import Workspace

_KEYS = {
    "parliament": ("filler event", "filler frame"),
    "dialogues": ("feedback event", "filler event", "speech frame"),
}
_Alter = Callable[[np.ndarray, int], np.ndarray]


def _leak(samples: np.ndarray, rate: int) -> np.ndarray:
    return samples + samples[:, ::-1] * 10 ** (-15 / 20) * (samples.shape[1] == 2)


def _annotate_copy(
    detector: Detector,
    audio: Path,
    *,
    alter: _Alter = lambda x, _: x,
    rate: int = 0,
    suffix: str = "wav",
    delay: float = 0,
) -> Annotation:
    """`delay` seconds of the recording's own opening come first, and are taken off the result."""
    samples, original = soundfile.read(audio, always_2d=True)
    samples = alter(np.vstack([samples[: round(delay * original)][::-1], samples]), original)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"copy.{suffix}")
        resampled = soxr.resample(samples, original, rate or original)
        soundfile.write(copy, resampled, rate or original, "FLOAT" if suffix == "wav" else None)
        found = detector.annotate(copy, voices=1)
    moved = {
        speaker: [Span(max(s.start - delay, 0), s.end - delay, s.label) for s in spans if s.start + s.end > 2 * delay]
        for speaker, spans in found.tiers.items()
    }
    return Annotation(moved, found.duration, Provenance(run=found.provenance.run))


def _speechless(rng: np.random.Generator) -> dict[str, np.ndarray]:
    length = 60 * RATE
    times = np.arange(length) / RATE
    beeps = np.sin(2 * np.pi * np.repeat(rng.uniform(80, 2000, 60), RATE) * times) * (times % 1 < 0.4)
    buzzes = sum(np.sin(2 * np.pi * n * np.repeat(rng.uniform(90, 250, 60), RATE) * times) / n for n in range(1, 20))
    return {
        "Digital silence": np.zeros(length),
        "White noise": rng.normal(size=length),
        "Noise bursts": sounds.coloured_noise(length, rng) * (times % 1.3 < 0.4),
        "Mains hum": sounds.hum(length, rng),
        "Steady tone": np.sin(2 * np.pi * 220 * times),
        "Beeps": beeps,
        "Buzzes at voice pitch": buzzes * (times % 1 < 0.5),
    }


def report(workspace: Workspace) -> None:
    detector = Detector.load()
    copy = partial(_annotate_copy, detector)
    conditions = {
        "As recorded": copy,
        "30 dB quieter": partial(copy, alter=lambda x, _: x * 10**-1.5),
        "30 dB louder": partial(copy, alter=lambda x, _: x * 10**1.5),
        "8 kHz": partial(copy, rate=8000),
        "48 kHz": partial(copy, rate=48_000),
        "mp3": partial(copy, suffix="mp3"),
        "Shifted 13 ms": partial(copy, delay=0.013),
        "Shifted 1.37 s": partial(copy, delay=1.37),
        "Leak at -15 dB": partial(copy, alter=_leak),
    }
    print_header("Condition", *(f"{name} {key}" for name, keys in _KEYS.items() for key in keys))
    for condition, annotate in conditions.items():
        scores = {name: score_folder(workspace.data / "dev" / name, annotate) for name in _KEYS}
        print_row(condition, *(f for name, keys in _KEYS.items() for f in f_scores(scores[name], keys)))

    print_header("A minute of", "Tokens found")
    with tempfile.TemporaryDirectory() as folder:
        for name, samples in _speechless(np.random.default_rng(0)).items():
            soundfile.write(path := Path(folder, "sound.wav"), 0.1 * samples, RATE)
            found = detector.annotate(path)
            print_row(name, sum(len(found.tokens(speaker)) for speaker in found.speakers))

"""Ten minutes with more and more speakers, each on a channel of their own."""

from functools import partial

import numpy as np
import soundfile

import annotate
from benchmarks.material import Material
from benchmarks.timing import command_usage, duration, header, once, row

_SECONDS = 600
_SPEAKERS = (2, 4, 16, 26)
_STAGGER = 17 * 16_000  # samples by which each pair lags the last, so that no two channels are copies


def run(material: Material) -> None:
    pair, audio = material.repeated(_SECONDS), material.folder / "group.wav"
    models = {name: annotate.Detector.load(name) for name in ("classic", "default")}
    for detector in models.values():
        detector.annotate(material.audio(10))
    header("Speakers", *(f"`{model}`, {way}" for model in models for way in ("command", "API")))
    for speakers in _SPEAKERS:
        pairs = [np.roll(pair, number * _STAGGER, axis=0) for number in range(speakers // 2)]
        soundfile.write(audio, np.hstack(pairs), 16_000)
        cells: list[object] = []
        for name, detector in models.items():
            options = "--out", material.folder / "x.TextGrid", "--model", name, "--overwrite"
            cells.append(command_usage("annotate", audio, *options, repeats=1))
            cells.append(duration(once(partial(detector.annotate, audio))))
        row(speakers, *cells)

"""Ten minutes with more and more speakers, and an hour from two recorders that do not keep time."""

from functools import partial

import numpy as np
import soundfile
import soxr

import annotate
from benchmarks.material import Material
from benchmarks.timing import command_usage, duration, header, once, row

_SECONDS = 600
_SPEAKERS = (2, 4, 16, 26)
_STAGGER = 17 * 16_000  # samples by which each pair lags the last, so that no two channels are copies
_LEAK, _LATE, _DRIFT = 0.18, 300, 67e-6


def _two_recorders(material: Material) -> None:
    # Its seconds are shuffled, because audio that repeats fits in many places.
    seconds = np.random.default_rng(0).permutation(material.repeated(3600).reshape(3600, 16_000, 2))
    lapels = seconds.reshape(-1, 2) @ np.array([[1, _LEAK], [_LEAK, 1]], np.float32) / (1 + _LEAK)
    stereo, first, late = (material.folder / f"{name}.wav" for name in ("stereo", "first", "late"))
    soundfile.write(stereo, lapels, 16_000)
    soundfile.write(first, lapels[:, 0], 16_000)
    soundfile.write(late, soxr.resample(lapels[_LATE * 16_000 :, 1], 16_000, 16_000 * (1 + _DRIFT)), 16_000)
    header("An hour with `default`", "Command")
    options = "--out", material.folder / "x.TextGrid", "--overwrite"
    row("One stereo file", command_usage("annotate", stereo, *options, repeats=1))
    row(
        "Two files, with an offset and a drift",
        command_usage("annotate", first, "--partner", late, *options, repeats=1),
    )


def _groups(material: Material) -> None:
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


def run(material: Material) -> None:
    _groups(material)
    _two_recorders(material)

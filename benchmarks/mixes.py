"""Conversations at one microphone, beside Senko, which only says who speaks when."""

import subprocess
from functools import partial
from pathlib import Path

import soundfile

import annotate
from benchmarks.material import LENGTHS, Material
from benchmarks.timing import command_usage, duration, header, once, ratio, row

# It times the diarisation alone, after the imports, the loading of the models and a first run.
_SENKO = """
import sys, time, senko
diarizer = senko.Diarizer(device="cpu", quiet=True)
for path in sys.argv[1:]:
    start = time.perf_counter()
    diarizer.diarize(path)
print(time.perf_counter() - start)
"""


def _mono(material: Material, seconds: int) -> Path:
    path, mixed = material.folder / f"mono-{seconds}.wav", material.samples.mean(axis=1)
    with soundfile.SoundFile(path, "w", 16_000, 1) as file:
        for start in range(0, seconds * 16_000, len(mixed)):
            file.write(mixed[: seconds * 16_000 - start])
    return path


def run(material: Material) -> None:
    detector, first = annotate.Detector.load(), _mono(material, 60)
    detector.annotate(first)
    header("One microphone", "Command", "API", "Command, `--voices 1`", "Senko, against the command")
    for length, seconds in (LENGTHS | {"10 h": 36_000}).items():
        audio = _mono(material, seconds)
        job = "annotate", audio, "--out", material.folder / "x.TextGrid", "--overwrite"
        usage, cells = command_usage(*job, repeats=1), ["", "", ""]
        if length in LENGTHS:
            cells[:2] = (
                duration(once(partial(detector.annotate, audio))),
                str(command_usage(*job, "--voices", 1, repeats=1)),
            )
        if length in LENGTHS and material.senko:
            theirs = float(subprocess.check_output([material.senko, "-c", _SENKO, first, audio]).split()[-1])
            cells[2] = f"{duration(theirs)}, {ratio(theirs, usage.seconds)}"
        row(length, usage, *cells)

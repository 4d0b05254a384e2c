"""The main job, through the command and the API, beside its peers and beside merely decoding the audio."""

import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import soundfile

import annotate
from benchmarks import paper, peers
from benchmarks.material import FORMATS, LENGTHS, Material
from benchmarks.timing import best_time, command_usage, duration, header, once, python_usage, ratio, row

_MODELS = ("classic", "default")
_PEER_CLIP = 10


def _decode(path: Path) -> None:
    with soundfile.SoundFile(path) as file:
        file.seekable = lambda: False  # it would seek after every block
        while len(file.read(1 << 16, "float32")):
            pass


def _start_up(material: Material) -> None:
    job = "annotate", material.audio(10), "--out", material.folder / "x.TextGrid", "--overwrite"
    header("Start-up", "Time", "Against")
    for title, arguments, module in (("`chmm --help`", ("--help",), "click"), ("Annotating 10 s", job, "numba")):
        ours, bare = command_usage(*arguments, repeats=5), python_usage("-c", f"import {module}", repeats=5)
        row(title, duration(ours.seconds), f"{ratio(ours.seconds, bare.seconds)} Python with `import {module}`")
    for model in _MODELS:
        with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
            row(f"The first run, `{model}`", duration(command_usage(*job, "--model", model, repeats=1).seconds), "")


def run(material: Material) -> None:
    if not paper.SECONDS:
        paper.run(material)
    _start_up(material)
    chain = (2 * sum(paper.SECONDS.values()) - paper.SECONDS["joint"]) / 600
    peer_rates = {"classic": chain, "default": 2 * best_time(peers.wav2vec2_bert_forward(_PEER_CLIP)) / _PEER_CLIP}
    print(
        f"\nFor an hour, the peers take {', '.join(f'{duration(3600 * rate)} ({m})' for m, rate in peer_rates.items())}"
    )
    header("Audio", "Decoding alone", *(f"`{model}`, {way}" for model in _MODELS for way in ("command", "API")))
    for length, seconds in LENGTHS.items():
        clock = best_time if seconds < 600 else once
        for kind in FORMATS:
            audio, cells = material.audio(seconds, kind), []
            floor = clock(partial(_decode, audio))
            for model in _MODELS:
                arguments = audio, "--out", material.folder / "x.TextGrid", "--model", model, "--overwrite"
                usage = command_usage("annotate", *arguments, repeats=2 if kind == "16 kHz wav" else 1)
                call = clock(partial(annotate.Detector.load(model).annotate, audio))
                theirs = peer_rates[model] * seconds
                cells += [f"{usage}, {ratio(theirs, usage.seconds)}", f"{duration(call)}, {ratio(theirs, call)}"]
            row(f"{length}, {kind}", duration(floor), *cells)

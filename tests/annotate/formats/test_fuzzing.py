"""Damaged files either read or get one line that names them. CHMM_FUZZ multiplies the number of tries."""

import io
import os
import random
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from annotate import Annotation, Detector, InputError, Span
from annotate.formats.kinds import WRITTEN_SUFFIXES
from annotate.labels.history import History, Provenance
from annotate.speakers.recording import Recording
from annotate.turns import TurnModel

FILES = Path(__file__).parents[2] / "files"
TRIES = 20 * int(os.environ.get("CHMM_FUZZ", 1))
ODD_VALUES = [
    b"",
    b"-1",
    b"0",
    b"1e999",
    b"nan",
    b"999999999999",
    b"20000000",
    b'"',
    b"null",
    b"[]",
    b"\0",
    b"\xff",
    b"ts2",
]


def damaged(data, rng):
    at, words = rng.randrange(len(data)), list(re.finditer(rb"[\w.]+", data[:4000]))
    word = rng.choice(words)
    return rng.choice(
        [
            data[:at],
            data[:at] + data[at + rng.randrange(40) :],
            data[:at] + rng.randbytes(1) + data[at + 1 :],
            data[: at % 90] + rng.randbytes(1) + data[at % 90 + 1 :],
            *[data[: word.start()] + rng.choice(ODD_VALUES) + data[word.end() :]] * 3,
        ]
    )


def survives(path, variants, use):
    refusals = 0
    for data in variants:
        path.write_bytes(data)
        try:
            use()
        except InputError as error:
            refusals += 1
            assert path.stem in str(error)
            assert "\n" not in str(error)
    return refusals


def check_labels(path):
    annotation = Annotation.load(path)
    for spans in annotation.tiers.values():
        edges = [0, *(time for span in spans for time in span[:2]), annotation.duration]
        assert edges == sorted(edges)
        assert annotation.duration < 1e7


@pytest.mark.parametrize("source", sorted((FILES / "ordinary").iterdir()), ids=lambda path: path.name)
def test_users_label_files(tmp_path, source):
    rng, path = random.Random(0), tmp_path / source.name
    assert survives(path, (damaged(source.read_bytes(), rng) for _ in range(TRIES)), lambda: check_labels(path))


@pytest.mark.parametrize("suffix", [*WRITTEN_SUFFIXES, ".csv.json", ".ctm"])
def test_our_own_label_files(tmp_path, suffix):
    tiers = {
        "A": [Span(0.5, 1, "filler", 0.5, "um", status="accepted"), Span(1, 2, "speech", status="proposed")],
        "B": [Span(3, 4, "feedback", 1, status="proposed")],
    }
    rejected, listened = [Span(2.5, 3, "filler", note="a door", status="rejected")], [Span(0, 0.9, "listened")]
    history = History(True, rejected, listened=listened, proposals=tiers["A"][:1], near_misses=tiers["B"])
    provenance = Provenance({"name": "x"}, histories={"A": history})
    rng, path, labels = random.Random(0), tmp_path / f"talk{suffix}", tmp_path / f"talk.{suffix.split('.')[1]}"
    if suffix == ".ctm":
        path.write_text("x 1 0.5 0.5 so 0.9\nx 2 1.25 0.5 yeah\n")
    else:
        Annotation(tiers, 5, provenance).save(labels)
    original = path.read_bytes()
    assert survives(path, (damaged(original, rng) for _ in range(3 * TRIES)), lambda: check_labels(labels))


@pytest.mark.parametrize("kind", ["WAV", "RF64", "AIFF", "W64", "NIST", "FLAC", "OGG", "MP3"])
def test_audio(tmp_path, kind):
    soundfile.write(buffer := io.BytesIO(), np.sin(np.arange(8000)) / 2, 8000, format=kind)
    rng, path = random.Random(0), tmp_path / "talk.audio"
    assert survives(path, (damaged(buffer.getvalue(), rng) for _ in range(TRIES)), lambda: Recording.load(path))


def with_a_damaged_member(members, rng):
    name = rng.choice(["model.json", rng.choice(list(members))])
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for other, data in members.items():
            archive.writestr(other, damaged(data, rng) if other == name else data)
    return buffer.getvalue()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # a damaged weight may be any number
@pytest.mark.parametrize("name", ["classic", "turns"])
def test_models(root, session_wav, tmp_path, name):
    with zipfile.ZipFile(root / "annotate" / "models" / f"{name}.chmm") as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    rng, path = random.Random(0), tmp_path / "broken.chmm"
    use = (
        (lambda: TurnModel.load(path).predict(session_wav))
        if name == "turns"
        else lambda: Detector.load(path).annotate(session_wav)
    )
    assert survives(path, (with_a_damaged_member(members, rng) for _ in range(3 * TRIES)), use)

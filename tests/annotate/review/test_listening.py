"""Which audio review takes for a label file's, and what reaches other formats afterwards."""

import csv

import numpy as np
import pytest
import soundfile

import annotate
from annotate import Annotation, InputError, Scheme, Span
from annotate.audio.source import Source
from annotate.corpus.pairing import Entry
from annotate.review.desk import Desk
from annotate.review.session import Session


def open_with(samples, rate, labels):
    soundfile.write(audio := labels.with_name("other.flac"), samples, rate)
    return Desk([Entry(Source("x", audio), labels)], Scheme())


@pytest.mark.parametrize("by_model", [True, False])
def test_audio_that_is_too_short_is_refused_and_a_converted_copy_is_not(session_wav, tmp_path, by_model):
    found, (samples, rate) = annotate.Detector.load().annotate(session_wav), soundfile.read(session_wav)
    (found if by_model else found.trusted(all_checked=True)).save(labels := tmp_path / "x.TextGrid")
    assert open_with(samples / 2, rate, labels).labels(0)["duration"] == pytest.approx(found.duration)
    with pytest.raises(InputError, match="5 s"):
        open_with(samples[: 5 * rate], rate, labels)


@pytest.mark.parametrize("by_model", [True, False])
def test_another_recording_of_the_same_length_is_refused(shared, tmp_path, by_model):
    own, other = (shared / "data" / "dev" / "dialogues" / f"call_{name}.flac" for name in ("MUL1423", "SNG1640"))
    found, (samples, rate) = annotate.Detector.load().annotate(own), soundfile.read(other)
    (found if by_model else found.trusted(all_checked=True)).save(labels := tmp_path / "x.TextGrid")
    with pytest.raises(InputError, match="fit nothing in this audio"):
        open_with(np.resize(samples, (round(found.duration * rate), 2)), rate, labels)


@pytest.mark.parametrize("own_tier", [None, "words", "A"])
def test_notes_reach_a_table_from_rejected_tokens_and_from_added_tiers(decide, session_wav, tmp_path, own_tier):
    found, labels = annotate.Detector.load().annotate(session_wav), tmp_path / "x.TextGrid"
    if own_tier:
        Annotation({}, found.duration, other_tiers={own_tier: [Span(0, 1, "hello")]}).save(labels)
    found.add_to(labels) if own_tier else found.save(labels)
    session = Session(labels, Scheme())
    for span, verdict in zip(found.tokens("A"), ("rejected", "accepted"), strict=False):
        decide(session, span[:3], verdict, note=f"why {verdict}")
    annotate.convert(labels, tmp_path / "x.csv")
    rows = csv.DictReader((tmp_path / "x.csv").read_text("utf-8-sig").splitlines())
    assert [row["note"] for row in rows if row.get("note")] == ["why rejected", "why accepted"]

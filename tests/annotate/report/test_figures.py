"""Figures that are easily wrong: lengths, pooling, agreement, and pitch."""

import codecs
import csv
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from bs4 import BeautifulSoup
from pypdf import PdfReader

import annotate
from annotate import Annotation, Scheme, Span
from annotate.corpus.people import Person
from annotate.report import Report, build, charts
from annotate.report.prosody import measure
from annotate.review.session import Session

A = [
    Span(60, 70, "speech"),
    Span(70.5, 71, "filler", form="uh"),
    Span(71, 80, "speech"),
    Span(80, 80.5, "filler", form="um"),
]
B = [Span(90, 90.5, "feedback"), Span(100, 110, "speech")]


def row_of(rows, **wanted):
    (row,) = [row for row in rows if wanted.items() <= row.items()]
    return row


def tokens_only(labels):
    return replace(labels, tiers={speaker: labels.tokens(speaker) for speaker in labels.tiers})


@pytest.mark.parametrize("suffix", [".TextGrid", ".json"])
def test_an_excerpt_counts_from_its_start(tmp_path, suffix):
    Annotation({"A": A}, 119, start=60).save(tmp_path / f"x{suffix}")
    assert build(tmp_path).tables["people"][0]["minutes"] == pytest.approx(59 / 60)


@pytest.mark.parametrize("suffix", [".eaf", ".csv"])
def test_a_file_without_a_length_takes_its_audios_or_has_no_rate(session_wav, tmp_path, suffix):
    Annotation({"A": [Span(1, 1.5, "filler")], "B": []}, 1.5).save(tmp_path / f"session{suffix}")
    Annotation({"A": [], "B": []}, 1.5).save(tmp_path / f"silent{suffix}")
    for name in ("session.wav", "silent.wav"):
        shutil.copy(session_wav, tmp_path / name)
    without, heard = (
        row_of(build(tmp_path, audio=audio).tables["people"], person="(all)") for audio in (None, tmp_path)
    )
    assert (without["minutes"], without["per_minute"]) == (None, None)
    assert heard["per_minute"] == pytest.approx(60 / (2 * 11.53), rel=1e-3)


def test_pooling_worked_out_by_hand():
    unsure = Annotation({"A": [*A, Span(120, 660, "?")], "B": B}, 720)
    ann = Person("ann", {})
    people = {
        "both": {"a": ann, "b": ann},
        "unsure": {"a": ann, "b": Person("bo", {})},
        "bare": {"a": ann, "b": Person("bo", {})},
    }
    labels = {
        "both": Annotation({"A": A, "B": B}, 120),
        "unsure": unsure,
        "bare": tokens_only(Annotation({"A": A, "B": B}, 120)),
    }
    report = Report.of(labels, people)
    row = row_of(report.tables["people"], person="ann", label="filler")
    assert (row["tokens"], row["recordings"], row["minutes"]) == (6, 3, 2 + 3 + 2)
    assert row["per_talking_minute"] == pytest.approx(4 / ((20 + 10.5 + 20) / 60))
    assert "Speech is not marked in 1 recording, such as bare" in " ".join(report.remarks)
    assert row_of(report.tables["people"], person="(all)", label="feedback")["per_minute"] == pytest.approx(3 / 16)
    um = row_of(report.tables["forms"], person="ann", form="um")
    assert (um["tokens"], um["share"]) == (3, 0.5)


def test_what_lies_around_a_token():
    words = [Span(60 + n, 61 + n, text) for n, text in enumerate("so we all went".split())]
    words += [Span(70.5, 71, "uh"), Span(71, 75, "home"), Span(75, 80, "early")]
    words[:4] = [replace(word, start=word.start + 6, end=word.end + 6) for word in words[:4]]
    rows = Report.of({"x": Annotation({"A": A, "B": B}, 120, words={"A": words})}).tables["tokens"]
    names = ("form", "verdict", "pause_before", "pause_after", "position", "words_before", "words_after")
    assert [[row[name] for name in names] for row in rows] == [
        ["uh", "manual", 0.5, 0, "initial", "we all went", "home early"],
        ["um", "manual", 0, None, "final", "early", ""],
        ["", "manual", None, 9.5, "alone", "", ""],
    ]


def test_the_report_says_what_is_unchecked_and_can_leave_it_out(chmm, decide, session_wav, tmp_path):
    chmm("annotate", session_wav, "--out", path := tmp_path / "x.TextGrid")
    tokens = [(speaker, token[:3]) for speaker in "AB" for token in Annotation.load(path).tokens(speaker)]
    decide(Session(path, Scheme()), tokens[0][1], "accepted")
    assert "5 (83%) are unchecked" in build(path).html()
    partly = build(path, checked_only=True).tables
    assert [row["verdict"] for row in partly["tokens"]] == ["accepted"]
    assert not any(row["per_minute"] for row in partly["people"])
    for speaker, token in tokens[1:]:
        decide(Session(path, Scheme()), token, "accepted" if token[2] == "filler" else "rejected", speaker=speaker)
    assert row_of(build(path, checked_only=True).tables["people"], person="(all)")["per_minute"] == pytest.approx(
        3 / 11.53 * 60, rel=1e-3
    )


WHOLE = Annotation({"A": A, "B": B}, 120)


@pytest.mark.parametrize(
    ("other", "kappa"),
    [
        (tokens_only(WHOLE), 1),
        (Annotation({"A": A, "B": B[:1]}, 95, start=50), 1),
        (Annotation({"A": A, "B": B, "C": [Span(0, 30.5, "speech")]}, 120), 0.62),
    ],
    ids=["no speech", "an excerpt", "a further tier"],
)
def test_agreement_does_not_depend_on_who_is_first(other, kappa):
    one, two = (Report.of({"x": a, "y": a}, second_coder={"x": b}) for a, b in ((WHOLE, other), (other, WHOLE)))
    assert one.tables["agreement"][-1]["kappa"] == pytest.approx(kappa, abs=0.01)
    for name in ("kappa", "event_f"):
        assert [row[name] for row in one.tables["agreement"]] == pytest.approx(
            [row[name] for row in two.tables["agreement"]]
        )
    assert "only 1 of the 2 recordings" in one.html()


def test_speech_is_scored_only_where_the_reference_marks_it(tmp_path):
    for name, reference in (("x", WHOLE), ("y", tokens_only(WHOLE))):
        reference.save(tmp_path / "true" / f"{name}.TextGrid")
        WHOLE.save(tmp_path / "found" / "day 1" / f"{name}.TextGrid")
    assert annotate.evaluate(tmp_path / "true", tmp_path / "found")["speech", "frame"].f == 1


def voice(hertz, seconds):
    return sum(np.sin(2 * np.pi * hertz * n * np.arange(round(seconds * 16_000)) / 16_000) / n for n in range(1, 6)) / 4


@pytest.mark.parametrize("hertz", [65, 119, 330, 520, 700, 950])
def test_high_voices_are_not_halved(hertz):
    assert measure(voice(hertz, 1).astype(np.float32), Span(0.2, 0.8, ""))["f0_mean"] == pytest.approx(hertz, rel=0.01)


def test_a_whistle_in_an_unvoiced_gap_is_not_the_voice():
    samples = np.r_[voice(119, 0.2), np.zeros(800), voice(480, 0.15) / 5, np.zeros(800), voice(119, 0.2)]
    assert measure(samples.astype(np.float32), Span(0, 0.65, ""))["f0_mean"] == pytest.approx(119, abs=2)


def test_a_real_token_with_noise_in_its_gap(shared):
    game = shared / "data" / "dev" / "dialogues" / "game_es.TextGrid"
    rows = build(game, audio=next(game.parent.glob("game_es.[!T]*"))).tables["tokens"]
    assert next(row for row in rows if abs(row["start"] - 46.23) < 0.02)["f0_mean"] == pytest.approx(119, abs=4)


@pytest.fixture
def apart(session_wav, tmp_path):
    """Each speaker's audio in a file of its own, and the labels both whole and apart, in other subfolders."""
    samples, rate = soundfile.read(session_wav)
    truth = Annotation.load(session_wav.with_suffix(".TextGrid"))
    (tmp_path / "audio" / "wav").mkdir(parents=True)
    truth.save(tmp_path / "x.TextGrid")
    for ending, speaker, track in zip(("_l", "_r"), "AB", samples.T, strict=True):
        soundfile.write(tmp_path / "audio" / "wav" / f"x{ending}.wav", track, rate)
        Annotation({"A": truth.tiers[speaker]}, truth.duration).save(
            tmp_path / "labels" / "grids" / f"x{ending}.TextGrid"
        )
    return tmp_path


def test_each_speaker_is_measured_on_their_own_microphone(apart, session_wav):
    def figures(*arguments, **options):
        return [
            (row["speaker"], row["f0_mean"], row["intensity"]) for row in build(*arguments, **options).tables["tokens"]
        ]

    expected, wav, pair = (
        figures(apart / "x.TextGrid", audio=session_wav),
        apart / "audio" / "wav",
        Scheme(pair=["_l", "_r"]),
    )
    assert figures(apart / "x.TextGrid", audio=wav / "x_l.wav", partner=wav / "x_r.wav") == expected
    assert figures(apart / "x.TextGrid", audio=wav / "x_r.wav", scheme=pair) == expected
    assert figures(apart / "labels", audio=apart / "audio", scheme=pair) == expected
    assert figures(apart / "labels" / "grids" / "x_r.TextGrid", audio=wav / "x_l.wav", scheme=pair) == expected
    inventory = annotate.validate(apart / "audio", replace(pair, label_folder=apart / "labels"))
    assert (inventory.problems, len(inventory.recordings)) == ([], 1)


def test_the_page_shows_pitch_only_with_audio(session_wav):
    pages = [build(session_wav.with_suffix(".TextGrid"), audio=audio).html() for audio in (None, session_wav)]
    assert ["F0 and intensity" in page and "Histogram of f0_mean" in page for page in pages] == [False, True]


def test_empty_tables_have_their_headings_and_accents_open_in_excel(tmp_path):
    Report.of({"x": Annotation({"A": []}, 9)}).save(tmp_path / "empty.html")
    Report.of({"sesión": WHOLE}).save(tmp_path / "full.html")
    for table in ("tokens", "recordings", "people", "forms", "changes", "summary", "histograms"):
        empty, full = (
            (tmp_path / f"{name}.{table}.csv").read_text("utf-8-sig").splitlines() for name in ("empty", "full")
        )
        assert empty == full[:1]
    assert (tmp_path / "full.tokens.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_histograms_count_every_value_and_labels_have_colours_of_their_own():
    labels = ["uh", "um", "mm-hm", "okay", *(f"other {n}" for n in range(12))]
    report = Report.of(
        {"x": Annotation({"A": [Span(5 * n, 5 * n + n / 4 + 0.1, label) for n, label in enumerate(labels)]}, 90)}
    )
    assert charts.bars(report.tables["histograms"], "duration")[0].sum() == len(labels)
    page = BeautifulSoup(report.html(), "html.parser")
    assert len({path["stroke"] for path in page.find_all("path")}) == len(labels)
    assert [text.text for text in page.select(".axis text")][::3] == ["0:00", "0:30", "1:00", "1:30"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_an_a4_print_has_every_row_and_the_rates(playwright, tmp_path):
    names = [f"RS_2013-07-15-0_u{number:05}_1587-1806" for number in range(213)]
    Report.of(dict.fromkeys(names, Annotation({"A": A}, 97))).save(tmp_path / "r.html")
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto((tmp_path / "r.html").as_uri())
    page.pdf(path=tmp_path / "r.pdf", format="A4", margin=dict.fromkeys(("top", "right", "bottom", "left"), "15mm"))
    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "r.pdf").pages)
    assert len(re.findall(r"1\.237\s+6\.000", text)) == 2 * 213 + 1  # for each person, each recording, and everyone


def test_clips_hold_their_tokens(chmm, refused, session_wav, tmp_path):
    samples, _ = soundfile.read(session_wav)
    spans = {
        "A": [Span(0.1, 0.4, "filler", form="../uh"), Span(4, 4.5, "filler", form="um")],
        "B": [Span(3, 3.5, "feedback")],
    }
    Annotation(spans, 11.53).save(tmp_path / "x.TextGrid")
    arguments = "clips", tmp_path / "x.TextGrid", "--audio", session_wav, "--out", tmp_path / "clips"

    def index(*options):
        assert chmm(*arguments, "--overwrite", *options).exit_code == 0
        rows = list(csv.DictReader((tmp_path / "clips" / "index.csv").read_text().splitlines()))
        assert sorted(path.name for path in (tmp_path / "clips").glob("*.wav")) == [row["file"] for row in rows]
        return rows

    for row, (first, last, channel) in zip(index(), [(0, 0.9, 0), (3.5, 5, 0), (2.5, 4, 1)], strict=True):
        clip, _ = soundfile.read(tmp_path / "clips" / row["file"])
        assert np.array_equal(clip, samples[round(first * 16_000) : round(last * 16_000), channel])
        assert float(row["start_in_clip"]) == pytest.approx(float(row["start"]) - first)
    assert "already exists" in refused(*arguments)
    assert "those that they have are ../uh, um" in refused(*arguments, "--overwrite", "--only-form", "erm")
    assert [row["start"] for row in index("--only-label", "filler", "--only-form", "UM")] == ["4.0"]
    assert [row["start"] for row in index("--only-person", "B", "--context", 0)] == ["3.0"]

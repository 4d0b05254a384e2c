import csv

import numpy as np
import parselmouth
import pytest
import soundfile
from bs4 import BeautifulSoup
from sklearn.metrics import cohen_kappa_score

import annotate
from annotate import Annotation, Span, plots
from annotate.labels.history import History, Provenance
from annotate.labels.spans import frame_mask
from annotate.report import Report, build
from annotate.turns import TurnModel

TALK = Annotation(
    {
        "A": [Span(0, 2, "speech"), Span(2, 2.5, "filler"), Span(2.5, 5, "speech"), Span(7.8, 9, "speech")],
        "B": [Span(1, 1.25, "feedback"), Span(5.5, 6, "feedback"), Span(6, 8, "speech")],
    },
    30,
)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_timing_worked_out_by_hand():
    tables = Report.of({"x": TALK}).tables
    assert columns(tables["tokens"], "duration", "alone", "partner_speaking", "after_partner") == [
        (0.5, None, False, None),
        (0.25, True, True, -4),
        (0.5, False, False, 0.5),
    ]
    assert columns(tables["changes"], "to_speaker", "offset") == [("B", 0.5), ("A", -0.2)]
    assert columns(tables["histograms"], "label", "bin")[:2] == [("feedback", 0.25), ("feedback", 0.5)]


def test_people_pool_across_recordings_and_their_text_stays_text(chmm, refused, tmp_path):
    TALK.save(tmp_path / "one.TextGrid")
    Annotation({"A": [Span(0, 1, "$<script>$")], "B": TALK.tiers["B"]}, 90).save(tmp_path / "two.TextGrid")
    (tmp_path / "who.csv").write_text("Recording;Speaker;ID;age\none.wav;A;ann;30\none;B;=bo;41\ntwo;b;=bo;41\n")
    arguments = "report", tmp_path, "--out", tmp_path / "r.html", "--speakers", tmp_path / "who.csv"
    assert "lacks 1 speaker, such as A in two" in chmm(*arguments).stderr
    assert "already exists" in refused(*arguments)
    assert "2 recordings" in chmm(*arguments, "--overwrite").stdout  # its own tables are not taken for labels
    people = list(csv.DictReader((tmp_path / "r.people.csv").read_text().splitlines()))
    (pooled,) = [row for row in people if (row["person"], row["label"]) == ("'=bo", "feedback")]
    assert (pooled["tokens"], pooled["age"], float(pooled["per_minute"])) == ("4", "41", pytest.approx(4 / 2))
    assert {row["person"] for row in people} == {"ann", "'=bo", "(all)"}
    page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
    assert "$<script>$" in page.text
    assert not page.find_all(["script", "link"])
    assert [image["src"][:5] for image in page.find_all("img")] == ["data:"] * 3


def test_agreement_equals_scikit_learns_and_is_symmetric():
    other = Annotation({"A": [Span(0, 2.1, "speech"), Span(2.1, 2.4, "filler")], "B": TALK.tiers["B"][1:]}, 30)
    rows, mirrored = (
        Report.of({"x": a}, second_coder={"x": b}).tables["agreement"] for a, b in ((TALK, other), (other, TALK))
    )

    def frames(annotation):
        codes = {"speech": 1, "filler": 2, "feedback": 3}
        return np.hstack(
            [sum(codes[s.label] * frame_mask([s], 3000) for s in tier) for tier in annotation.tiers.values()]
        )

    assert rows[-1]["kappa"] == pytest.approx(cohen_kappa_score(frames(TALK), frames(other)))
    assert rows[2]["kappa"] == pytest.approx(cohen_kappa_score(frames(TALK) == 2, frames(other) == 2))
    assert columns(rows, "label", "event_f") == [("speech", None), ("feedback", 2 / 3), ("filler", 1), ("(all)", 0.8)]
    assert [row["kappa"] for row in mirrored] == pytest.approx([row["kappa"] for row in rows])


def test_the_curve_and_the_confusions():
    found = {"A": [], "B": [Span(1, 1.25, "feedback", 0.9), Span(7, 7.5, "feedback", 0.6)]}
    history = History(by_model=True, proposals=found["B"], near_misses=[Span(5.5, 6, "feedback", 0.1)])
    detected = Annotation(found, 30, Provenance(histories={"B": history}))
    tables = Report.of({"x": detected}, references={"x": TALK}).tables
    curve = {row["threshold"]: (row["precision"], row["recall"]) for row in tables["precision_recall"]}
    assert (curve[0.9], curve[0.5], curve[0.1]) == ((1, 0.5), (0.5, 0.5), (2 / 3, 1))
    assert columns(tables["confusion"], "reference", "as feedback")[1:3] == [("speech", 0.5), ("feedback", 0.25)]


def test_crossval_writes_a_report(chmm, refused, toy_corpus, tmp_path):
    (tmp_path / "who.csv").write_text("recording,A,B\n" + "".join(f"talk{n},ann{n % 2},bo{n % 2}\n" for n in range(6)))
    arguments = (
        "crossval",
        toy_corpus,
        "--folds",
        2,
        "--speakers",
        tmp_path / "who.csv",
        "--report",
        tmp_path / "r.html",
    )
    assert "one of the report's tables" in refused(*arguments, "--out", tmp_path / "r.scores.csv")
    assert chmm(*arguments, "--compare", "configurations").exit_code == 0
    for name in ("scores", "confusion", "precision_recall", "people", "person_scores"):
        rows = list(csv.DictReader((tmp_path / f"r.{name}.csv").read_text().splitlines()))
        assert len({row["configuration"] for row in rows}) == 4
    assert {row["person"] for row in rows} == {"ann0", "ann1", "bo0", "bo1"}
    page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
    assert (page.h1.text, page.text.count("Confusions")) == ("Cross-validation", 4)


def test_pitch_and_intensity_agree_with_praat(session_wav):
    samples, rate = soundfile.read(session_wav)
    rows = build(session_wav.with_suffix(".TextGrid"), audio=session_wav).tables["tokens"]
    assert len(rows) >= 5
    for row in rows:
        sound = parselmouth.Sound(samples[:, "AB".index(row["speaker"])], rate).extract_part(row["start"], row["end"])
        hertz = sound.to_pitch(0.01, 60, 500).selected_array["frequency"]
        assert row["f0_mean"] == pytest.approx(hertz[hertz > 0].mean(), rel=0.06)
        assert row["intensity"] == pytest.approx(sound.get_intensity(), abs=0.2)


def test_the_slope_is_in_semitones_a_second(tmp_path):
    soundfile.write(tmp_path / "x.wav", np.sin(np.cumsum(np.geomspace(100, 200, 32_000)) * np.pi / 8000) / 2, 16_000)
    Annotation({"A": [Span(0.5, 1.5, "filler")]}, 2).save(tmp_path / "x.TextGrid")
    assert build(tmp_path, audio=tmp_path).tables["tokens"][0]["f0_slope"] == pytest.approx(6, abs=0.05)


def test_pictures_show_themselves_in_a_notebook(session_wav):
    classic = annotate.Detector.load("classic")
    pictures = [
        plots.labels(session_wav, TALK, 1, 4),
        plots.f0_spectrum(session_wav),
        plots.joint_transitions(classic),
        plots.turns(TurnModel.load().predict(session_wav)),
    ]
    assert all(picture._repr_png_().startswith(b"\x89PNG") for picture in pictures)
    assert [text.get_text() for text in pictures[0].axes[0].texts] == ["filler"]
    assert pictures[1].axes[0].images[0].get_array().shape[0] == 17
    assert np.array_equal(pictures[2].axes[0].images[0].get_array().filled(0), classic.decoder.joint_matrix)

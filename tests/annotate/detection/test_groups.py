import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import annotate
from annotate import Annotation, Classic, Scheme
from annotate.detection.details import Scored
from annotate.detection.group import partner_tables
from annotate.metrics.scoring import compare
from annotate.speakers.recording import Recording

NAMES = ["Anna", "Bo", "Cleo", "Dag"]


@pytest.fixture(scope="module")
def truth(session_wav):
    labels = Annotation.load(session_wav.with_suffix(".TextGrid"))
    length = labels.duration
    later = [[replace(s, start=s.start + length, end=s.end + length) for s in tier] for tier in labels.tiers.values()]
    return Annotation(dict(zip(NAMES, [*labels.tiers.values(), *later], strict=True)), 2 * length)


def test_four_channels_go_on_four_named_tiers(chmm, group_wav, truth, tmp_path):
    assert chmm("annotate", group_wav, "--out", tmp_path / "x.TextGrid", "--names", ",".join(NAMES)).exit_code == 0
    found = Annotation.load(tmp_path / "x.TextGrid")
    assert found.speakers == NAMES
    scores = compare(truth, found)
    assert (scores["filler", "event"].f, scores["feedback", "event"].f) == (1, 1)
    assert scores["speaker", "frame"].f > 0.97


def test_a_file_for_each_speaker_is_the_same_as_a_channel_for_each(chmm, detector, group_wav, tmp_path):
    samples, rate = soundfile.read(group_wav)
    (folder := tmp_path / "in").mkdir()
    files = [folder / f"x_{name}.wav" for name in NAMES]
    for file, channel in zip(files, samples.T, strict=True):
        soundfile.write(file, channel, rate)
    expected, model = detector.annotate(group_wav).tiers, ("--model", detector.origin["name"])
    partners = [word for file in files[1:] for word in ("--partner", file)]
    chmm("annotate", files[0], *partners, *model, "--out", tmp_path / "given.TextGrid")
    chmm("annotate", folder, "--pair", ",".join(f"_{name}" for name in NAMES), *model, "--out", tmp_path)
    assert (
        Annotation.load(tmp_path / "given.TextGrid").tiers == Annotation.load(tmp_path / "x.TextGrid").tiers == expected
    )
    reordered = detector.annotate(group_wav, channels=[4, 3, 2, 1], names=list("DCBA")).tiers
    assert {who: [s[:3] for s in reordered[who]] for who in "ABCD"} == {w: [s[:3] for s in expected[w]] for w in "ABCD"}


def test_people_who_say_nothing_get_empty_tiers_up_to_the_limit(session_wav):
    samples, rate = soundfile.read(session_wav)
    rng = np.random.default_rng(0)
    mixing = np.hstack([np.eye(2), rng.uniform(0.07, 0.08, (2, 24))])
    found = annotate.Detector.load().annotate(samples @ mixing + rng.normal(0, 1e-5, (len(samples), 26)), rate=rate)
    assert [len(found.tokens(speaker)) for speaker in found.speakers] == [3, 3, *[0] * 24]


def test_doubled_channels_of_a_group_count_once(session_wav, caplog):
    samples, rate = soundfile.read(session_wav)
    detector = annotate.Detector.load("classic")
    assert detector.annotate(samples[:, [0, 0, 1, 1]], rate=rate).tiers == detector.annotate(session_wav).tiers
    assert "channels 3 and 4 carry the same mix" in caplog.text


@given(speakers=st.integers(2, 6), seed=st.integers(0, 99))
def test_the_partner_is_whoever_else_talks_most(speakers, seed):
    tables = list(np.random.default_rng(seed).normal(size=(speakers, 20, 12)).astype(np.float32))
    for own, partner in enumerate(partner_tables(tables)):
        others = tables[:own] + tables[own + 1 :]
        for frame, row in enumerate(partner):
            rows = [table[frame] for table in others]
            assert np.array_equal(row, max(rows, key=lambda row: row[3:].max() - row[:3].max()))


def test_a_group_with_silent_members_decodes_as_the_pair_does(session_wav):
    detector = annotate.Detector.load()
    recording = Recording.load(session_wav)
    a, b = detector.scorer.score_recording(recording)
    silent = np.tile(np.repeat(np.float32([0, -14, -14, -14]), 3), (len(a.table), 1))
    orders = [a, b], [a, Scored(silent), b, Scored(silent)]
    pair, group = (detector.label([Scored(t.copy(), details) for t, details in order], 11.5) for order in orders)
    assert list(group.tiers.values()) == [pair.tiers["A"], [], pair.tiers["B"], []]


@pytest.mark.parametrize("order", [NAMES, NAMES[::-1]])
def test_a_group_is_trained_on_scored_and_reported(toy_dialogue, tmp_path, order):
    for number in range(4):
        toy_dialogue(path := tmp_path / f"{number}.wav", number, channels=4)
        tiers = dict(zip(NAMES, Annotation.load(path.with_suffix(".TextGrid")).tiers.values(), strict=True))
        Annotation({name: tiers[name] for name in order}, 20).save(path.with_suffix(".TextGrid"), overwrite=True)
    assert annotate.validate(tmp_path).problems == []
    scores = annotate.crossval(tmp_path, Classic(), folds=2).pooled()
    assert min(scores[label, "frame"].f for label in ("filler", "feedback", "speech", "speaker")) > 0.85
    assert annotate.train(tmp_path, Classic()).decoder.joint_matrix is not None
    tokens = annotate.report.build(tmp_path, audio=tmp_path).tables["tokens"]
    assert {row["speaker"] for row in tokens} == set(NAMES)
    assert all(100 < row["f0_mean"] < 140 for row in tokens if row["label"] == "filler")
    assert all(row["after_partner"] == pytest.approx(0.3) for row in tokens if row["label"] == "feedback")


def test_fewer_tiers_than_channels_need_a_word_on_which_is_whose(group_wav, tmp_path):
    shutil.copy(group_wav, tmp_path / "x.wav")
    found = annotate.Detector.load().annotate(group_wav, channels=[3, 4])
    found.trusted(all_checked=True).save(tmp_path / "x.TextGrid")
    assert "say whose is which" in annotate.validate(tmp_path).problems[0]
    assert annotate.validate(tmp_path, Scheme(channels=[3, 4])).problems == []


def test_skipping_a_group_s_long_silences_changes_nothing(group_wav, monkeypatch):
    samples, rate = soundfile.read(group_wav)
    five = np.column_stack([samples, np.zeros(len(samples))])  # one never talks at all
    options = {"rate": rate, "channels": [1, 2, 3, 4, 5]}
    skipping = annotate.Detector.load().annotate(five, **options)
    monkeypatch.setattr("annotate.detection.decoder.frames_near_talk", lambda table: np.arange(len(table)))
    for name, spans in annotate.Detector.load().annotate(five, **options).tiers.items():
        assert [span[:3] for span in spans] == [span[:3] for span in skipping.tiers[name]]
        assert [span.confidence for span in spans] == pytest.approx(
            [s.confidence for s in skipping.tiers[name]], abs=0.01
        )

"""People who share a microphone, through the commands."""

import csv

import numpy as np
import pytest
import soundfile

import annotate
from annotate import Annotation, Span
from annotate.audio.source import Source
from annotate.corpus.pairing import Entry
from annotate.labels.history import History, Provenance
from annotate.labels.spans import frame_mask
from annotate.learning.references import on_one_tier
from annotate.metrics.scoring import compare
from annotate.review.desk import Desk


@pytest.fixture(scope="module")
def example(session_wav):
    samples, rate = soundfile.read(session_wav)
    return samples[:, 0], samples[:, 1], rate, Annotation.load(session_wav.with_suffix(".TextGrid"))


def recordings(a, b):
    hiss = 1e-4 * np.random.default_rng(0).normal(size=len(a))
    return {
        "mono": (a + b, "one microphone, two voices"),
        "copies": (np.c_[a + b, a + b], "one microphone, two voices"),
        "stereo": (np.c_[a + 0.8 * np.roll(b, 6), b + 0.8 * np.roll(a, 6)] / 2, "two voices"),
        "dead": (np.c_[hiss, b + 0.4 * a], "only channel 2 has a sound of its own, two voices"),
        "lapels": (np.c_[a, b], "two microphones, one for each speaker"),
    }


@pytest.mark.parametrize("kind", ["mono", "copies", "stereo", "dead", "lapels"])
def test_each_person_gets_a_tier_and_the_conclusion_is_said_and_stored(example, chmm, tmp_path, kind):
    a, b, rate, reference = example
    samples, conclusion = recordings(a, b)[kind]
    soundfile.write(tmp_path / "x.wav", samples, rate, "FLOAT")
    result = chmm("annotate", tmp_path / "x.wav", "--out", tmp_path / "x.TextGrid")
    (tmp_path / "x.TextGrid.json").unlink()
    found = Annotation.load(tmp_path / "x.TextGrid")
    assert f"{conclusion}\n" in result.stderr
    assert found.provenance.run["conclusion"].endswith(conclusion)
    assert found.speakers == ["A", "B"]
    assert compare(reference, found)["speaker", "frame"].f > 0.9


def test_the_working_microphone_s_owner_keeps_its_letter(example):
    a, b, rate, reference = example
    found = annotate.Detector.load().annotate(np.c_[a * 0, a + 0.4 * b], rate=rate, names=["Bo", "Anna"])
    renamed = Annotation({"A": found.tiers["Anna"], "B": found.tiers["Bo"]}, found.duration)
    assert compare(reference, renamed)["speaker", "frame"].f > 0.9


def test_a_monologue_stays_whole(example, detector):
    a, _, rate, reference = example
    a = a * np.resize(frame_mask(reference.tiers["A"], len(a) // 160).repeat(160), len(a))  # without B's leak
    assert detector.annotate(a, rate=rate).speakers == ["A"]
    assert detector.annotate(np.c_[a, np.roll(a, 5)], rate=rate).speakers == ["A"]
    beside_silence = detector.annotate(np.c_[a * 0, a], rate=rate).tiers
    assert (bool(beside_silence["A"]), bool(beside_silence["B"])) == (False, True)


@pytest.mark.parametrize(
    ("options", "speakers"),
    [
        ({"voices": 1}, ["A"]),
        ({"voices": 3}, ["A", "B", "C"]),
        ({"names": ["Anna", "Bo"]}, ["Anna", "Bo"]),
        ({"channels": [1]}, ["A"]),
        ({"channels": [1], "voices": 2}, ["A", "B"]),
    ],
)
def test_the_user_may_say_how_many_speak(example, detector, options, speakers):
    a, b, rate, _ = example
    assert detector.annotate(a + b, rate=rate, **options).speakers == speakers


def test_voices_leaves_personal_microphones_alone_unless_they_are_too_few(session_wav):
    detector = annotate.Detector.load()
    assert detector.annotate(session_wav, voices=1).tiers == detector.annotate(session_wav).tiers
    assert detector.annotate(session_wav, voices=3).speakers == ["A", "B", "C"]


def test_more_people_than_working_microphones_are_heard_in_all_of_them(example):
    a, b, rate, reference = example
    own = (np.resize(frame_mask(reference.tiers[name], len(a) // 160).repeat(160), len(a)) for name in "AB")
    samples, detector = np.c_[a * next(own), b * next(own) / 10, a * 0], annotate.Detector.load()
    assert detector.annotate(samples, rate=rate).provenance.run["conclusion"].endswith("nobody talks into that of C")
    found = detector.annotate(samples, rate=rate, voices=3)
    assert found.provenance.run["conclusion"] == "two shared microphones, three voices"
    assert compare(on_one_tier(reference), on_one_tier(found))["speech", "frame"].f > 0.85


@pytest.mark.parametrize("seconds", [0.005, 0.5, 1.2, 3])
@pytest.mark.parametrize("voices", [None, 2, 26])
@pytest.mark.parametrize("gain", [0, 1])
def test_short_or_silent_audio_has_the_tiers_that_were_asked_for(example, seconds, voices, gain):
    a, _, rate, _ = example
    found = annotate.Detector.load().annotate(gain * a[rate // 2 :][: round(seconds * rate)], rate=rate, voices=voices)
    assert len(found.tiers) == (voices or 1)


@pytest.mark.parametrize(
    "options", [{"voices": 0}, {"voices": 27}, {"voices": 2.5}, {"voices": 3, "names": ["X", "Y"]}]
)
def test_a_senseless_number_of_voices_is_refused(session_wav, options):
    with pytest.raises(annotate.InputError, match="voices"):
        annotate.Detector.load("classic").annotate(session_wav, **options)
    with pytest.raises(annotate.InputError, match="voices"):
        annotate.Scheme(**options)


@pytest.fixture
def mono_corpus(example, tmp_path):
    """Four mono recordings at different speeds, whose references have Bo's tier first."""
    a, b, rate, reference = example
    for number in range(4):
        pace = 1 + number / 32
        soundfile.write(tmp_path / f"talk{number}.wav", a + b, round(rate * pace))
        tiers = {
            name: [Span(span.start / pace, span.end / pace, span.label) for span in reference.tiers[letter]]
            for name, letter in (("Bo", "B"), ("Anna", "A"))
        }
        Annotation(tiers, reference.duration / pace).save(tmp_path / f"talk{number}.TextGrid")
    return tmp_path


def test_found_voices_are_paired_with_the_reference_s_people_or_merged(mono_corpus, example):
    found, reference = mono_corpus / "found.csv", example[3]
    annotate.Detector.load().annotate(mono_corpus / "talk0.wav").save(found)
    Annotation({"A": reference.tiers["B"], "B": reference.tiers["A"]}, reference.duration).save(mono_corpus / "ba.json")
    on_one_tier(reference).save(mono_corpus / "one.json")
    for name in ("talk0.TextGrid", "ba.json", "one.json"):
        scores = annotate.evaluate(mono_corpus / name, found)
        assert scores["speech", "frame"].f > 0.85
        tables = annotate.report.build(found, reference=mono_corpus / name, second_coder=mono_corpus / name).tables
        assert tables["agreement"][-1]["kappa"] > 0.7
        assert max(row["recall"] for row in tables["precision_recall"]) > 0.5


@pytest.mark.parametrize("settings", [annotate.Classic(), annotate.Adapt()])
def test_a_corpus_of_mixes_is_checked_learned_and_cross_validated_by_person(mono_corpus, settings):
    inventory = annotate.validate(mono_corpus)
    assert (inventory.problems, [row["speakers"] for row in inventory.recordings]) == ([], [2] * 4)
    assert annotate.train(mono_corpus, settings).annotate(mono_corpus / "talk0.wav").speakers == ["A", "B"]
    result = annotate.crossval(mono_corpus, settings, folds=2)
    assert sorted(result.of()[0].detected.speakers) == ["Anna", "Bo"]
    assert result.pooled()["speaker", "frame"].f > 0.9


@pytest.mark.parametrize("kind", ["mono", "stereo", "dead"])
def test_review_and_the_report_hear_everyone_in_the_shared_track(example, chmm, tmp_path, kind):
    a, b, rate, _ = example
    audio, labels = tmp_path / "x.wav", tmp_path / "x.TextGrid"
    soundfile.write(audio, recordings(a, b)[kind][0], rate, "FLOAT")
    chmm("annotate", audio, "--out", labels)
    speakers = Desk([Entry(Source.given(audio), labels)], annotate.Scheme()).labels(0)["speakers"]
    assert [speaker["channel"] for speaker in speakers] == [int(kind == "dead")] * 2
    chmm("report", labels, "--audio", audio, "--out", tmp_path / "report.html")
    tokens = list(csv.DictReader((tmp_path / "report.tokens.csv").read_text("utf-8-sig").splitlines()))
    assert {token["speaker"] for token in tokens} == {"A", "B"}
    assert min(float(token["intensity"]) for token in tokens) > 45


def test_a_resumed_run_knows_another_number_of_voices(mono_corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    annotate.annotate_folder(mono_corpus, out, scheme=annotate.Scheme(voices=1))
    assert set(annotate.annotate_folder(mono_corpus, out).different.values()) == {"was made with another --voices"}


def test_a_token_that_other_talk_covers_is_not_learned_from():
    tiers = {"A": [Span(0, 3, "speech"), Span(3, 4, "filler")], "B": [Span(1, 2, "feedback"), Span(5, 6, "feedback")]}
    (tier,) = on_one_tier(Annotation(tiers, 6)).tiers.values()
    assert [span.label for span in tier] == ["speech", "?", "speech", "filler", "feedback"]


def test_what_was_checked_on_one_tier_of_a_mix_is_learned_from():
    tiers = {"A": [Span(0, 1, "?"), Span(1, 2, "speech"), Span(2, 3, "filler")], "B": [Span(0, 4, "?")]}
    provenance = Provenance(histories=dict.fromkeys(tiers, History(by_model=True)))
    (tier,) = on_one_tier(Annotation(tiers, 4, provenance)).tiers.values()
    assert [span[:3] for span in tier] == [(0, 1, "?"), (1, 2, "speech"), (2, 3, "filler"), (3, 4, "?")]

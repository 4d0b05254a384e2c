from dataclasses import replace

import numpy as np
import pytest
import soundfile

import annotate
from annotate import Annotation, Classic, InputError, Span
from annotate.detection.decoder import PRE_FEEDBACK, PRE_FILLER
from annotate.labels.history import History, Provenance
from annotate.learning.settings import CONFIGURATIONS, FEATURE_SETS
from annotate.learning.training_data import load_examples
from annotate.learning.transitions import add_pre_labels
from annotate.metrics.scoring import compare


def scores_on(detector, audio):
    return compare(Annotation.load(audio.with_suffix(".TextGrid")), detector.annotate(audio))


@pytest.mark.parametrize(
    "settings", [*CONFIGURATIONS.values(), *FEATURE_SETS.values(), Classic(), Classic(coupling="baum-welch")], ids=str
)
def test_every_classic_configuration_learns(toy_corpus, toy_dialogue, tmp_path, settings):
    toy_dialogue(tmp_path / "new.wav", 99)
    detector = annotate.train(toy_corpus, settings)
    scores = scores_on(detector, tmp_path / "new.wav")
    assert min(scores[label, "frame"].f for label in ("filler", "feedback", "speech")) > 0.85
    assert (detector.decoder.joint_matrix is None) == (settings.coupling == "none")
    assert detector.scorer.projection.shape[1] == {"f0": 18, "mfcc": 39, "both": 57, "pca": 25}[settings.features]


@pytest.mark.parametrize("model", ["classic", "default"])
def test_the_command_learns_any_label_set(chmm, toy_dialogue, tmp_path, model):
    for number in range(5):
        toy_dialogue(tmp_path / ("corpus" if number else "test") / f"{number}.wav", number, labels=("=uh", "ähä"))
    assert chmm("train", tmp_path / "corpus", "--out", tmp_path / "my.chmm", "--model", model).exit_code == 0
    detector = annotate.Detector.load(tmp_path / "my.chmm")
    scores = scores_on(detector, tmp_path / "test" / "0.wav")
    assert {key.label for key in scores} == {"=uh", "ähä", "speech", "speaker"}
    assert min(scores[label, "event"].f for label in ("=uh", "ähä")) > 0.8
    assert detector.training["data"] == {"recordings": 4, "minutes": 1.33, "tokens": {"=uh": 16, "ähä": 16}}


def test_where_only_tokens_are_marked_the_audio_supplies_speech(toy_dialogue, tmp_path):
    for number in range(3):
        toy_dialogue(tmp_path / "corpus" / f"{number}.wav", number, channels=1, marked=("filler", "feedback"))
    toy_dialogue(tmp_path / "new.wav", 99, channels=1)
    scores = scores_on(annotate.train(tmp_path / "corpus", Classic()), tmp_path / "new.wav")
    assert min(scores["speech", "frame"].f, scores["filler", "frame"].f) > 0.85


@pytest.mark.parametrize("settings", [Classic(), annotate.Adapt()])
@pytest.mark.parametrize("spans", [[(1, 1.01, "filler")], [(0, 3, "speech")], [(0, 1, "speech"), (1, 1.3, "laugh")]])
def test_digital_silence_and_single_examples_train(tmp_path, settings, spans):
    soundfile.write(tmp_path / "x.wav", np.zeros((48_000, 2)), 16_000)
    Annotation({"A": [Span(*span) for span in spans], "B": []}, 3).save(tmp_path / "x.TextGrid")
    annotate.train(tmp_path, settings).save(tmp_path / "x.chmm")
    detector = annotate.Detector.load(tmp_path / "x.chmm")
    assert np.allclose(detector.decoder.joint_matrix.sum(axis=1), 1)
    assert detector.annotate(tmp_path / "x.wav").duration == 3


def test_pre_labels_follow_the_paper():
    labels = ["", "speech", "feedback", "filler"]
    recordings = [[np.repeat([1, 0, 3, 1], [100, 20, 30, 150]), np.repeat([0, 2, 0], [280, 10, 10])]]
    assert add_pre_labels(labels, recordings) == [*labels, PRE_FILLER, PRE_FEEDBACK]
    assert recordings[0][0].tolist() == np.repeat([1, 4, 3, 1, 5, 1], [70, 50, 30, 30, 100, 20]).tolist()


def test_proposals_count_only_where_checked():
    spans = [Span(0.5, 1.5, "speech", status="proposed"), Span(2, 3, "filler", status="proposed")]
    history = History(by_model=True, listened=[Span(1, 1.8, "listened")])
    trusted = Annotation({"A": spans}, 4, Provenance(histories={"A": history})).trusted()
    assert [span[:3] for span in trusted.tiers["A"]] == [(0, 1, "?"), (1, 1.5, "speech"), (1.8, 4, "?")]


def test_unchecked_proposals_are_not_learned_from(toy_dialogue, tmp_path):
    toy_dialogue(tmp_path / "x.wav", 0)
    tiers = Annotation.load(tmp_path / "x.TextGrid").tiers
    proposed = Annotation({who: [replace(span, status="proposed") for span in tiers[who]] for who in tiers}, 20)
    proposed.save(tmp_path / "x.TextGrid", overwrite=True)
    with pytest.raises(InputError, match="--all-checked"):
        annotate.train(tmp_path, Classic())
    assert annotate.train(tmp_path, Classic(), all_checked=True).training["data"]["tokens"] == {
        "feedback": 4,
        "filler": 4,
    }


def test_a_speaker_without_a_tier_is_not_taken_for_silent(toy_dialogue, tmp_path):
    toy_dialogue(tmp_path / "x.wav", 0)
    Annotation({"A": [Span(1, 2, "speech")]}, 10).save(tmp_path / "x.TextGrid", overwrite=True)
    (example,) = load_examples(tmp_path, lambda recording: [], all_checked=False)
    a, b = example.tracks(["", "speech"])
    assert a.tolist() == np.repeat([0, 1, 0, -1], [100, 100, 800, 1000]).tolist()
    assert set(b) == {-1}


@pytest.mark.parametrize(
    ("tiers", "message"),
    [
        ({"A": [Span(2, 3, "speech")], "B": [Span(0, 1, "speech")]}, "only one channel was chosen"),
        ({"A": [Span(0, 30, "speech")]}, "audio ends at 20"),
        ({"A": [Span(n, n + 1, f"word{n}") for n in range(19)]}, "the limit is 14"),
        ({"A": [Span(0, 20, "?")]}, "nothing to learn"),
    ],
)
def test_labels_that_do_not_fit(refused, toy_dialogue, tmp_path, tiers, message):
    toy_dialogue(tmp_path / "x.wav", 0, channels=1)
    Annotation(tiers, 30).save(tmp_path / "x.TextGrid", overwrite=True)
    assert message in refused("train", tmp_path, "--out", tmp_path / "x.chmm", "--model", "classic", "--channels", 1)
    assert not (tmp_path / "x.chmm").exists()

import csv
import shutil
import sys
import tarfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from annotate import Annotation, InputError, Span
from annotate.storage.label_file import LabelFile
from annotate.turns import TurnModel, egemaps, label_features
from annotate.turns.conversations import TurnCorpus
from annotate.turns.groups import GROUPS
from annotate.turns.phonetic import phonetic
from chmm import Dyad
from chmm.turns import tasks

SMALL = ["--hidden", 4, "--epochs", 1]


@pytest.fixture(scope="module")
def model():
    return TurnModel.load()


@pytest.fixture(scope="module")
def samples(session_wav):
    return soxr.resample(soundfile.read(session_wav, dtype="float32")[0], 16_000, 22_050)  # 1102.5 samples a frame


def outputs(forecasts):
    frames = [np.column_stack([*forecast.activity, *forecast.coming]) for forecast in forecasts]
    return np.concatenate(frames).tolist(), [pause for forecast in forecasts for pause in forecast.pauses]


@given(cuts=st.lists(st.integers(0, 250_000), max_size=30))
def test_chunk_size_changes_nothing(model, samples, cuts):
    stream = model.stream(22_050)
    parts = [stream.push(chunk) for chunk in np.split(samples, sorted(cuts))]
    assert outputs(parts) == outputs([model.stream(22_050).push(samples)])


@pytest.mark.parametrize("frame", [1, 40, 78, 151])
def test_later_audio_never_changes_an_earlier_output(model, samples, frame):
    changed = samples.copy()
    changed[frame * 22_050 // 20 :] = np.random.default_rng(0).normal(size=changed[frame * 22_050 // 20 :].shape)
    before, after = (outputs([model.stream(22_050).push(x)])[0] for x in (samples, changed))
    assert before[:frame] == after[:frame]
    assert before[frame:] != after[frame:]


def test_predict_is_the_stream(chmm, model, samples, tmp_path):
    soundfile.write(tmp_path / "x.wav", samples, 22_050, "FLOAT")
    for name, channel in zip("ab", samples.T, strict=True):
        soundfile.write(tmp_path / f"{name}.wav", channel, 22_050, "FLOAT")
    live = model.stream(22_050).push(samples)
    assert outputs([model.predict(tmp_path / "x.wav")]) == outputs([live])
    assert outputs([model.predict(tmp_path / "a.wav", partner=tmp_path / "b.wav")]) == outputs([live])
    chmm("turns", "predict", tmp_path / "x.wav", "--out", tmp_path / "t.csv", "--out", tmp_path / "t.TextGrid")
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert np.allclose([float(row["B_second_2"]) for row in rows], live.coming.b[:, 20:40].mean(axis=1), atol=1e-3)
    decisions = [(float(row["time"]), row["decision"]) for row in rows if row["decision"]]
    assert decisions == [(pause.decided, pause.decision) for pause in live.pauses] != []
    tier = LabelFile(tmp_path / "t.TextGrid").document.tiers[2]
    assert [span.label for span in tier.spans if span.label] == [decision for _, decision in decisions]


def test_a_leak_is_not_taken_for_speech(model, samples):
    clean, leaky = (model.stream(22_050).push(x).activity for x in (samples, samples @ [[1, 0.18], [0.18, 1]]))
    assert min(clean.a.mean(), clean.b.mean()) > 0.25
    assert np.mean([clean.a == leaky.a, clean.b == leaky.b]) > 0.95


def test_frames_give_a_decision_at_each_pause(model):
    a, b = np.repeat([[1, 0, 1, 0, 0, 0], [0, 0, 0, 0, 1, 0]], [40, 3, 20, 10, 8, 5], axis=1)
    pauses = model.stream().push_frames(Dyad(a, b, 20)).pauses
    assert [pause[:3] for pause in pauses] == [(3.15, 3.4, "A"), (4.05, 4.3, "B")]


@pytest.fixture(scope="module")
def aligned(toy_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aligned")
    for audio in sorted(toy_corpus.glob("*.wav"))[:4]:
        shutil.copy(audio, folder)
        labels = Annotation.load(audio.with_suffix(".TextGrid"))
        words = {"speech": "house", "filler": "um", "feedback": "yeah"}
        tiers = {
            f"{speaker}{layer}": [replace(span, label=words[span.label]) for span in spans]
            for layer in (" words", " - phones", "_noises")
            for speaker, spans in labels.tiers.items()
        }
        replace(labels, other_tiers=tiers).save(folder / f"{audio.stem}.TextGrid")
    return folder


def test_every_feature_group_end_to_end(chmm, refused, aligned, tmp_path):
    out, audio = tmp_path / "all.chmm", aligned / "talk0.wav"
    assert "Error" not in chmm("turns", "train", aligned, "--out", out, "--features", ",".join(GROUPS), *SMALL).stderr
    trained = TurnModel.load(out)
    assert {"egemaps": 21, "phonetic": 64, "acoustic": 9}.items() <= trained.predictor.encoding.widths.items()
    assert trained.predictor.encoding.vocabularies["pos"] == ["nn", "uh"]
    assert len(trained.predict(audio, labels=audio.with_suffix(".TextGrid"))) == 400
    given = "--labels", audio.with_suffix(".TextGrid"), "--out", tmp_path / "with.csv"
    assert "400 frames" in chmm("turns", "predict", audio, "--model", out, *given).stdout
    assert "--labels" in refused("turns", "predict", audio, "--model", out, "--out", tmp_path / "x.csv")
    with pytest.raises(InputError, match="live audio does not give"):
        trained.stream(16_000)
    signal = soundfile.read(audio, dtype="float32")[0][:, 0]
    whole, cut = (phonetic(trained.bottleneck, x, 20) for x in (signal, signal[:16_000]))
    assert np.allclose(whole, cut, atol=1e-4)


def test_egemaps_frames_keep_time():
    tone = 0.3 * np.sin(2 * np.pi * 220 * np.arange(16_000) / 16_000, dtype=np.float32)
    found = egemaps.egemaps(np.pad(tone + tone**3, 16_000), 60)
    assert np.flatnonzero(found[:, 4] > found[:, 4].max() / 2).tolist() == list(range(20, 40))
    assert np.median(found[22:38, 0]) == pytest.approx(36, abs=0.5)


def test_selection_and_comparison_from_the_command(chmm, aligned, tmp_path):
    candidates = ["--features", "acoustic:f0,acoustic:loudness"]
    result = chmm("turns", "select", aligned, *candidates, *SMALL, "--plot", tmp_path / "x.png")
    assert sorted(line.split()[1] for line in result.stdout.splitlines()[1:]) == ["acoustic:f0", "acoustic:loudness"]
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
    result = chmm("turns", "evaluate", aligned, "--features", "words", "--features", "activity", "--runs", 2, *SMALL)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["row", "words", "activity", "p"]


def test_what_is_missing_is_named(refused, toy_corpus, aligned, samples, tmp_path, monkeypatch):
    train = "turns", "train", "--out", tmp_path / "x.chmm", "--features"
    assert "tiers named 'A words'" in refused(*train, "words", toy_corpus)
    assert "a tier of phones" in refused(*train, "phonetic", toy_corpus)
    assert "choose from activity" in refused(*train, "wrods", toy_corpus)
    Annotation({"A": [Span(0, 9, "speech")]}, 9).save(tmp_path / "one.TextGrid")
    assert "only one speaker" in refused(*train, "activity", tmp_path)
    for name, audio in (("1 channel", samples[:, 0]), ("same mix", samples[:, [0, 0]])):
        soundfile.write(tmp_path / "x.wav", audio, 22_050)
        assert name in refused("turns", "predict", tmp_path / "x.wav", "--out", tmp_path / "x.csv")
    egemaps._extractor.cache_clear()
    for module, feature, extra in (("opensmile", "egemaps", "egemaps"), ("torch", "activity", "train")):
        monkeypatch.setitem(sys.modules, module, None)
        assert f"pip install 'chmm[{extra}]'" in refused(*train, feature, aligned)


@given(st.integers(0, 10**6))
def test_times_go_to_the_first_nearest_frame(steps):
    time = steps % 4000 * 0.025
    assert label_features.nearest_frames([time]) == np.abs(np.arange(2002) / 20 - time).argmin()


def test_a_map_task_release_with_its_pos_layer(tmp_path):
    for role in "gf":
        units = '<tu id="w1" start="0" end="0.5">go</tu><tu id="w2" start="0.5" end="1">on</tu><sil start="1" end="2"/>'
        tags = '<tw tag="vb"><c href="x#id(w1)"/></tw><tw tag="rp"><c href="x#id(w1)..id(w2)"/></tw>'
        for layer, body in (("timed-units", units), ("pos", tags)):
            (tmp_path / "Data" / layer).mkdir(parents=True, exist_ok=True)
            (tmp_path / "Data" / layer / f"q1ec1.{role}.{layer}.xml").write_text(f"<root>{body}</root>")
    (conversation,) = TurnCorpus(tmp_path).conversations(["words", "pos"])
    said = [{n: text for n, text in enumerate(conversation.features[name].b) if text} for name in ("words", "pos")]
    assert said == [{12: "go", 22: "on"}, {12: "vb", 22: "rp"}]


def test_map_task_event_counts_equal_the_papers(shared, model, tmp_path):
    with tarfile.open(shared / "data" / "timing" / "maptask.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    corpus = TurnCorpus(tmp_path)
    training, test = corpus.split(corpus.conversations(["activity"]))
    counts = [
        [(sum(x), sum(~x)) for x in tasks.outcomes(c.activity for c in side).values()] for side in (test, training)
    ]
    assert counts == [
        [(4203, 2330), (1496, 971), (143, 170), (238, 238)],
        [(9376, 6203), (3674, 3076), (237, 174), (425, 655)],
    ]
    assert (
        model.predictor.score(test)["pause 50"] > tasks.majority_baseline(c.activity for c in test)["pause 50"] + 0.05
    )

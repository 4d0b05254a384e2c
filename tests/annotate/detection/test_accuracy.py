"""Floors a little under the figures of docs/accuracy.md, on real speech, so that no change lowers them unseen."""

import numpy as np
import pytest
import soundfile

import annotate
from annotate.corpus.pairing import labelled_recordings
from annotate.metrics.counts import pool
from annotate.metrics.scoring import compare

FLOORS = {
    ("classic", "parliament"): {("filler", "frame"): 0.465},
    ("classic", "dialogues"): {("speech", "frame"): 0.85},
    ("default", "parliament"): {("filler", "event"): 0.94, ("filler", "frame"): 0.85, ("filler", "collar"): 0.86},
    ("default", "dialogues"): {("feedback", "event"): 0.83, ("feedback", "form"): 0.88, ("speech", "frame"): 0.9},
}


@pytest.mark.parametrize(("model", "name"), FLOORS)
def test_real_speech(shared, tmp_path, model, name):
    folder = shared / "data" / "dev" / name
    scheme = annotate.Scheme(voices=1 if model == "classic" else None)  # voices are counted alike for both models
    assert not annotate.annotate_folder(folder, tmp_path, annotate.Detector.load(model), scheme=scheme).failures
    scores = annotate.evaluate(folder, tmp_path)
    assert {key: scores[key].f for key, floor in FLOORS[model, name].items() if scores[key].f < floor} == {}


def test_a_leak_costs_little(shared, tmp_path):
    detector, scores = annotate.Detector.load(), {0: [], 10 ** (-15 / 20): []}
    for source, labels, _ in labelled_recordings(shared / "data" / "dev" / "dialogues"):
        samples, rate = soundfile.read(source.audio)
        for leak, results in scores.items():
            soundfile.write(tmp_path / "x.wav", samples + leak * samples[:, ::-1], rate, "FLOAT")
            results.append(compare(annotate.Annotation.load(labels), detector.annotate(tmp_path / "x.wav")))
    clean, leaky = map(pool, scores.values())
    assert leaky["speech", "frame"].f > clean["speech", "frame"].f - 0.03


TIMES = np.arange(160_000) / 16_000
SOUNDS = {
    "noise": np.random.default_rng(0).normal(size=len(TIMES)) * (TIMES % 1.3 < 0.4),
    "hum": sum(np.sin(2 * np.pi * 50 * n * TIMES) / n for n in range(1, 9)),
    "beeps": np.sin(2 * np.pi * np.repeat(np.geomspace(90, 2000, 10), 16_000) * TIMES) * (TIMES % 1 < 0.4),
}


@pytest.mark.parametrize("name", SOUNDS)
def test_sounds_without_speech_hold_no_tokens(tmp_path, name):
    soundfile.write(tmp_path / "x.wav", SOUNDS[name] / 10, 16_000)
    assert annotate.Detector.load().annotate(tmp_path / "x.wav").tokens("A") == []

import json
import subprocess
import sys

import numpy as np
import pytest

import annotate
from annotate import Annotation, Span
from annotate.metrics.scoring import Counts, compare, pool


def scores(reference, detected):
    return pool([compare(*(Annotation({"A": [Span(*span) for span in spans]}, 10) for spans in (reference, detected)))])


def test_frame_event_and_collar_by_hand():
    result = scores(
        [(1, 2, "filler"), (3, 4, "filler"), (5, 6, "filler")],
        [(1.1, 2.1, "filler"), (3.5, 4, "filler"), (5.9, 6.5, "filler"), (8, 9, "filler")],
    )
    assert result == {
        ("filler", "frame"): Counts(150, 300, 310),
        ("filler", "event"): Counts(2, 3, 4),
        ("filler", "collar"): Counts(1, 3, 4),
    }
    assert (result["filler", "event"].precision, result["filler", "event"].f) == (0.5, 4 / 7)


def test_one_detection_matches_one_token():
    assert scores([(1, 2, "uh"), (2, 3, "uh")], [(1, 3, "uh")])["uh", "event"] == Counts(1, 2, 1)


def test_unsure_stretches_are_left_out():
    result = scores([(1, 2, "filler"), (4, 6, "?")], [(1, 2, "filler"), (3.9, 5, "filler")])
    assert (result["filler", "event"], result["filler", "frame"]) == (Counts(1, 1, 1), Counts(100, 100, 110))


def test_labels_that_the_reference_never_uses():
    assert scores([], [(1, 2, "feedback"), (3, 4, "speech")]) == {("feedback", "event"): Counts(0, 0, 1)}


def test_agrees_with_the_reference_scorer(shared, tmp_path, chmm):
    rng = np.random.default_rng(0)
    for number in range(6):
        edges = {speaker: np.cumsum(rng.uniform(0.15, 0.8, 60)).round(3) for speaker in "AB"}
        labels = rng.choice(["", "speech", "filler", "feedback", "?"], 59)
        for folder, noise in (("reference", 0), ("detected", 1)):
            tiers = {}
            for speaker, times in edges.items():
                times = np.sort(times + noise * rng.normal(0, 0.09, 60)).clip(0.001)
                heard = np.where(noise * rng.random(59) > 0.7, rng.choice(["speech", "filler", "feedback"], 59), labels)
                tiers[speaker] = [
                    Span(*span) for span in zip(times, times[1:], map(str, heard), strict=False) if span[2]
                ]
            Annotation(tiers, 50).save(tmp_path / folder / f"{number}.TextGrid")
    folders = tmp_path / "reference", tmp_path / "detected"
    expected = json.loads(subprocess.check_output([sys.executable, shared / "tools" / "score.py", *folders, "--json"]))
    ours = {
        " ".join(key): {"F": c.f, "P": c.precision, "R": c.recall, "n": c.true, "found": c.found}
        for key, c in annotate.evaluate(*folders).items()
    }
    assert ours == expected
    assert f"{expected['filler collar']['F']:.3f}" in chmm("evaluate", *folders).stdout


@pytest.mark.parametrize(
    ("detected", "message"), [({}, "holds no label files"), ({"y": "A"}, "no labels for 1"), ({"x": "A"}, "no tier B")]
)
def test_missing_detections_are_an_error(tmp_path, refused, detected, message):
    Annotation({"A": [], "B": []}, 1).save(tmp_path / "reference" / "x.TextGrid")
    (tmp_path / "detected").mkdir()
    for name, speaker in detected.items():
        Annotation({speaker: []}, 1).save(tmp_path / "detected" / f"{name}.TextGrid")
    assert message in refused("evaluate", tmp_path / "reference", tmp_path / "detected")

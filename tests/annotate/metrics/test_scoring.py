import itertools
import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import annotate
from annotate import Annotation, Span
from annotate.labels.history import History, Provenance
from annotate.metrics.counts import Counts, pool
from annotate.metrics.scoring import compare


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


def random_tiers(rng, edges, labels, noise):
    """A tier for each speaker, and a tier of words whose spans are not those of the tokens."""
    words, tiers = ["", "uh", "um", "erm", "yeah", "yes", "mm-hmm", "okay", "so"], {}
    for speaker, times in edges.items():
        times = np.sort(times + noise * rng.normal(0, 0.09, 60)).clip(0.001).round(3)
        heard = np.where(
            noise * rng.random(59) > 0.7, rng.choice(["speech", "filler", "feedback"], 59), labels[speaker]
        )
        tiers[speaker] = [Span(*span) for span in zip(times, times[1:], map(str, heard), strict=False)]
        halves = np.sort(np.r_[times, (times[1:] + times[:-1]) / 2])
        tiers[f"{speaker} form"] = [Span(a, b, str(rng.choice(words))) for a, b in itertools.pairwise(halves)]
    return {name: [span for span in spans if span.label and span.duration] for name, spans in tiers.items()}


@pytest.mark.parametrize("options", [[], ["--any-order"]])
def test_agrees_with_the_reference_scorer(shared, tmp_path, chmm, options):
    rng = np.random.default_rng(0)
    for number, sides in enumerate([("AB", "AB"), ("ABCD", "ABCD"), ("ABC", "AB"), ("A", "ABC"), ("AB", "A")]):
        edges = {speaker: np.cumsum(rng.uniform(0.15, 0.8, 60)).round(3) for speaker in "ABCD"}
        labels = {speaker: rng.choice(["", "", "", "speech", "filler", "feedback", "?"], 59) for speaker in edges}
        for folder, noise, names in zip(("reference", "detected"), (0, 1), sides, strict=True):
            who = dict(zip(names, rng.permutation(list(names)) if options and noise else names, strict=True))
            tiers = random_tiers(rng, {n: edges[who[n]] for n in names}, {n: labels[who[n]] for n in names}, noise)
            Annotation({}, 50, other_tiers=tiers).save(tmp_path / folder / f"{number}.TextGrid")
    folders = tmp_path / "reference", tmp_path / "detected"
    command = [sys.executable, shared / "tools" / "score.py", *folders, "--json", *options]
    expected = json.loads(subprocess.check_output(command))
    ours = {
        " ".join(key): {"F": c.f, "P": c.precision, "R": c.recall, "n": c.true, "found": c.found}
        for key, c in annotate.evaluate(*folders, any_order=bool(options)).items()
    }
    assert {"speaker frame", "filler form", "feedback form"} <= ours.keys()
    assert ours == expected
    assert f"{expected['filler collar']['F']:.3f}" in chmm("evaluate", *folders, *options).stdout


@pytest.mark.parametrize("suffix", [".TextGrid", ".csv", ".rttm"])
def test_a_speaker_whom_one_side_lacks_counts_as_errors(tmp_path, suffix):
    own, other = [Span(1, 2, "filler")], [Span(n, n + 0.5, "filler") for n in (3, 4, 5)]
    Annotation({"A": own, "B": []}, 9).save(one := tmp_path / f"one{suffix}")
    Annotation({"A": own, "B": other}, 9).save(two := tmp_path / "two.TextGrid")
    assert annotate.evaluate(one, two)["filler", "event"] == Counts(1, 1, 4)
    assert annotate.evaluate(two, one)["filler", "event"] == Counts(1, 4, 1)


def test_speakers_pair_by_name_or_by_talk(refused, tmp_path):
    a, b = [Span(1, 2, "filler")], [Span(3, 4, "filler")]
    Annotation({"Anna": a, "Bo": b}, 9).save(named := tmp_path / "named.TextGrid")
    Annotation({"bo": b, "ANNA": a}, 9).save(reordered := tmp_path / "reordered.csv")
    Annotation({"A": b, "B": a}, 9).save(lettered := tmp_path / "lettered.TextGrid")
    assert annotate.evaluate(named, reordered)["filler", "event"].f == 1
    assert "--any-order" in refused("evaluate", named, lettered)
    assert annotate.evaluate(named, lettered, any_order=True)["speaker", "frame"] == Counts(200, 200, 200)


def test_recall_comes_only_from_what_was_listened_through(chmm, tmp_path):
    accepted = [Span(n, n + 0.5, "filler", status="accepted") for n in (1, 5)]
    history = History(by_model=True, rejected=[Span(3, 3.5, "filler", status="rejected")])
    Annotation({"A": [Span(n, n + 0.5, "filler") for n in (1, 3, 5)]}, 10).save(found := tmp_path / "found.TextGrid")
    Annotation({"A": accepted}, 10, Provenance(histories={"A": history})).save(tmp_path / "spot.TextGrid")
    counts = annotate.evaluate(tmp_path / "spot.TextGrid", found)["filler", "event"]
    assert (counts.precision, math.isnan(counts.recall), math.isnan(counts.f)) == (2 / 3, True, True)
    result = chmm("evaluate", tmp_path / "spot.TextGrid", found)
    assert result.stdout.splitlines()[2].split() == ["filler", "event", "0.667", "0", "3"]
    assert "listened through" in result.stderr

    missed, history = Span(7, 7.5, "filler", status="accepted"), replace(history, listened=[Span(4.5, 10, "listened")])
    Annotation({"A": [*accepted, missed]}, 10, Provenance(histories={"A": history})).save(tmp_path / "heard.TextGrid")
    counts = annotate.evaluate(tmp_path / "heard.TextGrid", found)["filler", "event"]
    assert (counts.precision, counts.recall) == (2 / 3, 1 / 2)


@pytest.mark.parametrize(("detected", "message"), [({}, "holds no label files"), ({"y": "A"}, "no labels for 1")])
def test_missing_detections_are_an_error(tmp_path, refused, detected, message):
    Annotation({"A": [], "B": []}, 1).save(tmp_path / "reference" / "x.TextGrid")
    (tmp_path / "detected").mkdir()
    for name, speaker in detected.items():
        Annotation({speaker: []}, 1).save(tmp_path / "detected" / f"{name}.TextGrid")
    assert message in refused("evaluate", tmp_path / "reference", tmp_path / "detected")

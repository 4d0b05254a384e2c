"""Forms, and the splitting of tokens that follow each other."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate import Annotation, Detector, Scheme
from annotate.detection.details import Details, Form, Scored, steps_of
from annotate.review.session import Session

FORMS = (Form("filler", "uh"), Form("feedback", "yeah"), Form("filler", "um"))


@pytest.fixture(scope="module")
def default():
    return Detector.load()


@pytest.fixture(scope="module")
def proposed(default, session_wav):
    return default.annotate(session_wav)


@given(st.lists(st.integers(0, 60), unique=True), st.integers(0, 60), st.integers(0, 20))
def test_the_steps_of_some_frames_are_those_that_hold_any(heard, start, length):
    heard = np.array(sorted(heard), int)
    wanted = sorted({position // 2 for position, frame in enumerate(heard) if start <= frame < start + length})
    assert list(range(len(heard))[steps_of(heard, start, start + length)]) == wanted


def test_a_form_is_the_best_of_its_own_label_over_the_whole_token():
    logits = np.float32([[9, 0, 0], [2, 99, 0], [0, 99, 1], [0, 99, 2], [9, 0, 0]])
    details = Details(FORMS, logits, np.arange(10, 20))
    assert details.form("filler", 12, 18) == "um"
    assert details.form("filler", 10, 18) == "uh"
    assert details.form("laugh", 12, 18) == details.form("filler", 30, 40) == Details().form("filler", 0, 9) == ""


def tokens_with_onsets(detector, onsets, gap=slice(0)):
    """What becomes of a filler from frame 20 to 80, in which the scorer hears new tokens begin."""
    by_label = np.full((100, 4), -14, np.float32)
    by_label[:20, 0] = by_label[80:, 0] = by_label[20:80, 3] = 0
    by_label[gap] = [-0.5, -14, -14, -1]
    logits = np.tile(np.float32([1, 0, 0, -5]), (50, 1))
    logits[25:, 2], logits[np.array(onsets, int) // 2, 3] = 3, 1
    scored = Scored(np.repeat(by_label, 3, axis=1), Details(FORMS, logits, np.arange(100)))
    tokens = detector.label([scored], 1.0).tokens("A")
    return [(token.frames.start, token.frames.stop, token.form) for token in tokens]


def test_two_fillers_in_a_row_are_split_and_each_has_its_form(default):
    assert tokens_with_onsets(default, [20, 50]) == [(20, 48, "uh"), (50, 80, "um")]
    assert tokens_with_onsets(default, [20, 50], gap=slice(45, 50)) == [(20, 45, "uh"), (50, 80, "um")]


@pytest.mark.parametrize("onsets", [[], [20], [20, 24], [76]])
def test_an_onset_near_an_edge_splits_nothing(default, onsets):
    assert tokens_with_onsets(default, onsets) == [(20, 80, "um")]


def test_the_example_gets_the_forms_that_the_synthesiser_spoke(proposed):
    forms = {speaker: [token.form for token in proposed.tokens(speaker)] for speaker in "AB"}
    assert forms == {"A": ["um", "um", "mm-hm"], "B": ["mm-hm", "other", "uh"]}
    assert all(miss.form for speaker in "AB" for miss in proposed.history(speaker).near_misses)


@pytest.mark.parametrize("suffix", ["TextGrid", "eaf", "csv", "json", "txt", "rttm"])
def test_proposed_forms_are_saved_and_are_nobodys_work(proposed, tmp_path, suffix):
    proposed.save(path := tmp_path / f"x.{suffix}")
    loaded = Annotation.load(path)
    assert [token.form for token in loaded.tokens("A")] == ["um", "um", "mm-hm"]
    assert not loaded.holds_human_work
    loaded.save(path, overwrite=True)
    proposed.save(path, overwrite=True)
    assert not list(tmp_path.glob("*backup*"))


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


@pytest.mark.parametrize("has_sidecar", [True, False])
def test_a_corrected_form_is_a_persons_work(proposed, tmp_path, has_sidecar):
    proposed.save(path := tmp_path / "x.TextGrid")
    edit(path, '"um"', '"uh"')
    if not has_sidecar:
        (tmp_path / "x.TextGrid.json").unlink()
    corrected = Annotation.load(path)
    assert corrected.tokens("A")[0].form == "uh"
    assert not corrected.of("A").untouched
    corrected.save(again := tmp_path / "again.TextGrid")
    proposed.save(again, overwrite=True)
    assert Annotation.load(tmp_path / "again.backup-1.TextGrid").tokens("A")[0].form == "uh"


def test_a_token_that_is_relabelled_in_praat_loses_its_form_for_good(proposed, tmp_path, decide):

    proposed.save(path := tmp_path / "x.TextGrid")
    edit(path, '"filler"', '"feedback"')
    first, second, _ = Annotation.load(path).tokens("A")
    assert (first.label, first.form, second.form) == ("feedback", "", "um")
    decide(Session(path, Scheme()), second[:3], "accepted", form="uh")
    assert [token.form for token in Annotation.load(path).tokens("A")] == ["", "uh", "mm-hm"]


@pytest.mark.parametrize(("odds", "expected"), [(0.05, [(1, 1.4, "feedback")]), (0.002, [])])
def test_a_slight_doubt_in_every_frame_is_a_near_miss(default, odds, expected):
    chances = np.tile([1e-6, 1, 1e-6, 1e-6], (300, 1))
    chances[100:140, 2] = odds
    labels = default.label([Scored(np.log(chances).repeat(3, axis=1).astype(np.float32))], 3.0)
    assert not labels.tokens("A")
    assert [miss[:3] for miss in labels.history("A").near_misses] == expected

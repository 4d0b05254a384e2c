import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate import Detector
from annotate.detection.details import Scored
from annotate.detection.floor import NOBODYS, OWN, PARTNERS, floors

SILENCE, SPEECH, FEEDBACK, FILLER = range(4)


@given(st.integers(0, 2**32 - 1), st.integers(1, 4))
def test_the_floor_is_theirs_who_talked_last(seed, speakers):
    rng = np.random.default_rng(seed)
    tracks = np.repeat(rng.choice(4, (speakers, 12), p=[0.7, 0.2, 0.05, 0.05]), 15, axis=1)
    for own, floor in enumerate(floors(list(tracks))):
        others = np.delete(tracks, own, axis=0).any(axis=0)
        for start in range(0, 180, 7):
            theirs = max((frame for frame in range(start + 1) if others[frame]), default=-1)
            mine = max((frame for frame in range(start - 49) if tracks[own, frame] == SPEECH), default=-1)
            expected = NOBODYS if not others.any() else PARTNERS if theirs > mine else OWN
            assert floor.setting(start, start + 5).holder == expected


@pytest.mark.parametrize(
    ("own", "partner", "expected"),
    [
        ("....F...", "ssss....", False),  # a lone response
        ("....Fsss", "sss.....", False),  # one that opens a turn
        ("...sFsss", "sss.....", False),  # "oh, yeah"
        ("ssssF...", "ssssssss", True),  # within a sentence, while both talk
        ("ss..Fsss", ".......s", True),  # "okay, so"
        ("ss..F...", ".......s", False),
        ("ssssFsss", "........", False),  # a mix on one tier, where the speech may be anyone's
    ],
)
def test_which_tokens_are_within_a_turn(own, partner, expected):
    tracks = [np.repeat([".sF".index(mark) for mark in marks], 30) for marks in (own, partner)]
    assert next(floors(tracks)).setting(120, 150).is_in_own_turn == expected


def scored(*stretches):
    """From (frames, label) in turn, each heard fairly surely."""
    labels = np.repeat([label for _, label in stretches], [frames for frames, _ in stretches])
    return Scored(np.repeat(np.where(labels[:, None] == np.arange(4), 0, -6), 3, axis=1).astype(np.float32))


def test_the_same_yeah_is_feedback_after_the_partners_turn_and_less_so_within_ones_own():
    def confidence(first_speaker):
        opening = [[(100, SPEECH if speaker == first_speaker else SILENCE), (80, SILENCE)] for speaker in "AB"]
        a = scored(*opening[0], (30, FEEDBACK), (100, SPEECH), (90, SILENCE))
        b = scored(*opening[1], (160, SILENCE), (60, SPEECH))
        (token,) = Detector.load().label([a, b], 4.0, threshold=0.001).tokens("A")
        return token.confidence

    assert confidence("B") > 0.8
    assert confidence("A") < Detector.load().threshold

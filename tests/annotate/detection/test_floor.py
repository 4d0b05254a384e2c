import numpy as np
from hypothesis import given
from hypothesis import strategies as st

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
            mine = max((frame for frame in range(max(start - 10, 0) + 1) if tracks[own, frame] == SPEECH), default=-1)
            assert floor.holder(start) == (NOBODYS if not others.any() else PARTNERS if theirs > mine else OWN)
            assert floor.is_within_speech(start, start + 5) == (SPEECH in tracks[own, max(start - 20, 0) : start + 26])

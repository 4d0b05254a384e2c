import numpy as np
import pytest

from annotate.speakers.clocks import MAX_OFFSET, TOGETHER, Clock, find_clock, find_clocks
from cqt_f0 import find_activity

LEAK = 0.03


def voices(seconds, seed, people=2):
    """The power (people, frames) of syllables, in turns of a few seconds."""
    rng, frames = np.random.default_rng(seed), seconds * 100
    knots = np.cumsum(rng.uniform(5, 15, frames // 5))
    syllables = np.exp(np.interp(np.arange(frames), knots, rng.normal(0, 1.5, len(knots)).clip(max=2)))
    turns = np.searchsorted(np.cumsum(rng.uniform(200, 600, frames // 200)), np.arange(frames)) % people
    return np.array([syllables * (turns == person) for person in range(people)])


def recorded(power, clock=TOGETHER, frames=None):
    frames = frames or round(clock.reads(len(power) / 100) * 100)
    true_frames = np.arange(frames) / (1 + clock.drift) + clock.offset * 100
    hiss = np.random.default_rng(frames).uniform(1e-4, 2e-4, frames)
    return find_activity((np.interp(true_frames, np.arange(len(power)), power, left=0) + hiss).astype(np.float32))


def assert_agree(found, clock, seconds):
    ends = np.array([0, seconds])
    assert found.reads(ends) == pytest.approx(clock.reads(ends), abs=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_any_offset_and_drift_within_the_limits_are_found(seed):
    rng = np.random.default_rng(seed)
    clock = Clock(rng.uniform(-MAX_OFFSET, MAX_OFFSET), rng.choice([0, 67e-6, -1e-3, 2e-3]))
    a, b = voices(1200, seed)
    assert_agree(find_clock(recorded(a + LEAK * b), recorded(b + LEAK * a, clock)), clock, 1200)


def test_a_short_file_is_placed_within_a_long_one():
    a, b = voices(3600, 0)
    assert_agree(find_clock(recorded(a + LEAK * b), recorded(b + LEAK * a, Clock(400), 6000)), Clock(400), 460)


@pytest.mark.parametrize("seconds", [0, 1, 10, 30, 600])
def test_files_that_share_no_sound_have_no_clock(seconds):
    for seed in range(5):
        a, b = voices(600, seed)
        first = recorded(a)
        other = find_activity(recorded(b, Clock(2)).power[: seconds * 100])
        assert find_clock(first, other) is None
        assert find_clock(other, first) is None


def test_a_loop_is_not_placed_by_chance():
    a, b = np.tile(voices(20, 0), 10)
    assert find_clock(recorded(a + LEAK * b), recorded(b + LEAK * a, Clock(3))) is None


@pytest.mark.parametrize("echoes", [(LEAK, 0), (0, LEAK), (LEAK, LEAK)])
def test_the_echo_of_a_call_is_no_offset(echoes):
    a, b = voices(120, 0)
    first, other = a + echoes[0] * np.roll(b, 20), b + echoes[1] * np.roll(a, 20)
    assert find_clock(recorded(first), recorded(other)) == TOGETHER


@pytest.mark.parametrize("offset", [0.1, -0.1])
def test_files_of_one_length_may_still_start_apart(offset):
    a, b = voices(120, 0)
    found = find_clock(recorded(a + LEAK * b), recorded(b + LEAK * a, Clock(offset), len(a)))
    assert_agree(found, Clock(offset), 120)


def test_a_file_that_does_not_hear_the_first_is_placed_by_way_of_another():
    a, b, c, d, e = voices(300, 0, people=5)
    far, between = Clock(-7, 5e-4), Clock(20, -1e-3)
    files = [recorded(a + LEAK * b), recorded(c + LEAK * d, far), recorded(b + d, between), recorded(e)]
    first, *others, apart = find_clocks(files)
    assert (first, apart) == (TOGETHER, None)
    assert_agree(others[0], far, 300)
    assert_agree(others[1], between, 300)

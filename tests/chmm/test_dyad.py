import numpy as np
import pytest

from chmm import Dyad

DYAD = Dyad(np.arange(12), -np.arange(12), rate=100)


def test_slices_by_frames_and_by_seconds():
    assert DYAD[2:5].a.tolist() == DYAD.between(0.02, 0.05).a.tolist() == [2, 3, 4]
    assert DYAD.between(-1, 0.01).b.tolist() == [0]
    assert DYAD.duration == 0.12


def test_swaps():
    a, b = DYAD.swap()
    assert (a[1], b[1]) == (-1, 1)


@pytest.mark.parametrize(("pool", "expected"), [("mean", [-2, -7]), ("max", [0, -5]), ("last", [-4, -9])])
def test_pools_to_a_lower_rate(pool, expected):
    slow = DYAD.at_rate(20, pool=pool)
    assert (slow.b.tolist(), slow.rate) == (expected, 20)


def test_repeats_to_a_higher_rate():
    assert DYAD[:2].at_rate(200).a.tolist() == [0, 0, 1, 1]


def test_refuses_what_would_break_the_clock():
    with pytest.raises(ValueError, match="equally many"):
        Dyad(np.zeros(3), np.zeros(4))
    with pytest.raises(ValueError, match="multiple"):
        DYAD.at_rate(30)
    with pytest.raises(TypeError, match="consecutive"):
        DYAD[::2]

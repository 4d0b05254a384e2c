import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import chmm
from chmm import topology


@given(st.lists(st.integers(0, 2)))
def test_runs_rebuild_their_array(values):
    starts, stops, kinds = topology.runs(np.array(values, int))
    assert np.repeat(kinds, stops - starts).tolist() == values
    assert np.all(kinds[1:] != kinds[:-1])


def test_a_label_model_finds_its_three_phases():
    rng = np.random.default_rng(0)
    examples = [rng.normal(np.repeat([0, 10, 20], [4, 20, 8]))[:, None] for _ in range(60)]
    hmm, stays = topology.fit_label_model(examples, floor=np.array([0.01]))
    assert hmm.weights.shape == (3, 4)
    assert_allclose((hmm.weights * hmm.means[..., 0]).sum(axis=1), [0, 10, 20], atol=0.3)
    assert_allclose(1 / (1 - stays), [4, 20, 8], atol=0.2)


@pytest.mark.parametrize("frames", [1, 2, 3, 40])
def test_one_constant_example_is_enough(frames):
    hmm, stays = topology.fit_label_model([np.zeros((frames, 2))], floor=np.full(2, 0.01))
    assert hmm.variances.min() >= 0.01
    assert np.all((stays > 0) & (stays < 1))


def test_six_labels_have_the_documented_number_of_joint_transitions():
    chain = topology.join_labels([np.array([0, 1, 2])], np.full((6, 3), 0.9), np.ones((6, 6), bool))
    assert np.count_nonzero(np.kron(chain.matrix, chain.matrix)) == 4356


def test_bigrams_skip_unknown_frames():
    track = np.array([0, 0, 1, 0, 1, -1, 0])
    chain = topology.join_labels([track], np.full((2, 3), 0.5), np.array([[True, True], [True, False]]))
    assert_allclose(chain.matrix[2], [0.5 * 1 / 4, 0, 0.5, 0.5 * 3 / 4, 0, 0])
    assert_allclose(chain.matrix[5], [0.5, 0, 0, 0, 0, 0.5])


def test_a_constrained_path_follows_the_labels():
    track = np.repeat([0, 1, 0], [10, 5, 10])
    chain = topology.join_labels([track], np.full((2, 3), 0.5), np.ones((2, 2), bool))
    evidence = topology.constrain(np.random.default_rng(0).normal(0, 5, (25, 6)), track)
    assert (chmm.viterbi(chain, [evidence])[0] // 3).tolist() == track.tolist()


def test_marking_stops_at_another_label_or_the_length():
    track = np.array([1, 1, 1, 1, 2, 3, 0, 1, 2])
    assert topology.mark_before(track, np.array([4, 8]), 3, over=[0, 1], label=9).tolist() == [
        1,
        9,
        9,
        9,
        2,
        3,
        9,
        9,
        2,
    ]


def test_the_duration_threshold_keeps_90_ms():
    track = np.repeat([0, 2, 0, 2, 3], [2, 8, 1, 9, 4])
    assert (
        topology.replace_short(track, [2, 3], 9, by=1).tolist() == np.repeat([0, 1, 0, 2, 1], [2, 8, 1, 9, 4]).tolist()
    )

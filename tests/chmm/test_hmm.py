import hmmlearn.hmm
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import chmm


def as_hmmlearn(model):
    peer = hmmlearn.hmm.GMMHMM(*model.weights.shape, covariance_type="diag", init_params="", n_iter=1)
    peer.startprob_, peer.transmat_, peer.weights_ = model.start.copy(), model.transitions.copy(), model.weights.copy()
    peer.means_, peer.covars_ = model.means.copy(), model.variances.copy()
    return peer


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 1, 2), (18, 4, 25), (40, 7, 5)])
def test_inference_agrees_with_hmmlearn(random_hmm, shape):
    model = random_hmm(np.random.default_rng(0), *shape, density=0.3)
    x, peer = model.sample(3001, seed=1).frames, as_hmmlearn(model)
    assert model.score(x) == pytest.approx(peer.score(x), rel=1e-6)
    assert_array_equal(model.decode(x), peer.predict(x))
    assert_allclose(model.posteriors(x), peer.predict_proba(x), atol=5e-5)
    assert_allclose(model.filter(x)[99], peer.predict_proba(x[:100])[-1], atol=5e-5)


def test_a_baum_welch_step_agrees_with_hmmlearn(random_hmm):
    rng = np.random.default_rng(1)
    truth, model = random_hmm(rng), random_hmm(rng)
    sequences = [truth.sample(length, seed=rng).frames for length in (1, 2, 50, 700, 9000)]
    fitted = model.fit(sequences, iterations=1)
    peer = as_hmmlearn(model).fit(np.concatenate(sequences), list(map(len, sequences)))
    assert_allclose(fitted.start, peer.startprob_, atol=1e-5)
    assert_allclose(fitted.transitions, peer.transmat_, atol=1e-5)
    assert_allclose(fitted.weights, peer.weights_, atol=1e-5)
    assert_allclose(fitted.means, peer.means_, atol=1e-4)
    # hmmlearn measures the spread around the old means.
    assert_allclose(fitted.variances, peer.covars_ - (peer.means_ - model.means) ** 2, atol=1e-4)


def test_training_climbs_and_keeps_the_topology(random_hmm):
    rng = np.random.default_rng(2)
    x, model = random_hmm(rng).sample(2000, seed=rng).frames, random_hmm(rng, density=0.3)
    models = [model.fit([x], iterations=count) for count in range(6)]
    assert np.all(np.diff([fitted.score(x) for fitted in models]) > 0)
    assert not models[-1].transitions[model.transitions == 0].any()


def test_features_far_from_zero_lose_nothing(random_hmm):
    model = random_hmm(np.random.default_rng(3))
    x = model.sample(500, seed=0).frames
    moved = chmm.GMMHMM(model.start, model.transitions, model.weights, model.means + 1e8, model.variances)
    assert moved.score(x + 1e8) == pytest.approx(model.score(x), rel=1e-6)
    assert_allclose(moved.fit([x + 1e8], 2).variances, model.fit([x], 2).variances, rtol=1e-3)


DEGENERATE = {
    "digital silence": [np.zeros((500, 3))],
    "a large constant": [np.full((500, 3), 12345.678, np.float32)],
    "one constant column": [np.random.default_rng(0).normal(size=(500, 3)) * [1, 0, 1]],
    "one frame": [np.ones((1, 3))],
    "a far outlier": [np.vstack([np.random.default_rng(0).normal(size=(99, 3)), np.full((1, 3), 1e6)])],
    "empty sequences among others": [np.empty((0, 3)), np.eye(3)],
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_data_trains_a_usable_model(random_hmm, name):
    fitted = random_hmm(np.random.default_rng(4)).fit(DEGENERATE[name], iterations=15)
    assert_allclose(fitted.transitions.sum(axis=1), 1)
    assert fitted.variances.min() >= 1e-7
    assert np.isfinite([fitted.score(x) for x in [*DEGENERATE[name], np.ones((5, 3))]]).all()


def test_samples_follow_the_model(random_hmm):
    model = random_hmm(np.random.default_rng(5), density=0.4)
    x, states = model.sample(60_000, seed=0)
    counts = np.zeros((4, 4))
    np.add.at(counts, (states[:-1], states[1:]), 1)
    common = np.bincount(states).argmax()
    assert not counts[model.transitions == 0].any()
    assert_allclose(counts[common] / counts[common].sum(), model.transitions[common], atol=0.01)
    assert_allclose(x[states == common].mean(axis=0), model.weights[common] @ model.means[common], atol=0.06)
    assert_array_equal(model.sample(50, seed=7).frames, model.sample(50, seed=7).frames)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [0.5, 0.6]}, "sum to 1"),
        ({"transitions": [[1.5, -0.5], [0, 1]]}, "sum to 1"),
        ({"variances": np.zeros((2, 1, 1))}, "positive"),
        ({"means": np.zeros((2, 1))}, "shape"),
        ({"start": [1], "transitions": [[1]]}, "states"),
    ],
)
def test_refuses_invalid_parameters(change, message):
    valid = {"start": [1, 0], "transitions": np.eye(2), "weights": np.ones((2, 1)), "means": np.zeros((2, 1, 1))}
    with pytest.raises(ValueError, match=message):
        chmm.GMMHMM(**valid | {"variances": np.ones((2, 1, 1))} | change)


@pytest.mark.parametrize(("x", "message"), [(np.zeros((5, 2)), "shape"), (np.full((5, 3), np.inf), "finite")])
def test_refuses_invalid_frames(random_hmm, x, message):
    with pytest.raises(ValueError, match=message):
        random_hmm(np.random.default_rng(0)).decode(x)

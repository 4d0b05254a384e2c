"""What it takes to fit the models to one's own data: known parameters must come back."""

import itertools
import pickle

import hmmlearn.hmm
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import chmm
from chmm import CategoricalHMM, CoupledHMM, Dyad

STICKY = [[0.95, 0.05], [0.05, 0.95]]
LOW_HIGH = chmm.GMMHMM([0.5, 0.5], STICKY, [[1], [1]], [[[0]], [[3]]], [[[1]], [[1]]])
CODES = CategoricalHMM([1 / 3] * 3, 0.85 * np.eye(3) + 0.05, 0.8 * np.eye(3, 4) + 0.05)


def following(leader_matrix, follower_states, rate):
    """A joint matrix in which A goes its own way, and B moves to A's state or, rarely, anywhere."""
    rows = []
    for a, b in itertools.product(range(len(leader_matrix)), range(follower_states)):
        follower = (
            (0.97 - rate) * np.eye(follower_states)[b] + rate * np.eye(follower_states)[a] + 0.03 / follower_states
        )
        rows.append(np.kron(leader_matrix[a], follower))
    return np.array(rows)


LED = CoupledHMM(LOW_HIGH, following(STICKY, 2, 0.2))


def test_an_asymmetric_fit_keeps_who_leads_and_a_symmetric_one_erases_it():
    data = [LED.sample(40_000, seed=0).frames]
    fitted = CoupledHMM(LOW_HIGH).fit(data, 30, symmetric=False)
    assert_allclose(fitted.joint_transitions, LED.joint_transitions, atol=0.02)
    assert fitted.influence().a_on_b > 20 * fitted.influence().b_on_a
    assert fitted.a is fitted.b is LOW_HIGH
    assert np.subtract(*CoupledHMM(LOW_HIGH).fit(data).influence()) == pytest.approx(0, abs=1e-9)


def test_two_unlike_chains_with_gaps_are_recovered_from_the_data_alone():
    numbers = chmm.GMMHMM([0.5, 0.5], STICKY, [[1], [1]], [[[0, 50]], [[2, 20]]], [[[1, 100]], [[0.5, 200]]])
    true = CoupledHMM((numbers, CODES), following(STICKY, 3, 0.04))
    (a, b), states = true.sample(60_000, seed=1)
    rng = np.random.default_rng(0)
    a[rng.random(a.shape) < 0.2], b[rng.random(len(b)) < 0.1] = np.nan, -1
    data = [Dyad(a, b)[:25_000], Dyad(a, b)[25_000:]]
    fitted = CoupledHMM.from_data(data, (2, 3)).fit(data, 200, emissions=True, tolerance=1e-7)

    order = fitted.b.probabilities[:, :3].argmax(axis=0)
    joint = (np.arange(2)[:, None] * 3 + order).ravel()
    assert_allclose(fitted.a.means, numbers.means, atol=0.05, rtol=0.02)
    assert_allclose(fitted.a.variances, numbers.variances, rtol=0.05)
    assert_allclose(fitted.b.probabilities[order], CODES.probabilities, atol=0.02)
    assert_allclose(fitted.joint_transitions[np.ix_(joint, joint)], true.joint_transitions, atol=0.025)
    assert np.mean(fitted.decode(Dyad(a, b)).a == states.a) > 0.97
    assert len(fitted.trace) < 200


def test_a_step_with_emissions_equals_hmmlearns_on_the_product_chain_summed_by_chain():
    true = CoupledHMM((CODES, CategoricalHMM([0.3, 0.7], STICKY, [[0.8, 0.2], [0.3, 0.7]])))
    a, b = features = true.sample(500, seed=2).frames
    peer = hmmlearn.hmm.CategoricalHMM(6, n_features=8, init_params="", n_iter=1)
    peer.startprob_, peer.transmat_ = true.chain.start, true.joint_transitions
    peer.emissionprob_ = np.kron(true.a.probabilities, true.b.probabilities)
    symbols = (a * 2 + b)[:, None]
    shares, score = peer.predict_proba(symbols).reshape(-1, 3, 2).sum(axis=1), peer.score(symbols)
    fitted = true.fit([features], 1, emissions=True, prior_frames=0)
    assert fitted.trace == (pytest.approx(score),)
    assert_allclose(fitted.joint_transitions, peer.fit(symbols).transmat_, atol=1e-4)
    assert_allclose(fitted.b.probabilities[:, 1], shares[b == 1].sum(axis=0) / shares.sum(axis=0), atol=1e-5)


def test_symmetric_emissions_are_learned_from_both_chains():
    a, b = CoupledHMM(LOW_HIGH).sample(5000, seed=3).frames
    fitted = CoupledHMM(LOW_HIGH).fit([Dyad(a + 0.4, b)], emissions=True)
    assert fitted.a is fitted.b
    assert_allclose(fitted.a.means.ravel(), [0.2, 3.2], atol=0.06)


@pytest.mark.parametrize(("symmetric", "emissions"), list(itertools.product([True, False], repeat=2)))
def test_a_forbidden_joint_transition_stays_forbidden(symmetric, emissions):
    matrix = np.kron(STICKY, STICKY)
    matrix[0, 3] = matrix[1, 0] = 0
    start = CoupledHMM(LOW_HIGH, matrix / matrix.sum(axis=1, keepdims=True))
    fitted = start.fit([LED.sample(2000, seed=4).frames], symmetric=symmetric, emissions=emissions)
    assert_array_equal(fitted.joint_transitions > 0, matrix > 0)


def test_an_outlier_does_not_lift_the_variance_floor():
    x = LOW_HIGH.sample(600, seed=5).frames
    x[100] = -9999
    means, variances = [[[0]], [[3]], [[-9000]]], [[[1]], [[1]], [[1e6]]]
    start = chmm.GMMHMM([1 / 3] * 3, 0.85 * np.eye(3) + 0.05, np.ones((3, 1)), means, variances)
    for fitted in (start.fit([x]), chmm.GMMHMM.from_data([x], 3).fit([x])):
        assert_allclose(np.sort(fitted.means.ravel()), [-9999, 0, 3], atol=0.2)
        assert fitted.variances.max() < 1.3
    assert LOW_HIGH.fit([x]).score(x) > LOW_HIGH.score(x)


@pytest.mark.parametrize("seed", range(5))
def test_no_step_lowers_the_likelihood(random_hmm, seed):
    rng = np.random.default_rng(seed)
    a, b = CoupledHMM((random_hmm(rng, 3), CODES)).sample(800, seed=rng).frames
    a[rng.random(a.shape) < 0.15] = np.nan
    start = CoupledHMM((random_hmm(rng, 2), CODES))
    fitted = start.fit([Dyad(a, b)], 12, emissions=True, prior_frames=0)
    assert np.diff([*fitted.trace, fitted.score(Dyad(a, b))]).min() > -0.01
    assert fitted.trace[0] == pytest.approx(start.score(Dyad(a, b)))


def test_a_missing_value_is_integrated_out(random_hmm):
    rng = np.random.default_rng(6)
    model, x = random_hmm(rng), rng.normal(size=(200, 3))
    x[rng.random(x.shape) < 0.5] = np.nan
    densities = stats.norm.pdf(x[:, None, None], model.means, np.sqrt(model.variances))
    expected = np.log((np.nanprod(densities, axis=-1) * model.weights).sum(axis=-1))
    assert_allclose(model.emissions.log_likelihoods(x), expected, atol=1e-4)


def test_categorical_inference_and_bic_agree_with_hmmlearn():
    x = CODES.sample(700, seed=7).frames
    peer = hmmlearn.hmm.CategoricalHMM(3, n_features=4)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = CODES.start, CODES.transitions, CODES.probabilities
    assert_allclose(CODES.posteriors(x), peer.predict_proba(x[:, None]), atol=1e-5)
    assert CODES.bic([x]) == pytest.approx(peer.bic(x[:, None]), rel=1e-6)


def test_bic_counts_what_the_chains_share_once():
    # Start 1 and emissions 4 for each model. A joint matrix has 12; a symmetric one has 2, 3 and 2 in its three rows.
    other = chmm.GMMHMM(**LOW_HIGH.arrays())
    assert [model.free_parameters for model in (CoupledHMM(LOW_HIGH), LED, CoupledHMM((LOW_HIGH, other)))] == [
        12,
        17,
        22,
    ]


def test_influence_equals_the_transfer_entropy_counted_on_a_long_path():
    a, b = LED.sample(200_000, seed=8).states
    chances = np.histogramdd(np.column_stack([a[:-1], b[:-1], b[1:]]), 2)[0] / (len(a) - 1)
    knowing_a = chances / chances.sum(axis=2, keepdims=True)
    alone = chances.sum(axis=0) / chances.sum(axis=(0, 2))[:, None]
    assert LED.influence() == pytest.approx(((chances * np.log2(knowing_a / alone)).sum(), 0), abs=3e-3)


@pytest.mark.parametrize(
    "model", [LOW_HIGH, CODES, LED, CoupledHMM((CODES, LOW_HIGH)), chmm.GMMHMM(**LOW_HIGH.arrays(), end=[0.1, 1])]
)
def test_a_saved_model_is_the_same_model(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, frames = type(model).load(tmp_path / "model"), model.sample(100, seed=9).frames
    assert (loaded.score(frames), loaded.free_parameters) == (model.score(frames), model.free_parameters)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_file_of_another_kind_is_named_and_never_unpickled(tmp_path):
    CODES.save(tmp_path / "codes")
    (tmp_path / "pickle").write_bytes(pickle.dumps(print))
    (tmp_path / "cut").write_bytes((tmp_path / "codes").read_bytes()[:-40])
    np.savez(tmp_path / "objects.npz", **{"chmm-hmm": 1, "start": np.array([print])})
    np.savez(tmp_path / "newer.npz", **{"chmm-hmm": 2})
    for path, kind in itertools.product(tmp_path.iterdir(), (chmm.GMMHMM, CoupledHMM)):
        with pytest.raises(ValueError, match=f"{path.name}: cannot be loaded"):
            kind.load(path)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: CODES.score([0, 4]), "below 4"),
        (lambda: CODES.score([0.5]), "whole numbers"),
        (lambda: CODES.score(["a"]), "must be numbers"),
        (lambda: CODES.fit([0, 1, 2]), r"as \[x\]"),
        (lambda: chmm.GMMHMM.from_data([np.zeros((2, 1))], 3), "3 states"),
        (lambda: chmm.GMMHMM.from_data([np.full((9, 1), np.nan)], 2), "missing in every frame"),
        (lambda: LED.fit(LED.sample(9).frames), r"as \[dialogue\]"),
        (lambda: LED.fit([]), "no frames"),
        (lambda: CoupledHMM((LOW_HIGH, CODES)).fit([Dyad([[0.0]], [0])], symmetric=True), "share one model"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()

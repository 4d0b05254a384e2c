import hmmlearn.base
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import chmm


class TableHMM(hmmlearn.base.BaseHMM):
    def _compute_log_likelihood(self, table):
        return table


@pytest.fixture(scope="module")
def coupled(random_hmm):
    """A model in which the speakers avoid being in the same state."""
    hmm = random_hmm(np.random.default_rng(0), states=4, density=0.6)
    joint = np.kron(hmm.transitions, hmm.transitions) * np.where(np.eye(4), 0.1, 1).ravel()
    return chmm.CoupledHMM(hmm, joint / joint.sum(axis=1, keepdims=True))


def test_agrees_with_hmmlearn_on_the_joint_table(coupled):
    features = coupled.sample(2500, seed=1).frames
    a, b = features.map(coupled.hmm.emissions.log_likelihoods)
    table = (a[:, :, None].astype(float) + b[:, None]).reshape(-1, 16)
    peer = TableHMM(16)
    peer.startprob_, peer.transmat_ = np.kron(coupled.hmm.start, coupled.hmm.start), coupled.joint_transitions
    path, posteriors = coupled.decode(features), peer.predict_proba(table).reshape(-1, 4, 4)
    assert_array_equal(path.a * 4 + path.b, peer.predict(table))
    assert coupled.score(features) == pytest.approx(peer.score(table), rel=1e-6)
    assert_allclose(coupled.posteriors(features).a, posteriors.sum(axis=2), atol=2e-5)
    assert_allclose(coupled.posteriors(features).b, posteriors.sum(axis=1), atol=2e-5)
    assert_allclose(coupled.filter(features).b[-1], posteriors[-1].sum(axis=0), atol=2e-5)


def test_swapping_the_speakers_swaps_the_result(coupled):
    features, states = coupled.sample(3000, seed=2)
    model = chmm.CoupledHMM.from_alignments(coupled.hmm, [states]).fit([features], 2)
    assert_array_equal(model.decode(features.swap()).a, model.decode(features).b)
    assert_allclose(model.posteriors(features.swap()).b, model.posteriors(features).a, atol=1e-5)


def test_counts_are_symmetric_and_smoothed_only_where_allowed():
    hmm = chmm.GMMHMM([1, 0], [[0.5, 0.5], [0, 1]], np.ones((2, 1)), np.zeros((2, 1, 1)), np.ones((2, 1, 1)))
    path = chmm.Dyad(np.array([0, 0, 1]), np.array([0, 0, 0]))
    joint = chmm.CoupledHMM.from_alignments(hmm, [path], prior_frames=4).joint_transitions
    assert_allclose(joint, [[3 / 8, 2 / 8, 2 / 8, 1 / 8], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])


def test_coupled_baum_welch_finds_the_coupling(coupled):
    features = coupled.sample(30_000, seed=3).frames
    independent = chmm.CoupledHMM(coupled.hmm, np.kron(coupled.hmm.transitions, coupled.hmm.transitions))
    fitted = independent.fit([features[:10_000], features[10_000:]], iterations=8)
    assert independent.score(features) + 20 < coupled.score(features) < fitted.score(features) + 5

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import chmm


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


def enumerate_paths(start, matrix, end, table):
    """Every path with its log probability."""
    frames, states = table.shape
    paths = np.array(list(itertools.product(range(states), repeat=frames)))
    scores = log(start)[paths[:, 0]] + log(matrix)[paths[:, :-1], paths[:, 1:]].sum(axis=1) + log(end)[paths[:, -1]]
    return paths, scores + table[np.arange(frames), paths].sum(axis=1)


def textbook(start, matrix, table):
    """The recursions in float64, one frame after another: best score, log-likelihood, filter and posteriors."""
    table, moves = table.astype(float), log(matrix)
    best, forward, backward = log(start) + table[0], [log(start) + table[0]], [np.zeros(len(start))]
    for row, mirrored in zip(table[1:], table[:0:-1], strict=True):
        best = (best[:, None] + moves).max(axis=0) + row
        forward.append(np.logaddexp.reduce(forward[-1][:, None] + moves, axis=0) + row)
        backward.append(np.logaddexp.reduce(moves + mirrored + backward[-1], axis=1))
    forward, total = np.array(forward), logsumexp(forward[-1])
    filtered = np.exp(forward - logsumexp(forward, axis=1, keepdims=True))
    return best.max(), total, filtered, np.exp(forward + backward[::-1] - total)


def path_score(start, matrix, table, path):
    return (
        log(start[path[0]])
        + log(matrix[path[:-1], path[1:]]).sum()
        + table[np.arange(len(path)), path].sum(dtype=float)
    )


@given(seed=st.integers(0, 10**6), sizes=st.sampled_from([(1,), (3,), (4,), (2, 2), (2, 3)]), frames=st.integers(1, 5))
def test_agrees_with_enumerating_every_path(random_matrix, seed, sizes, frames):
    rng, states = np.random.default_rng(seed), int(np.prod(sizes))
    start, matrix, end = rng.dirichlet(np.ones(states)), random_matrix(rng, states, 0.5), rng.uniform(0.1, 1, states)
    evidence = [rng.normal(0, 2, (frames, size)).astype(np.float32) for size in sizes]
    table = evidence[0] if len(sizes) == 1 else (evidence[0][:, :, None] + evidence[1][:, None]).reshape(frames, -1)
    paths, scores = enumerate_paths(start, matrix, end, table)
    weights = np.exp(scores - logsumexp(scores))
    counts = np.zeros((states, states))
    np.add.at(counts, (paths[:, :-1], paths[:, 1:]), weights[:, None])

    chain = chmm.Transitions(start, matrix, end)
    smoothed = chmm.forward_backward(chain, evidence)
    assert smoothed.log_likelihood == pytest.approx(logsumexp(scores), abs=1e-4)
    assert chmm.log_likelihood(chain, evidence) == smoothed.log_likelihood
    assert_allclose(smoothed.transition_counts, counts, atol=1e-5)
    assert_allclose(smoothed.start_counts, np.bincount(paths[:, 0], weights, states), atol=1e-5)
    for own, posteriors, best in zip(
        np.unravel_index(paths, sizes), smoothed.posteriors, chmm.viterbi(chain, evidence), strict=True
    ):
        assert_array_equal(best, own[scores.argmax()])
        assert_allclose(posteriors, [np.bincount(column, weights) for column in own.T], atol=1e-5)


CHAINS = {
    "mixing": np.full((3, 3), 1 / 3),
    "sticky": np.eye(3) * (1 - 3e-9) + 1e-9,
    "never forgets": np.eye(3),
    "left to right": np.array([[0.999, 0.001, 0], [0, 0.999, 0.001], [0, 0, 1]]),
    "periodic": np.roll(np.eye(3), 1, axis=1),
}


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize("sharpness", [0.02, 1])
def test_cutting_into_stretches_changes_nothing(name, sharpness):
    start, matrix = np.array([0.5, 0.3, 0.2]), CHAINS[name]
    table = np.random.default_rng(1).normal(0, sharpness, (11_001, 3)).astype(np.float32)
    best, total, filtered, posteriors = textbook(start, matrix, table)
    chain = chmm.Transitions(start, matrix)
    smoothed = chmm.forward_backward(chain, [table])
    assert smoothed.log_likelihood == pytest.approx(total, abs=5e-3)
    assert path_score(start, matrix, table, chmm.viterbi(chain, [table])[0]) == pytest.approx(best, abs=1e-3)
    assert_allclose(smoothed.posteriors[0], posteriors, atol=5e-4)
    assert_allclose(chmm.forward_filter(chain, [table])[0], filtered, atol=5e-4)
    assert smoothed.transition_counts.sum() == pytest.approx(len(table) - 1, rel=1e-4)


@given(lengths=st.lists(st.sampled_from([0, 1, 2, 17, 383, 384, 385, 900]), min_size=1, max_size=20))
def test_sequences_laid_end_to_end_are_independent(random_matrix, lengths):
    rng = np.random.default_rng(len(lengths))
    chain = chmm.Transitions([1, 0, 0, 0], random_matrix(rng, 4, 0.5))
    tables = [rng.normal(size=(length, 4)) for length in lengths]
    together, apart = [np.concatenate(tables)], [chmm.forward_backward(chain, [table]) for table in tables]
    smoothed = chmm.forward_backward(chain, together, lengths)
    assert smoothed.log_likelihood == pytest.approx(sum(part.log_likelihood for part in apart))
    assert_allclose(smoothed.posteriors[0], np.concatenate([part.posteriors[0] for part in apart]), atol=1e-5)
    assert_allclose(smoothed.start_counts, [np.count_nonzero(lengths), 0, 0, 0], atol=1e-3)
    assert_array_equal(
        chmm.viterbi(chain, together, lengths)[0], np.concatenate([chmm.viterbi(chain, [t])[0] for t in tables])
    )


def test_a_state_that_fell_thousands_of_nats_behind_can_still_win():
    chain = chmm.Transitions([1, 0], [[0.5, 0.5], [0, 1]])
    table = np.repeat([[0, 0], [-100, 0], [0, -100]], [1, 50, 60], axis=0)
    assert not chmm.viterbi(chain, [table])[0].any()
    assert_allclose(chmm.forward_backward(chain, [table]).posteriors[0][:, 0], 1, atol=1e-5)


def test_ten_hours_lose_no_precision(random_matrix):
    rng = np.random.default_rng(2)
    start, matrix = np.full(4, 0.25), 0.8 * np.eye(4) + 0.2 * random_matrix(rng, 4)
    period = rng.normal(-40, 2, (1000, 4)).astype(np.float32)
    chain, table = chmm.Transitions(start, matrix), np.tile(period, (3600, 1))
    _, three, _, posteriors = textbook(start, matrix, table[:3000])
    two = textbook(start, matrix, table[:2000])[1]
    smoothed, path = chmm.forward_backward(chain, [table]), chmm.viterbi(chain, [table])[0]
    assert smoothed.log_likelihood == pytest.approx(three + 3597 * (three - two), rel=1e-8)
    assert_allclose(smoothed.posteriors[0][-2000:], posteriors[-2000:], atol=2e-5)
    assert_array_equal(path[-2000:-1000], path[1000:2000])


def test_the_filter_ignores_later_frames(random_matrix):
    rng = np.random.default_rng(3)
    chain, table = chmm.Transitions(np.full(5, 0.2), random_matrix(rng, 5)), rng.normal(size=(2000, 5))
    changed = np.vstack([table[:1234], rng.normal(size=(766, 5))])
    assert_array_equal(chmm.forward_filter(chain, [table])[0][:1234], chmm.forward_filter(chain, [changed])[0][:1234])


def test_forbidden_stays_forbidden():
    chain, table = chmm.Transitions([1, 0], np.eye(2)), np.array([[0, 0], [-np.inf, 0]])
    assert chmm.log_likelihood(chain, [table]) == -np.inf
    for function in (chmm.viterbi, chmm.forward_backward, chmm.forward_filter):
        with pytest.raises(ValueError, match="no possible path"):
            function(chain, [table])


@pytest.mark.parametrize(
    ("evidence", "lengths", "message"),
    [
        ([np.zeros((4, 3))], None, "2 states"),
        ([np.zeros(4)], None, "shape"),
        ([np.full((4, 2), np.nan)], None, "NaN"),
        ([np.zeros((4, 2))], [1, 2], "add up"),
        ([np.zeros((4, 2))], [5, -1], "add up"),
    ],
)
def test_refuses_evidence_that_does_not_fit(evidence, lengths, message):
    with pytest.raises(ValueError, match=message):
        chmm.viterbi(chmm.Transitions([1, 0], np.eye(2)), evidence, lengths)

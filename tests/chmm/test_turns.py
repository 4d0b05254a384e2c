from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, log_loss, roc_curve

from chmm import Dyad
from chmm.turns import IMPROVED, PAPER, Conversation, Predictor, find_events, tasks
from chmm.turns.bottleneck import train_bottleneck
from chmm.turns.encoding import Encoder, Encoding
from chmm.turns.experiments import Experiment, Grid, forward_selection, p_values
from chmm.turns.lstm import Lstm
from chmm.turns.training import _gradient, train

QUICK = replace(PAPER, hidden=12, epochs=6, chunk=50, learning_rate=0.03, weight_decay=0)


def random_activity(seed):
    rng = np.random.default_rng(seed)
    a, b = (np.repeat(np.arange(200) % 2, rng.choice([1, 2, 11, 17, 30, 55, 70], 200))[:2050] for _ in "AB")
    return Dyad(a.astype(bool), b.astype(bool), 20)


def events_frame_by_frame(own, other):
    frames = len(own)
    for t in range(frames):
        for length in (1, 10):
            after_own = t > length and own[t - length - 1] and not other[t - length - 1]
            if (
                after_own
                and not (own | other)[t - length : t].any()
                and own[t : t + 20].any() != other[t : t + 20].any()
            ):
                yield f"pause {50 * length}", t, own[t : t + 20].any()
        if 30 <= t < frames - 110 and not own[t - 30 : t].any() and own[t : t + 10].all():
            run = np.argmin(np.r_[own[t:], False])
            long = own[t + 60] and own[t : t + 60].sum() >= 51
            if long or (run <= 18 and not own[t + run : t + run + 51].any()):
                yield "onset", t + 10, long
        alone = 28 <= t < frames - 30 and own[t - 28 : t].sum() >= 23 and not other[t - 28 : t].any()
        if alone and (own & other)[t : t + 2].all() and own[t + 20 : t + 30].any() != other[t + 20 : t + 30].any():
            yield "overlap", t + 2, own[t + 20 : t + 30].any()


@pytest.mark.parametrize("seed", range(8))
def test_events_agree_with_the_rules_frame_by_frame(seed):
    activity = random_activity(seed)
    expected = {
        (task, frame, speaker, holds)
        for speaker, order in enumerate((activity, activity.swap()))
        for task, frame, holds in events_frame_by_frame(*order)
        if frame < 2000
    }
    assert {
        (task, *event) for task, found in find_events(activity).items() for event in zip(*found, strict=True)
    } == expected


@given(st.integers(0, 999))
def test_scores_and_thresholds_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth = np.r_[True, False, rng.random(40) < 0.3]
    values = (truth / 3 + rng.random(42)).round(1)
    assert tasks.weighted_f(truth, values > 0.6) == pytest.approx(f1_score(truth, values > 0.6, average="weighted"))
    chosen, (false, true, _) = values > tasks.best_threshold(truth, values), roc_curve(truth, values)
    assert chosen[truth].mean() - chosen[~truth].mean() == pytest.approx(max(true - false))


def test_knowing_the_future_scores_best_and_the_loss_is_cross_entropy():
    activity = random_activity(0)
    future = activity.map(
        lambda side: np.lib.stride_tricks.sliding_window_view(np.r_[side[1:], [0] * 60], 60) * 0.8 + 0.1
    )
    scores = tasks.score([(activity, future)], 0.5, strict=True)
    assert (scores["pause 50"], scores["pause 500"]) == (1, 1)
    assert scores["loss"] == pytest.approx(log_loss([0, 1], [0.1, 0.9]))


def announced(seed, turns=40):
    """Before each pause, a word and a level say who will speak after it."""
    rng = np.random.default_rng(seed)
    speakers, active = rng.integers(2, size=turns + 1), np.zeros((2, turns, 40), bool)
    words, level = np.full(active.shape, "", object), rng.normal(0, 0.1, active.shape)
    for turn, (now, coming) in enumerate(pairwise(speakers)):
        active[now, turn, :26], words[now, turn, 23] = True, "and" if now == coming else "you"
        level[coming, turn, 20:26] += 1
    features = {"words": words, "level": level, "noise": rng.normal(size=active.shape)}
    return Conversation(Dyad(*active.reshape(2, -1), 20), {k: Dyad(*x.reshape(2, -1), 20) for k, x in features.items()})


FEATURES = ["activity", "history", "level", "words"]


def untrained(settings):
    encoding = Encoding.fit([announced(0)], FEATURES)
    return encoding, Lstm(encoding.width, encoding.symbol_counts, 60, settings, seed=0).eval()


@pytest.mark.parametrize("settings", [PAPER, replace(PAPER, hidden=1), IMPROVED], ids=lambda s: str(s.hidden))
def test_the_kernel_agrees_with_torch(settings):
    encoding, model = untrained(settings)
    inputs = Encoder(encoding).encode(announced(1, 5))
    orders = (torch.from_numpy(np.stack([x, x[::-1]])).movedim(2, 0) for x in inputs)
    logits = model(*orders).detach()
    logits = (logits[:, :, 0] + logits.flip(1)[:, :, 1]) / 2 if settings.joint else logits[:, :, 0]
    network = model.export()
    assert np.allclose(network.run(inputs, network.start()), logits.sigmoid().transpose(0, 1), atol=1e-5)


@given(st.lists(st.integers(0, 200), max_size=6))
def test_frames_may_come_in_any_groups_and_speakers_may_swap(cuts):
    encoding, model = untrained(QUICK)
    predictor, conversation = Predictor(encoding, [model.export()]), announced(2, 5)
    stream, edges, whole = predictor.stream(), [0, *sorted(cuts), 200], predictor.predict(conversation)
    parts = [stream.push(conversation[start:stop]).a for start, stop in pairwise(edges)]
    assert np.array_equal(np.concatenate(parts), whole.a)
    swapped = Conversation(conversation.activity.swap(), {k: x.swap() for k, x in conversation.features.items()})
    assert np.allclose(predictor.predict(swapped).b, whole.a, atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [QUICK, replace(IMPROVED, hidden=12, chunk=50, epochs=8, learning_rate=0.03)],
)
def test_training_learns_what_the_words_announce(settings):
    predictor = train([announced(seed) for seed in range(5)], ["activity", "words"], settings)
    assert predictor.score([announced(9)])["pause 50"] > 0.9


@pytest.mark.parametrize("loss", ["bce", "mae"])
def test_the_gradient_is_that_of_the_loss(loss):
    logits, targets = (
        torch.linspace(-3, 3, 24).reshape(2, 3, 1, 4).requires_grad_(),
        torch.eye(4)[:3, None].expand(2, 3, 1, 4),
    )
    {"bce": torch.nn.BCELoss, "mae": torch.nn.L1Loss}[loss]()(logits.sigmoid(), targets).backward()
    assert torch.allclose(
        _gradient(logits.detach(), targets, torch.ones(2, 3, 1), replace(PAPER, loss=loss)), logits.grad
    )


def test_selection_finds_the_useful_feature_and_the_search_the_useful_rate():
    experiment = Experiment([announced(seed) for seed in range(4)], [announced(9)])
    assert experiment.select(["noise", "level"], QUICK, given=["activity"], steps=1)[0].feature == "level"
    assert experiment.search(["activity"], QUICK, Grid([8], [1e-6, 0.03], [0], runs=1)).learning_rate == 0.03


def test_selection_is_greedy():
    losses = {"a": 1, "b": 2, "c": 3, "ab": 0.9, "ac": 0.5, "acb": 0.4}
    assert [choice.feature for choice in forward_selection("abc", lambda names: losses["".join(names)], 9)] == list(
        "acb"
    )


def test_t_tests():
    first, second = np.random.default_rng(0).normal(size=(2, 5))
    found = p_values([{"x": value} for value in first], [{"x": value} for value in second])
    assert found["x"] == pytest.approx(stats.ttest_ind(first, second).pvalue)


def test_the_bottleneck_has_the_papers_shape_and_separates_classes():
    rng = np.random.default_rng(0)
    classes = np.repeat(rng.integers(2, size=60), 30)
    cepstra = (100 + rng.normal(size=(1800, 36)) + classes[:, None] / 2).astype(np.float32)
    bottleneck = train_bottleneck(cepstra, classes, epochs=2)
    assert [layer.shape for layer in bottleneck.layers] == [(397, 512), (513, 512), (513, 512), (513, 64)]
    outputs = bottleneck(cepstra)
    distances = [np.linalg.norm(outputs - outputs[classes == kind].mean(axis=0), axis=1) for kind in (0, 1)]
    assert np.mean(np.argmin(distances, axis=0) == classes) > 0.9

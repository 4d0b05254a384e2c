"""Trains turn-taking networks with torch. Training stops on held-out dialogues, never on a test set."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from chmm.runtime import parallel_map
from chmm.turns import tasks
from chmm.turns.conversation import HORIZON, Conversation
from chmm.turns.encoding import Encoder, Encoding, Inputs
from chmm.turns.events import find_events
from chmm.turns.lstm import Lstm
from chmm.turns.network import Network
from chmm.turns.predictor import Predictor
from chmm.turns.settings import PAPER, Settings

COMING = range(1, HORIZON + 1)
_HOLD_OUT_EVERY = 10
_FEWEST_STEPS = 16  # in an epoch; a small corpus gets smaller batches
_RARE_EVENT_WEIGHT = 4  # overlaps and onsets are far rarer than pauses

logger = logging.getLogger(__name__)


class Lesson(NamedTuple):
    inputs: Inputs
    activity: np.ndarray  # (2, frames)
    weights: np.ndarray  # (frames,); 0 where the targets lie beyond the end


class _Chunks:
    """All the lessons end to end, with a gap of no weight after each, cut anew for every epoch."""

    def __init__(self, lessons: Sequence[Lesson], offsets: range, settings: Settings, seed: int) -> None:
        gap = settings.chunk + offsets.stop

        def join(arrays: list[np.ndarray]) -> Tensor:
            spaced = [part for x in arrays for part in (x, np.zeros((gap, *x.shape[1:]), x.dtype))]
            return torch.from_numpy(np.concatenate(spaced))

        self._values = join([lesson.inputs.values.swapaxes(0, 1) for lesson in lessons])
        self._symbols = join([lesson.inputs.symbols.swapaxes(0, 1) for lesson in lessons])
        self._weights = join([lesson.weights for lesson in lessons])
        activity = join([lesson.activity.T.astype(np.float32) for lesson in lessons])
        self._targets = activity[offsets.start :].unfold(0, len(offsets), 1)
        self._lengths = np.array([len(lesson.weights) for lesson in lessons])
        self._origins = np.cumsum(self._lengths + gap) - self._lengths - gap
        self._settings, self._rng = settings, np.random.default_rng(seed)
        chunks = int(np.sum(-(-self._lengths // settings.chunk))) * (1 if settings.joint else 2)
        self.steps = min(chunks, max(_FEWEST_STEPS, -(-chunks // settings.batch)))

    def epoch(self) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
        """Values, symbols, targets and weights. Only a joint network can do with one speaker order of each chunk."""
        size, rng = self._settings.chunk, self._rng
        starts = np.concatenate(
            [
                origin + np.maximum(np.arange(0, length, size) - rng.integers(-length % size + 1), 0)
                for origin, length in zip(self._origins, self._lengths, strict=True)
            ]
        )
        orders = rng.integers(2, size=len(starts))
        if not self._settings.joint:
            starts, orders = np.r_[starts, starts], np.r_[orders, 1 - orders]
        for chosen in np.array_split(rng.permutation(len(starts)), self.steps):
            frames = torch.from_numpy(starts[chosen] + np.arange(size)[:, None])[..., None]
            speakers = torch.from_numpy(orders[chosen, None] ^ [0, 1])
            targets = self._targets[frames, speakers[:, : 1 + self._settings.joint]]
            yield self._values[frames, speakers], self._symbols[frames, speakers], targets, self._weights[frames]


@contextmanager
def _one_fast_thread() -> Iterator[None]:
    """A small LSTM gains little from more threads, and weight decay breeds denormal numbers, which are very slow."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def _held_out_loss(network: Network, lessons: Sequence[Lesson], offsets: range, settings: Settings) -> float:
    total = 0.0
    for inputs, activity, weights in lessons:
        padded = np.pad(activity.astype(np.float32), ((0, 0), (0, offsets.stop)))[:, offsets.start :]
        targets = np.lib.stride_tricks.sliding_window_view(padded, len(offsets), axis=1)[:, : len(weights)]
        errors = tasks.errors(targets, network.run(inputs, network.start()), absolute=settings.loss == "mae")
        total += float(errors.mean(axis=(0, 2)) @ weights)
    return total / max(sum(float(lesson.weights.sum()) for lesson in lessons), 1)


def fit_network(
    lessons: Sequence[Lesson],
    held_out: Sequence[Lesson],
    symbol_counts: Sequence[int],
    settings: Settings,
    *,
    offsets: range = COMING,
    seed: int = 0,
) -> Network:
    """Learn the activity at `offsets` from each frame. Returns the epoch that did best on `held_out`."""
    with _one_fast_thread():
        chunks = _Chunks(lessons, offsets, settings, seed)
        model = Lstm(lessons[0].inputs.values.shape[2], symbol_counts, len(offsets), settings, seed)
        kind = torch.optim.AdamW if settings.anneal else torch.optim.Adam
        optimiser = kind(model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
        best, least, best_epoch = model.export(), np.inf, 0
        for epoch in range(settings.epochs):
            for step, (values, symbols, targets, weights) in enumerate(chunks.epoch()):
                if settings.anneal:
                    done = (epoch + (step + 0.5) / chunks.steps) / settings.epochs
                    optimiser.param_groups[0]["lr"] = settings.learning_rate * min(20 * done, 1 - done)
                logits = model(values, symbols)
                optimiser.zero_grad()
                logits.backward(_gradient(logits.detach(), targets, weights, settings))
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
                optimiser.step()
            loss = _held_out_loss(network := model.export(), held_out, offsets, settings)
            logger.debug("Epoch %d: held-out loss %.4f", epoch + 1, loss)
            if loss <= least:
                best, least, best_epoch = network, loss, epoch
            elif epoch - best_epoch >= settings.patience:
                break
    return best


def _gradient(logits: Tensor, targets: Tensor, weights: Tensor, settings: Settings) -> Tensor:
    """Of the weighted mean loss. Its value is never needed, and would cost as much as the LSTM."""
    chances = functional.sigmoid(logits)
    slopes = chances.sub_(targets) if settings.loss == "bce" else (1 - 2 * targets) * chances * (1 - chances)
    return slopes.mul_(weights[..., None] / (weights.sum().clamp(min=1) * logits.shape[2:].numel()))


def _lesson(conversation: Conversation, encoding: Encoding, settings: Settings, strict: bool) -> Lesson:
    weights = np.ones(len(conversation), np.float32)
    for task, events in find_events(conversation.activity).items():
        if task.startswith("pause"):  # under either protocol
            weights[np.r_[events.frames - 1, events.frames]] += settings.event_weight / 2
        else:
            weights[events.frames] += settings.event_weight * _RARE_EVENT_WEIGHT
    weights[-HORIZON:] = 0
    return Lesson(Encoder(encoding, strict=strict).encode(conversation), np.array([*conversation.activity]), weights)


def hold_out(
    conversations: Sequence[Conversation], every: int = _HOLD_OUT_EVERY
) -> tuple[list[Conversation], list[Conversation]]:
    """Training and held-out dialogues. Of only a few, the end of each is held out instead."""
    if len(conversations) >= 4:
        return [c for n, c in enumerate(conversations) if n % every], list(conversations[::every])
    cuts = [(c, len(c) - max(len(c) // min(every, 5), 1)) for c in conversations]
    return [c[:cut] for c, cut in cuts], [c[cut:] for c, cut in cuts]


def train(
    conversations: Sequence[Conversation],
    features: Sequence[str],
    settings: Settings = PAPER,
    *,
    strict: bool = True,
    seed: int = 0,
) -> Predictor:
    """Unless `strict`, features are standardised over each whole dialogue, as in the paper."""
    conversations = [conversation for conversation in conversations if len(conversation) > HORIZON]
    if not conversations or not features:
        raise ValueError("training needs at least one feature, and a dialogue longer than 3 s")
    splits = hold_out(conversations)
    encoding = Encoding.fit(splits[0], features)
    lessons, held_out = ([_lesson(c, encoding, settings, strict) for c in split] for split in splits)
    networks = parallel_map(
        lambda member: fit_network(lessons, held_out, encoding.symbol_counts, settings, seed=member),
        range(seed * settings.members, (seed + 1) * settings.members),
    )
    predictor = Predictor(encoding, networks)

    def onsets(conversation: Conversation) -> tuple[np.ndarray, np.ndarray]:
        events = find_events(conversation.activity)["onset"]
        return events.holds, tasks.margins("onset", events, predictor.predict(conversation, strict=strict))

    truth, values = (np.concatenate(part) for part in zip(*parallel_map(onsets, conversations), strict=True))
    return replace(predictor, onset_threshold=tasks.best_threshold(truth, values))

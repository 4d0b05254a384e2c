"""Trains turn-taking networks with torch. Training stops on held-out dialogues, never on a test set."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from chmm.runtime import parallel_map
from chmm.turns import tasks
from chmm.turns.conversation import ACTIVITY, HORIZON, Conversation
from chmm.turns.encoding import Encoder, Encoding, Inputs
from chmm.turns.events import find_events
from chmm.turns.lstm import Lstm
from chmm.turns.network import Network
from chmm.turns.predictor import Predictor
from chmm.turns.settings import PAPER, Settings

COMING = range(1, HORIZON + 1)  # the frames predicted, counted from the present one
_HOLD_OUT_EVERY = 10
_FEWEST_TO_HOLD_OUT_WHOLE = 4  # dialogues; of fewer, the ends are held out
_HOLD_OUT_ENDS_EVERY = 5  # such an end is at least a fifth of its dialogue
_WARM_UP_SLOPE = 20  # an annealed rate rises this much faster than it falls
_LONGEST_GRADIENT = 1
_FEWEST_STEPS = 16  # in an epoch; a small corpus gets smaller batches
_RARE_EVENT_WEIGHT = 4  # overlaps and onsets are far rarer than pauses

logger = logging.getLogger(__name__)


class Lesson(NamedTuple):
    """One dialogue, ready to learn from."""

    inputs: Inputs
    activity: np.ndarray  # (2, frames)
    weights: np.ndarray  # (frames,); 0 where the targets lie beyond the end


class _Chunks:
    """All the lessons end to end, with a gap of no weight after each, cut anew for every epoch."""

    def __init__(self, lessons: Sequence[Lesson], offsets: range, settings: Settings, seed: int) -> None:
        gap = settings.chunk + offsets.stop

        def join(arrays: list[np.ndarray]) -> Tensor:
            spaced = []
            for array in arrays:
                spaced += [array, np.zeros((gap, *array.shape[1:]), array.dtype)]
            return torch.from_numpy(np.concatenate(spaced))

        self._values = join([lesson.inputs.values.swapaxes(0, 1) for lesson in lessons])
        self._symbols = join([lesson.inputs.symbols.swapaxes(0, 1) for lesson in lessons])
        self._weights = join([lesson.weights for lesson in lessons])
        activity = join([lesson.activity.T.astype(np.float32) for lesson in lessons])
        self._targets = activity[offsets.start :].unfold(0, len(offsets), 1)
        self._lengths = np.array([len(lesson.weights) for lesson in lessons])
        self._origins = np.cumsum(self._lengths + gap) - self._lengths - gap
        self._settings = settings
        self._rng = np.random.default_rng(seed)

        orders_per_chunk = 1 if settings.joint else 2
        chunks = orders_per_chunk * sum(math.ceil(length / settings.chunk) for length in self._lengths)
        self.steps = min(chunks, max(_FEWEST_STEPS, math.ceil(chunks / settings.batch)))

    def _random_starts(self) -> np.ndarray:
        """The first frames of chunks that cover every lesson, shifted back by up to what the last has to spare."""
        size = self._settings.chunk
        starts = []
        for origin, length in zip(self._origins, self._lengths, strict=True):
            spare = -length % size
            shifted = np.arange(0, length, size) - self._rng.integers(spare + 1)
            starts.append(origin + np.maximum(shifted, 0))
        return np.concatenate(starts)

    def epoch(self) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
        """Values, symbols, targets and weights. Only a joint network can do with one speaker order of each chunk."""
        starts = self._random_starts()
        own = self._rng.integers(2, size=len(starts))  # the speaker who comes first in each chunk
        if not self._settings.joint:
            starts, own = np.r_[starts, starts], np.r_[own, 1 - own]
        speakers_predicted = 2 if self._settings.joint else 1
        within_chunk = np.arange(self._settings.chunk)[:, None]
        for chosen in np.array_split(self._rng.permutation(len(starts)), self.steps):
            frames = torch.from_numpy(starts[chosen] + within_chunk)[..., None]  # (chunk, batch, 1)
            speakers = torch.from_numpy(np.column_stack([own[chosen], 1 - own[chosen]]))  # (batch, 2)
            targets = self._targets[frames, speakers[:, :speakers_predicted]]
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
    total_weight = sum(float(lesson.weights.sum()) for lesson in lessons)
    return total / max(total_weight, 1)


def fit_network(
    lessons: Sequence[Lesson],
    held_out: Sequence[Lesson],
    symbol_counts: Sequence[int],
    settings: Settings,
    *,
    offsets: range = COMING,
    seed: int = 0,
    after_epoch: Callable[[], object] | None = None,
) -> Network:
    """Learn the activity at `offsets` from each frame. Returns the epoch that did best on `held_out`."""
    with _one_fast_thread():
        chunks = _Chunks(lessons, offsets, settings, seed)
        model = Lstm(lessons[0].inputs.values.shape[2], symbol_counts, len(offsets), settings, seed)
        kind = torch.optim.AdamW if settings.anneal else torch.optim.Adam
        optimiser = kind(model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
        best, least_loss, best_epoch = model.export(), np.inf, 0
        for epoch in range(settings.epochs):
            for step, (values, symbols, targets, weights) in enumerate(chunks.epoch()):
                if settings.anneal:
                    done = (epoch + (step + 0.5) / chunks.steps) / settings.epochs
                    optimiser.param_groups[0]["lr"] = settings.learning_rate * min(_WARM_UP_SLOPE * done, 1 - done)
                logits = model(values, symbols)
                optimiser.zero_grad()
                logits.backward(_gradient(logits.detach(), targets, weights, settings))
                torch.nn.utils.clip_grad_norm_(model.parameters(), _LONGEST_GRADIENT)
                optimiser.step()
            network = model.export()
            loss = _held_out_loss(network, held_out, offsets, settings)
            logger.debug("Epoch %d: held-out loss %.4f", epoch + 1, loss)
            if after_epoch:
                after_epoch()
            if loss <= least_loss:
                best, least_loss, best_epoch = network, loss, epoch
            elif epoch - best_epoch >= settings.patience:
                break
    return best


def _gradient(logits: Tensor, targets: Tensor, weights: Tensor, settings: Settings) -> Tensor:
    """The gradient of the weighted mean loss. The loss itself is never needed, and would cost as much as the LSTM."""
    chances = functional.sigmoid(logits)
    slopes = chances.sub_(targets) if settings.loss == "bce" else (1 - 2 * targets) * chances * (1 - chances)
    outputs_per_frame = logits.shape[2:].numel()
    total_weight = weights.sum().clamp(min=1) * outputs_per_frame
    return slopes.mul_(weights[..., None] / total_weight)


def _lesson(conversation: Conversation, encoding: Encoding, settings: Settings, strict: bool) -> Lesson:
    weights = np.ones(len(conversation), np.float32)
    for task, events in find_events(conversation.activity).items():
        if task.startswith("pause"):  # under either protocol
            weights[np.r_[events.frames - 1, events.frames]] += settings.event_weight / 2
        else:
            weights[events.frames] += settings.event_weight * _RARE_EVENT_WEIGHT
    weights[-HORIZON:] = 0
    inputs = Encoder(encoding, strict=strict).encode(conversation)
    return Lesson(inputs, conversation.feature(ACTIVITY), weights)


def hold_out(
    conversations: Sequence[Conversation], every: int = _HOLD_OUT_EVERY
) -> tuple[list[Conversation], list[Conversation]]:
    """Training and held-out dialogues. Of only a few, the end of each is held out instead."""
    if len(conversations) >= _FEWEST_TO_HOLD_OUT_WHOLE:
        training = [conversation for number, conversation in enumerate(conversations) if number % every != 0]
        return training, list(conversations[::every])
    beginnings, ends = [], []
    for conversation in conversations:
        held_out_frames = max(len(conversation) // min(every, _HOLD_OUT_ENDS_EVERY), 1)
        beginnings.append(conversation[:-held_out_frames])
        ends.append(conversation[-held_out_frames:])
    return beginnings, ends


def train(
    conversations: Sequence[Conversation],
    features: Sequence[str],
    settings: Settings = PAPER,
    *,
    strict: bool = True,
    seed: int = 0,
    after_epoch: Callable[[], object] | None = None,
) -> Predictor:
    """Train a turn-taking model. Some of the data is held out, to decide when to stop.

    Parameters
    ----------
    conversations : sequence of Conversation
        Those of 3 s or less are ignored.
    features : sequence of str
        "activity", "history", or keys of each conversation's `features`.
    settings : Settings, default PAPER
        The network and how it learns.
    strict : bool, default True
        If false, features are standardised over each whole dialogue, as in the paper. That looks ahead.
    seed : int, default 0
        Makes the training repeatable.
    after_epoch : callable, optional
        Called after each epoch of each network, perhaps from another thread, to show progress.

    Returns
    -------
    Predictor
        The model, which runs without torch.
    """
    conversations = [conversation for conversation in conversations if len(conversation) > HORIZON]
    if not conversations or not features:
        raise ValueError("training needs at least one feature, and a dialogue longer than 3 s")
    training, stopping = hold_out(conversations)
    encoding = Encoding.fit(training, features)
    lessons = [_lesson(conversation, encoding, settings, strict) for conversation in training]
    held_out = [_lesson(conversation, encoding, settings, strict) for conversation in stopping]
    networks = parallel_map(
        lambda member: fit_network(
            lessons, held_out, encoding.symbol_counts, settings, seed=member, after_epoch=after_epoch
        ),
        range(seed * settings.members, (seed + 1) * settings.members),
    )
    predictor = Predictor(encoding, networks)
    return replace(predictor, onset_threshold=_onset_threshold(predictor, conversations, strict))


def _onset_threshold(predictor: Predictor, conversations: Sequence[Conversation], strict: bool) -> float:
    """The mean output that best tells the long utterances in these dialogues from the short ones."""

    def onsets(conversation: Conversation) -> tuple[np.ndarray, np.ndarray]:
        events = find_events(conversation.activity)["onset"]
        return events.holds, tasks.margins("onset", events, predictor.predict(conversation, strict=strict))

    are_long, margins = zip(*parallel_map(onsets, conversations), strict=True)
    return tasks.best_threshold(np.concatenate(are_long), np.concatenate(margins))

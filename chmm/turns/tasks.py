"""Scores predictions on the four tasks.

A prediction is a `Dyad` of (frames, 60): at frame t, the chance that the speaker is active in frames t + 1 to t + 60.
The score is the F1 of hold and of shift (or long and short), weighted by how common each is and pooled over
dialogues. The published protocol decides a pause in the first frame of what is to be predicted. The strict one
decides a frame earlier. A task without events scores NaN.
"""

from collections.abc import Iterable

import numpy as np

from chmm.dyad import Dyad
from chmm.turns.conversation import HORIZON
from chmm.turns.events import TASKS, Events, find_events

LOSS = "loss"
NEXT_SECOND = slice(0, 20)
_AFTER_OVERLAP = slice(18, 28)
_SUREST = 1e-7


def weighted_f(truth: np.ndarray, predicted: np.ndarray) -> float:
    if not len(truth):
        return np.nan
    total = 0.0
    for true, found in ((truth, predicted), (~truth, ~predicted)):
        total += true.mean() * 2 * np.sum(true & found) / max(true.sum() + found.sum(), 1)
    return float(total)


def margins(task: str, events: Events, predicted: Dyad, *, strict: bool = False) -> np.ndarray:
    """How much each event leans to hold. For an onset this is the mean output, to compare with a threshold."""
    frames = events.frames - (strict and task.startswith("pause"))
    outputs = np.array([side[frames] for side in predicted])
    own, other = (outputs[speakers, np.arange(len(frames))] for speakers in (events.speakers, 1 - events.speakers))
    if task == "onset":
        return own.mean(axis=1)
    return (own - other)[:, _AFTER_OVERLAP if task == "overlap" else NEXT_SECOND].sum(axis=1)


def best_threshold(truth: np.ndarray, values: np.ndarray) -> float:
    """The one with the greatest true-positive less false-positive rate."""
    if truth.all() or not truth.any():
        return 0.5
    order = np.argsort(values)
    gains = np.cumsum(np.where(truth[order], -1 / truth.sum(), 1 / (~truth).sum()))
    distinct = np.diff(values[order], append=np.inf) > 0
    return float(values[order][np.where(distinct, gains, -np.inf).argmax()])


def errors(targets: np.ndarray, outputs: np.ndarray, *, absolute: bool = False) -> np.ndarray:
    """Each output's cross-entropy, or its `absolute` error."""
    distances = np.abs(outputs - targets)
    return distances if absolute else -np.log(np.maximum(1 - distances, _SUREST))


def _loss(activity: Dyad, predicted: Dyad) -> tuple[float, int]:
    """The summed cross-entropy of the frames whose whole future is known, and the number of outputs in it."""
    total, count = 0.0, 0
    for active, outputs in zip(activity, predicted, strict=True):
        if len(active) > HORIZON:
            coming = np.lib.stride_tricks.sliding_window_view(active[1:].astype(np.float32), HORIZON)
            total += float(errors(coming, outputs[: len(coming)]).sum())
            count += coming.size
    return total, count


def score(dialogues: Iterable[tuple[Dyad, Dyad]], onset_threshold: float, *, strict: bool = False) -> dict[str, float]:
    """Each task's weighted F, and the mean cross-entropy as "loss", from pairs of activity and prediction."""
    decided: dict[str, list[np.ndarray]] = {task: [np.empty((2, 0), bool)] for task in TASKS}
    loss = np.zeros(2)
    for activity, predicted in dialogues:
        loss += _loss(activity, predicted)
        for task, events in find_events(activity).items():
            holds = margins(task, events, predicted, strict=strict) > (onset_threshold if task == "onset" else 0)
            decided[task].append(np.array([events.holds, holds]))
    scores = {task: weighted_f(*np.hstack(pairs)) for task, pairs in decided.items()}
    return scores | {LOSS: float(loss[0] / loss[1]) if loss[1] else np.nan}


def outcomes(activities: Iterable[Dyad]) -> dict[str, np.ndarray]:
    """For each task, whether each of its events is a hold."""
    found = [find_events(activity) for activity in activities]
    return {task: np.concatenate([np.empty(0, bool), *(events[task].holds for events in found)]) for task in TASKS}


def majority_baseline(activities: Iterable[Dyad]) -> dict[str, float]:
    """The scores of always giving each task's commoner answer."""
    return {
        task: weighted_f(holds, np.full(len(holds), 2 * holds.sum() > len(holds)))
        for task, holds in outcomes(activities).items()
    }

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
# The outputs on which a pause is decided, and those on which an overlap is.
NEXT_SECOND = slice(0, 20)
_AFTER_OVERLAP = slice(18, 28)
_LEAST_CHANCE = 1e-7  # of the right answer, so that a confident mistake has a finite loss
_DEFAULT_THRESHOLD = 0.5


def weighted_f(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The F1 of the true events and that of the false ones, weighted by how common each is in `truth`."""
    if len(truth) == 0:
        return np.nan
    total = 0.0
    for true, found in ((truth, predicted), (~truth, ~predicted)):
        total += true.mean() * 2 * np.sum(true & found) / max(true.sum() + found.sum(), 1)
    return float(total)


def margins(task: str, events: Events, predicted: Dyad, *, strict: bool = False) -> np.ndarray:
    """How much each event leans to hold. For an onset this is the mean output, to compare with a threshold."""
    a_frame_earlier = strict and task.startswith("pause")
    frames = events.frames - 1 if a_frame_earlier else events.frames
    outputs = np.array([side[frames] for side in predicted])  # (2, events, 60)
    each_event = np.arange(len(frames))
    own, other = outputs[events.speakers, each_event], outputs[1 - events.speakers, each_event]
    if task == "onset":
        return own.mean(axis=1)
    window = _AFTER_OVERLAP if task == "overlap" else NEXT_SECOND
    return (own - other)[:, window].sum(axis=1)


def best_threshold(truth: np.ndarray, values: np.ndarray) -> float:
    """The threshold on `values` with the greatest true-positive less false-positive rate."""
    if truth.all() or not truth.any():
        return _DEFAULT_THRESHOLD
    order = np.argsort(values)
    thresholds = values[order]
    # Raising the threshold to each value in turn loses a true positive, or sheds a false one.
    gains = np.cumsum(np.where(truth[order], -1 / truth.sum(), 1 / (~truth).sum()))
    last_of_equals = np.diff(thresholds, append=np.inf) > 0
    return float(thresholds[np.where(last_of_equals, gains, -np.inf).argmax()])


def errors(targets: np.ndarray, outputs: np.ndarray, *, absolute: bool = False) -> np.ndarray:
    """Each output's cross-entropy, or its `absolute` error."""
    distances = np.abs(outputs - targets)
    return distances if absolute else -np.log(np.maximum(1 - distances, _LEAST_CHANCE))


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
    """Score predictions on the four tasks.

    Parameters
    ----------
    dialogues : iterable of (Dyad, Dyad)
        For each dialogue, who speaks (frames,) and the prediction (frames, 60), at 20 frames a second.
    onset_threshold : float
        An utterance is predicted to be long if the speaker's mean output at its onset is above this.
    strict : bool, default False
        Decide each pause a frame earlier than the published protocol does.

    Returns
    -------
    dict of str to float
        The weighted F of each of `TASKS`, or NaN if it has no events, and the mean cross-entropy in nats as "loss".

    Examples
    --------
    B takes over from A, as a model that always favours B expects:

    >>> import numpy as np
    >>> from chmm import Dyad
    >>> from chmm.turns import score
    >>> frames = np.arange(200)
    >>> activity = Dyad(frames < 40, frames >= 45, rate=20)
    >>> predicted = Dyad(np.full((200, 60), 0.2), np.full((200, 60), 0.8), rate=20)
    >>> scores = score([(activity, predicted)], onset_threshold=0.5)
    >>> scores["pause 50"], scores["overlap"]
    (1.0, nan)
    """
    # For each task, arrays (2, events) of the truth and the prediction. The empty one serves if there is no dialogue.
    decided: dict[str, list[np.ndarray]] = {task: [np.empty((2, 0), bool)] for task in TASKS}
    total_loss, total_outputs = 0.0, 0
    for activity, predicted in dialogues:
        loss, outputs = _loss(activity, predicted)
        total_loss += loss
        total_outputs += outputs
        for task, events in find_events(activity).items():
            threshold = onset_threshold if task == "onset" else 0
            holds = margins(task, events, predicted, strict=strict) > threshold
            decided[task].append(np.array([events.holds, holds]))
    scores = {task: weighted_f(*np.hstack(pairs)) for task, pairs in decided.items()}
    scores[LOSS] = total_loss / total_outputs if total_outputs else np.nan
    return scores


def outcomes(activities: Iterable[Dyad]) -> dict[str, np.ndarray]:
    """For each task, whether each of its events is a hold."""
    found = [find_events(activity) for activity in activities]
    return {task: np.concatenate([np.empty(0, bool), *(events[task].holds for events in found)]) for task in TASKS}


def majority_baseline(activities: Iterable[Dyad]) -> dict[str, float]:
    """Score the strategy of always giving each task's commoner answer.

    Parameters
    ----------
    activities : iterable of Dyad of bool, shape (frames,)
        Who speaks in each dialogue, at 20 frames a second.

    Returns
    -------
    dict of str to float
        The weighted F of each of `TASKS`, or NaN if it has no events.

    Examples
    --------
    A holds one pause and yields the next:

    >>> import numpy as np
    >>> from chmm import Dyad
    >>> from chmm.turns import majority_baseline
    >>> frames = np.arange(200)
    >>> a_speaks = (frames < 40) | ((frames >= 45) & (frames < 80))
    >>> round(majority_baseline([Dyad(a_speaks, frames >= 85, rate=20)])["pause 50"], 2)
    0.33
    """
    scores = {}
    for task, holds in outcomes(activities).items():
        most_hold = 2 * holds.sum() > len(holds)
        scores[task] = weighted_f(holds, np.full(len(holds), most_hold))
    return scores

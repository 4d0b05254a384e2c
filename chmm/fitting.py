"""What training has in common for one chain and for two."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from chmm.categories import MISSING


def end_to_end(
    sequences: Iterable[ArrayLike], frames: Callable[[ArrayLike], np.ndarray]
) -> tuple[np.ndarray, list[int]]:
    """The sequences as one array, and their lengths. `frames` checks and converts each."""
    arrays = list(map(np.asarray, sequences))
    if any(array.ndim == 0 for array in arrays):
        raise ValueError("sequences must be a list of arrays; pass one sequence as [x]")
    try:
        arrays = [frames(array) for array in arrays if len(array)]
    except ValueError as error:
        raise ValueError(f"{error}; pass one sequence as [x]") from None
    if not arrays:
        raise ValueError("there are no frames to fit")
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays), list(map(len, arrays))


def improve[Model](
    model: Model, step: Callable[[Model], tuple[Model, float]], iterations: int, least_gain: float | None
) -> tuple[Model, tuple[float, ...]]:
    """Take steps until they are used up, or one gains less than `least_gain`. Returns the model and the trace.

    A step gives the next model, and the log-likelihood under the one that it was given.
    """
    if iterations < 0 or (least_gain is not None and not least_gain >= 0):
        raise ValueError("neither the iterations nor the tolerance may be negative")
    trace: list[float] = []
    for _ in range(iterations):
        model, log_likelihood = step(model)
        trace.append(log_likelihood)
        if least_gain is not None and len(trace) > 1 and abs(trace[-1] - trace[-2]) < least_gain:
            break
    return model, tuple(trace)


def is_observed(x: np.ndarray) -> np.ndarray:
    """Whether anything is known of each frame, from values (frames, D) or symbols (frames,)."""
    return x != MISSING if x.ndim == 1 else ~np.isnan(x).all(axis=1)


def bic(log_likelihood: float, free_parameters: int, observed: np.ndarray) -> float:
    """Schwarz's Bayesian information criterion. Only the `observed` frames (a mask) count as data."""
    if not observed.any():
        raise ValueError("every frame is missing")
    return float(free_parameters * np.log(np.count_nonzero(observed)) - 2 * log_likelihood)

"""Emissions that are symbols, such as the codes of a coding scheme."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chmm import transitions

MISSING = -1


@dataclass(frozen=True, eq=False, init=False)
class Categories:
    """For each of S states, a distribution over the symbols 0 to K - 1.

    Parameters
    ----------
    probabilities : array_like, shape (S, K)
        Of each symbol in each state. A zero stays a zero in training.

    Examples
    --------
    >>> from chmm import Categories
    >>> Categories([[0.9, 0.1], [0.2, 0.8]]).log_likelihoods([0, 1]).argmax(axis=1).tolist()
    [0, 1]
    """

    probabilities: np.ndarray

    def __init__(self, probabilities: ArrayLike) -> None:
        shape = np.shape(probabilities)
        if len(shape) != 2:
            raise ValueError(f"probabilities must have shape (S, K), not {shape}")
        # A frozen dataclass refuses plain assignment.
        vars(self).update(probabilities=transitions.probabilities(probabilities, shape, "probabilities"))

    @property
    def states(self) -> int:
        return len(self.probabilities)

    @property
    def free_parameters(self) -> int:
        return transitions.free_parameters(self.probabilities)

    def frames(self, x: ArrayLike) -> np.ndarray:
        """`x` as integers (frames,), checked to be symbols or `MISSING`."""
        symbols = symbols_of(x)
        if symbols.max(initial=0) >= self.probabilities.shape[1]:
            raise ValueError(f"symbols must be below {self.probabilities.shape[1]}, and there is a {symbols.max()}")
        return symbols

    def log_likelihoods(self, x: ArrayLike) -> np.ndarray:
        """The natural logarithms (frames, S) of each symbol's probability in each state. A missing one has 0."""
        with np.errstate(divide="ignore"):  # a probability may be 0
            by_symbol = np.log(np.vstack([self.probabilities.T, np.ones(self.states)]), dtype=np.float32)
        return by_symbol[self.frames(x)]  # `MISSING` takes the last row

    def reestimate(self, x: ArrayLike, posteriors: np.ndarray) -> Categories:
        """One step of expectation-maximisation, given the share (frames, S) of each frame that each state has."""
        bins, size = self.frames(x) - MISSING, self.probabilities.shape[1] + 1
        counts = np.array([np.bincount(bins, shares, size)[1:] for shares in posteriors.T])
        return Categories(transitions.normalise(counts * (self.probabilities > 0), self.probabilities))

    def sample(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One random symbol (frames,) from each of these states (frames,)."""
        return transitions.draw(self.probabilities, states, rng)


def symbols_of(x: ArrayLike) -> np.ndarray:
    """Integers (frames,) from numbers of shape (frames,) or (frames, 1). NaN becomes `MISSING`."""
    values = np.asarray(x)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)) or values.dtype.kind not in "biuf":
        raise ValueError(f"symbols must be numbers of shape (frames,), not {values.dtype} of shape {values.shape}")
    values = np.nan_to_num(values.ravel(), nan=MISSING, posinf=np.inf, neginf=-np.inf)
    if not np.all(np.isfinite(values) & (values >= MISSING) & (values == np.floor(values))):
        raise ValueError("symbols must be whole numbers from 0, with -1 or NaN for a missing one")
    return values.astype(np.intp)

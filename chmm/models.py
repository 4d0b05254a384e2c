"""The kinds of HMM: one that emits numbers from Gaussian mixtures, and one that emits symbols."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from chmm import fitting, starting
from chmm.categories import Categories, symbols_of
from chmm.hmm import HMM
from chmm.mixtures import GaussianMixtures
from chmm.spread import variance_floor
from chmm.storing import Arrays

Seed = int | np.random.Generator | None


def _numbers(x: ArrayLike) -> np.ndarray:
    if np.ndim(x) != 2:
        raise ValueError(f"frames must have shape (frames, D), not {np.shape(x)}")
    return np.asarray(x, float)


class GMMHMM(HMM[GaussianMixtures]):
    """A hidden Markov model of S states, each emitting D values from a mixture of M diagonal Gaussians.

    A model never changes: `fit` returns a new one. Many sequences go fastest laid end to end, with their `lengths`.

    Parameters
    ----------
    start : array_like, shape (S,)
        The probability of starting in each state.
    transitions : array_like, shape (S, S)
        The probability of moving from the row's state to the column's. A zero is forbidden exactly.
    weights : array_like, shape (S, M)
        The share of each component in its state's mixture.
    means, variances : array_like, shape (S, M, D)
        Of each component.
    end : array_like, shape (S,), optional
        A weight from 0 to 1 for ending a sequence in each state. By default any state will do.

    Attributes
    ----------
    chain : Transitions
        `start`, `transitions` and `end`, as `viterbi` and the other functions take them.
    emissions : GaussianMixtures
        `weights`, `means` and `variances`.
    trace : tuple of float
        If `fit` made the model, the log-likelihood before each of its steps.

    Examples
    --------
    Two states, which emit values around 0 and around 3:

    >>> from chmm import GMMHMM
    >>> hmm = GMMHMM(
    ...     start=[0.5, 0.5],
    ...     transitions=[[0.9, 0.1], [0.1, 0.9]],
    ...     weights=[[1], [1]],
    ...     means=[[[0]], [[3]]],
    ...     variances=[[[1]], [[1]]],
    ... )
    >>> hmm.decode([[0.2], [-0.4], [2.9], [3.3]]).tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        start: ArrayLike,
        transitions: ArrayLike,
        weights: ArrayLike,
        means: ArrayLike,
        variances: ArrayLike,
        *,
        end: ArrayLike | None = None,
    ) -> None:
        super().__init__(start, transitions, GaussianMixtures(weights, means, variances), end)

    @property
    def weights(self) -> np.ndarray:
        return self.emissions.weights

    @property
    def means(self) -> np.ndarray:
        return self.emissions.means

    @property
    def variances(self) -> np.ndarray:
        return self.emissions.variances

    @classmethod
    def from_data(cls, sequences: Iterable[ArrayLike], states: int, components: int = 1, *, seed: Seed = 0) -> GMMHMM:
        """Find starting values for `fit`, by clustering the frames.

        Parameters
        ----------
        sequences : iterable of array_like, each of shape (frames, D)
            NaN is a missing value. Pass a single sequence as ``[x]``.
        states : int
            They are numbered by their mean in the first feature, from the lowest.
        components : int, default 1
            The number of Gaussians in each state.
        seed : int or numpy.random.Generator, default 0
            Another seed may lead to another fit.

        Returns
        -------
        GMMHMM

        Examples
        --------
        >>> from chmm import GMMHMM
        >>> GMMHMM.from_data([[[5.1], [4.9], [0.1], [-0.1]]], states=2).means.round(1).ravel()
        array([0., 5.])
        """
        x, lengths = fitting.end_to_end(sequences, _numbers)
        chain, mixtures = starting.gaussian_start(x, lengths, states, components, np.random.default_rng(seed))
        return cls(chain.start, chain.matrix, mixtures.weights, mixtures.means, mixtures.variances)

    def learning(
        self, x: np.ndarray, floor: ArrayLike | None
    ) -> Callable[[GaussianMixtures, np.ndarray], GaussianMixtures]:
        # A floor that widened a Gaussian could lower the likelihood, so the default one never does.
        least = np.minimum(variance_floor(x), self.variances) if floor is None else np.asarray(floor, float)
        return lambda mixtures, posteriors: mixtures.reestimate(x, posteriors, floor=least)

    def arrays(self) -> Arrays:
        return {**super().arrays(), "weights": self.weights, "means": self.means, "variances": self.variances}

    @classmethod
    def restore(cls, arrays: Arrays) -> GMMHMM:
        names = "start", "transitions", "weights", "means", "variances"
        return cls(*(arrays[name] for name in names), end=arrays.get("end"))


class CategoricalHMM(HMM[Categories]):
    """A hidden Markov model of S states, each emitting one of the symbols 0 to K - 1.

    It has the methods of `GMMHMM`, and takes sequences of shape (frames,). A missing symbol is -1 or NaN.

    Parameters
    ----------
    start : array_like, shape (S,)
        The probability of starting in each state.
    transitions : array_like, shape (S, S)
        The probability of moving from the row's state to the column's. A zero is forbidden exactly.
    probabilities : array_like, shape (S, K)
        Of each symbol in each state.
    end : array_like, shape (S,), optional
        A weight from 0 to 1 for ending a sequence in each state. By default any state will do.

    Examples
    --------
    >>> from chmm import CategoricalHMM
    >>> hmm = CategoricalHMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.9, 0.1], [0.1, 0.9]])
    >>> hmm.decode([0, 0, 0, 1, -1, 1, 1]).tolist()
    [0, 0, 0, 1, 1, 1, 1]
    """

    def __init__(
        self, start: ArrayLike, transitions: ArrayLike, probabilities: ArrayLike, *, end: ArrayLike | None = None
    ) -> None:
        super().__init__(start, transitions, Categories(probabilities), end)

    @property
    def probabilities(self) -> np.ndarray:
        return self.emissions.probabilities

    @classmethod
    def from_data(
        cls, sequences: Iterable[ArrayLike], states: int, symbols: int | None = None, *, seed: Seed = 0
    ) -> CategoricalHMM:
        """Find starting values for `fit`, by clustering the frames on the symbols around them.

        Parameters
        ----------
        sequences : iterable of array_like, each of shape (frames,)
            Pass a single sequence as ``[x]``.
        states : int
        symbols : int, optional
            How many there are, if the highest does not occur in these sequences.
        seed : int or numpy.random.Generator, default 0
            Another seed may lead to another fit.

        Returns
        -------
        CategoricalHMM

        Examples
        --------
        >>> from chmm import CategoricalHMM
        >>> CategoricalHMM.from_data([[0] * 48 + [1] * 48], states=2).probabilities.round(2)
        array([[0.02, 0.98],
               [0.98, 0.02]])
        """
        x, lengths = fitting.end_to_end(sequences, symbols_of)
        if symbols is not None and x.max() >= symbols:
            raise ValueError(f"symbols must be below {symbols}, and there is a {x.max()}")
        rng = np.random.default_rng(seed)
        chain, categories = starting.categorical_start(x, lengths, states, symbols or int(x.max()) + 1, rng)
        return cls(chain.start, chain.matrix, categories.probabilities)

    def learning(self, x: np.ndarray, floor: ArrayLike | None) -> Callable[[Categories, np.ndarray], Categories]:
        if floor is not None:
            raise ValueError("symbols have no variance to give a floor")
        return lambda categories, posteriors: categories.reestimate(x, posteriors)

    def arrays(self) -> Arrays:
        return {**super().arrays(), "probabilities": self.probabilities}

    @classmethod
    def restore(cls, arrays: Arrays) -> CategoricalHMM:
        return cls(arrays["start"], arrays["transitions"], arrays["probabilities"], end=arrays.get("end"))

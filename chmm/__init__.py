"""Hidden Markov models for one speaker or a coupled pair. Arrays in, arrays out."""

from chmm.categories import Categories
from chmm.coupled import CoupledHMM
from chmm.dyad import Dyad
from chmm.inference import Smoothed, forward_backward, forward_filter, log_likelihood, viterbi
from chmm.mixtures import GaussianMixtures
from chmm.models import GMMHMM, CategoricalHMM
from chmm.transitions import Transitions

__all__ = [
    "GMMHMM",
    "CategoricalHMM",
    "Categories",
    "CoupledHMM",
    "Dyad",
    "GaussianMixtures",
    "Smoothed",
    "Transitions",
    "forward_backward",
    "forward_filter",
    "log_likelihood",
    "viterbi",
]

"""The two ways to train a model, and the choices that the paper compares."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from annotate.support.errors import InputError
from annotate.support.files import PathLike

_MOST_COMPONENTS = 256

FeatureSet = Literal["f0", "mfcc", "both", "pca"]
Coupling = Literal["none", "viterbi", "baum-welch"]


@dataclass(frozen=True)
class Adapt:
    """Settings for adapting a neural model to a corpus. This is what `train` and `crossval` do by default.

    Parameters
    ----------
    start : str or path, optional
        The model to start from: "default", or a model file.

    Examples
    --------
    >>> import annotate
    >>> annotate.train("corpus/", annotate.Adapt("default")).training["adapted_from"]["name"]
    'default'
    """

    start: PathLike = "default"


@dataclass(frozen=True)
class Classic:
    """Settings for training the paper's system from nothing. The defaults are its best configuration, plus a gate.

    Parameters
    ----------
    features : {"pca", "f0", "mfcc", "both"}, optional
        F0 cepstra, RASTA MFCCs, both, or both reduced by PCA.
    coupling : {"viterbi", "baum-welch", "none"}, optional
        How to learn the speakers' joint transitions. With "none", each speaker is decoded alone.
    pre_labels : bool, optional
        Whether to model the time before a filler, and the partner's speech before feedback.
    shortest_token : float, optional
        In seconds. Shorter tokens become speech.
    components : int, optional
        The Gaussians of each state, from 1 to 256.
    gate : bool, optional
        Whether to favour silence where a channel is quiet or holds only someone else's voice.

    Examples
    --------
    >>> import annotate
    >>> annotate.train("corpus/", annotate.Classic(coupling="none")).decoder.joint_matrix is None
    True
    """

    features: FeatureSet = "pca"
    coupling: Coupling = "viterbi"
    pre_labels: bool = True
    shortest_token: float = 0.09
    components: int = 4
    gate: bool = True

    def __post_init__(self) -> None:
        for value, choices in ((self.features, get_args(FeatureSet)), (self.coupling, get_args(Coupling))):
            if value not in choices:
                raise InputError(f"{value!r} is not one of {', '.join(choices)}")
        if not 1 <= self.components <= _MOST_COMPONENTS or not self.shortest_token >= 0:
            raise InputError(f"components must be from 1 to {_MOST_COMPONENTS}, and shortest_token at least 0")


Settings = Adapt | Classic

_PAPER = Classic(gate=False)
_SINGLE_CHAIN = replace(_PAPER, coupling="none", pre_labels=False, shortest_token=0)
CONFIGURATIONS = {
    "HMM-Comb-PCA": _SINGLE_CHAIN,
    "HMM-Comb-D-PCA": replace(_PAPER, coupling="none", pre_labels=False),
    "CHMM-Comb-D-PCA": replace(_PAPER, pre_labels=False),
    "P-CHMM-Comb-D-PCA": _PAPER,
}
FEATURE_SETS = {
    "F0 cepstra": replace(_SINGLE_CHAIN, features="f0"),
    "RASTA MFCC": replace(_SINGLE_CHAIN, features="mfcc"),
    "Both": replace(_SINGLE_CHAIN, features="both"),
    "Both with PCA": _SINGLE_CHAIN,
}

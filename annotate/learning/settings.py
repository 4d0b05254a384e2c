"""The two ways to train a model, and the choices that the paper compares."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from annotate.support.errors import InputError
from annotate.support.files import PathLike

REVIEW_THRESHOLD = 0.02

FeatureSet = Literal["f0", "mfcc", "both", "pca"]
Coupling = Literal["none", "viterbi", "baum-welch"]


@dataclass(frozen=True)
class Adapt:
    """Adapt a neural model: the shipped one, or one from a file."""

    start: PathLike = "default"


@dataclass(frozen=True)
class Classic:
    """How to train the paper's kind of model. The defaults are its best configuration, plus the gate."""

    features: FeatureSet = "pca"
    coupling: Coupling = "viterbi"
    pre_labels: bool = True
    shortest_token: float = 0.09  # seconds
    components: int = 4
    gate: bool = True  # favour silence where a channel is quiet or holds only the partner's voice

    def __post_init__(self) -> None:
        for value, choices in ((self.features, get_args(FeatureSet)), (self.coupling, get_args(Coupling))):
            if value not in choices:
                raise InputError(f"{value!r} is not one of {', '.join(choices)}")
        if not 1 <= self.components <= 256 or not self.shortest_token >= 0:
            raise InputError("components must be from 1 to 256, and shortest_token at least 0")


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

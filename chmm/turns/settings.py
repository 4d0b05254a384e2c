"""How a turn-taking network is trained."""

from dataclasses import dataclass
from typing import Literal

_MOST_UNITS = 1024


@dataclass(frozen=True)
class Settings:
    """How a turn-taking network is trained. The defaults are the paper's system.

    Parameters
    ----------
    hidden : int, default 60
        The units of the LSTM, from 1 to 1024.
    learning_rate : float, default 0.01
        Adam's step size.
    weight_decay : float, default 1e-4
        The pull of the weights towards 0.
    loss : {"bce", "mae"}, default "bce"
        Binary cross-entropy, or mean absolute error.
    epochs : int, default 100
        The most passes through the training data.
    patience : int, default 10
        Training stops after this many epochs without a better held-out loss.
    chunk : int, default 200
        The frames of 50 ms in one training sequence.
    batch : int, default 128
        The most chunks in one step.
    joint : bool, default False
        Each speaker order also predicts the partner, and the two predictions are averaged.
    anneal : bool, default False
        Use AdamW with a rate that rises and falls over all the epochs, instead of plain Adam.
    dropout : float, default 0
        The share of the embeddings and units that is dropped in training.
    event_weight : float, default 0
        The extra weight of the frames at which a task is decided.
    members : int, default 1
        The networks in the ensemble.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from chmm.turns import IMPROVED, PAPER, Settings
    >>> Settings() == PAPER
    True
    >>> replace(IMPROVED, epochs=2).joint
    True
    """

    hidden: int = 60
    learning_rate: float = 0.01
    weight_decay: float = 1e-4
    loss: Literal["bce", "mae"] = "bce"
    epochs: int = 100
    patience: int = 10
    chunk: int = 200
    batch: int = 128
    joint: bool = False
    anneal: bool = False
    dropout: float = 0.0
    event_weight: float = 0.0
    members: int = 1

    def __post_init__(self) -> None:
        counts = self.epochs, self.patience, self.chunk, self.batch, self.members
        sizes_in_range = 1 <= self.hidden <= _MOST_UNITS and min(counts) >= 1
        if self.loss not in ("bce", "mae") or not sizes_in_range:
            raise ValueError(f"the loss must be bce or mae, hidden from 1 to {_MOST_UNITS}, and every count at least 1")
        rates_in_range = self.learning_rate > 0 and 0 <= self.dropout < 1
        weights_in_range = self.weight_decay >= 0 and self.event_weight >= 0
        if not (rates_in_range and weights_in_range):
            raise ValueError("a rate or weight is out of range")


PAPER = Settings()
IMPROVED = Settings(
    hidden=96, weight_decay=0.05, epochs=8, batch=32, joint=True, anneal=True, dropout=0.2, event_weight=10, members=2
)

"""How a turn-taking network is trained."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's system."""

    hidden: int = 60
    learning_rate: float = 0.01
    weight_decay: float = 1e-4
    loss: Literal["bce", "mae"] = "bce"
    epochs: int = 100  # at most
    patience: int = 10
    chunk: int = 200  # frames
    batch: int = 128
    joint: bool = False  # each speaker order also predicts the partner, and the two are averaged
    anneal: bool = False  # AdamW with a rate that rises and falls over all the epochs, instead of plain Adam
    dropout: float = 0.0  # of the embeddings and the units
    event_weight: float = 0.0  # the extra weight of frames at which a task is decided
    members: int = 1  # networks in the ensemble

    def __post_init__(self) -> None:
        counts = self.epochs, self.patience, self.chunk, self.batch, self.members
        if self.loss not in ("bce", "mae") or not 1 <= self.hidden <= 1024 or min(counts) < 1:
            raise ValueError("the loss must be bce or mae, hidden from 1 to 1024, and every count at least 1")
        if not (self.learning_rate > 0 and self.weight_decay >= 0 and self.event_weight >= 0 and 0 <= self.dropout < 1):
            raise ValueError("a rate or weight is out of range")


PAPER = Settings()
IMPROVED = Settings(
    hidden=96, weight_decay=0.05, epochs=8, batch=32, joint=True, anneal=True, dropout=0.2, event_weight=10, members=2
)

"""Predicts each speaker's coming voice activity, after Roddy, Skantze and Harte (2018). Arrays in, arrays out.

Running a trained `Predictor` needs no torch. Training is in `chmm.turns.training` and `chmm.turns.experiments`.
"""

from chmm.turns.conversation import HORIZON, RATE, Conversation
from chmm.turns.events import TASKS, Events, find_events
from chmm.turns.predictor import FrameStream, Predictor
from chmm.turns.settings import IMPROVED, PAPER, Settings
from chmm.turns.tasks import majority_baseline, score

__all__ = [
    "HORIZON",
    "IMPROVED",
    "PAPER",
    "RATE",
    "TASKS",
    "Conversation",
    "Events",
    "FrameStream",
    "Predictor",
    "Settings",
    "find_events",
    "majority_baseline",
    "score",
]

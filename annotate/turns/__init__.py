"""Turn-taking on files and live audio. `chmm.turns` holds the network and the tasks."""

from annotate.turns.forecast import Forecast, Pause
from annotate.turns.model import TurnModel
from annotate.turns.stream import Stream

__all__ = ["Forecast", "Pause", "Stream", "TurnModel"]

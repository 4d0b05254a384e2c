"""The paper's experiments: the grid search, repeated runs compared by t-tests, and sequential forward selection."""

import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from chmm.runtime import parallel_map
from chmm.turns.conversation import Conversation
from chmm.turns.settings import PAPER, Settings
from chmm.turns.tasks import LOSS
from chmm.turns.training import train

Scores = Mapping[str, float]

logger = logging.getLogger(__name__)


class Grid(NamedTuple):
    """The values that a search tries. The defaults are the paper's."""

    hidden: Sequence[int] = (20, 40, 60, 80, 100)
    learning_rate: Sequence[float] = (0.001, 0.01)
    weight_decay: Sequence[float] = (0.001, 0.0001)
    runs: int = 3  # of each size, once the rates are chosen


class Choice(NamedTuple):
    """One step of forward selection."""

    feature: str
    losses: Mapping[str, float]  # of every candidate at this step


@dataclass(frozen=True)
class Experiment:
    """Trains on some dialogues and scores on others. To choose anything, those must not be the final test set."""

    training: Sequence[Conversation]
    test: Sequence[Conversation]
    strict: bool = True

    def run(self, features: Sequence[str], settings: Settings = PAPER, seed: int = 0) -> Scores:
        """Train once, and return the score of each task and the loss."""
        predictor = train(self.training, features, settings, strict=self.strict, seed=seed)
        scores = predictor.score(self.test, strict=self.strict)
        logger.info("%s, %d units, seed %d: loss %.4f", " + ".join(features), settings.hidden, seed, scores[LOSS])
        return scores

    def repeat(self, features: Sequence[str], settings: Settings = PAPER, runs: int = 10) -> list[Scores]:
        """The scores of several runs that differ only in their seeds."""
        return parallel_map(lambda seed: self.run(features, settings, seed), range(runs))

    def search(self, features: Sequence[str], settings: Settings = PAPER, grid: Grid | None = None) -> Settings:
        """Every combination runs once. With the best one's rates, each size then runs until it has `grid.runs`."""
        grid = grid or Grid()
        candidates = [
            replace(settings, hidden=hidden, learning_rate=rate, weight_decay=decay)
            for hidden, rate, decay in itertools.product(grid.hidden, grid.learning_rate, grid.weight_decay)
        ]

        def loss(candidate: Settings, seed: int = 0) -> float:
            return self.run(features, candidate, seed)[LOSS]

        first_losses = dict(zip(candidates, parallel_map(loss, candidates), strict=True))
        best_rates = _least(first_losses)
        sizes = [replace(best_rates, hidden=hidden) for hidden in grid.hidden]
        totals = {sized: first_losses[sized] for sized in sizes}

        reruns = list(itertools.product(totals, range(1, grid.runs)))
        rerun_losses = parallel_map(lambda rerun: loss(*rerun), reruns)
        for (sized, _), rerun_loss in zip(reruns, rerun_losses, strict=True):
            totals[sized] += rerun_loss
        return _least(totals)

    def select(
        self,
        candidates: Sequence[str],
        settings: Settings = PAPER,
        *,
        given: Sequence[str] = (),
        steps: int = 10,
        runs: int = 1,
        grid: Grid | None = None,
    ) -> list[Choice]:
        """Add to `given`, a step at a time, the candidate that lowers the loss most. A `grid` is searched for each."""

        def loss(features: list[str]) -> float:
            chosen = self.search(features, settings, grid) if grid else settings
            return mean(self.repeat(features, chosen, runs))[LOSS]

        return forward_selection(candidates, lambda features: loss([*given, *features]), steps)


def _least[Candidate](losses: Mapping[Candidate, float]) -> Candidate:
    return min(losses, key=lambda candidate: losses[candidate])


def forward_selection(candidates: Sequence[str], loss: Callable[[list[str]], float], steps: int) -> list[Choice]:
    """Choose up to `steps` candidates, each time the one whose addition gives the least `loss`."""
    choices: list[Choice] = []
    for _ in range(min(steps, len(candidates))):
        taken = [choice.feature for choice in choices]
        remaining = [name for name in candidates if name not in taken]
        trials = [[*taken, name] for name in remaining]
        losses = dict(zip(remaining, parallel_map(loss, trials), strict=True))
        choices.append(Choice(_least(losses), losses))
    return choices


def mean(runs: Sequence[Scores]) -> dict[str, float]:
    """Each measure, averaged over the runs."""
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}


def p_values(first: Sequence[Scores], second: Sequence[Scores]) -> dict[str, float]:
    """Independent two-tailed t-tests of each measure. Each side needs at least two runs."""

    def summary(runs: Sequence[Scores], name: str) -> tuple[float, float, int]:
        values = [run[name] for run in runs]
        return float(np.mean(values)), float(np.std(values, ddof=1)), len(values)

    return {
        name: float(stats.ttest_ind_from_stats(*summary(first, name), *summary(second, name)).pvalue)
        for name in first[0]
    }

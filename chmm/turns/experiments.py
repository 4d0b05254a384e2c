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
    hidden: Sequence[int] = (20, 40, 60, 80, 100)
    learning_rate: Sequence[float] = (0.001, 0.01)
    weight_decay: Sequence[float] = (0.001, 0.0001)
    runs: int = 3  # of each size, once the rates are chosen


class Choice(NamedTuple):
    feature: str
    losses: Mapping[str, float]  # of every candidate at this step


@dataclass(frozen=True)
class Experiment:
    """Trains on some dialogues and scores on others. To choose anything, those must not be the final test set."""

    training: Sequence[Conversation]
    test: Sequence[Conversation]
    strict: bool = True

    def run(self, features: Sequence[str], settings: Settings = PAPER, seed: int = 0) -> Scores:
        predictor = train(self.training, features, settings, strict=self.strict, seed=seed)
        scores = predictor.score(self.test, strict=self.strict)
        logger.info("%s, %d units, seed %d: loss %.4f", " + ".join(features), settings.hidden, seed, scores[LOSS])
        return scores

    def repeat(self, features: Sequence[str], settings: Settings = PAPER, runs: int = 10) -> list[Scores]:
        return parallel_map(lambda seed: self.run(features, settings, seed), range(runs))

    def search(self, features: Sequence[str], settings: Settings = PAPER, grid: Grid | None = None) -> Settings:
        """Every combination runs once. With the best one's rates, each size then runs until it has `grid.runs`."""
        grid = grid or Grid()
        candidates = [
            replace(settings, hidden=hidden, learning_rate=rate, weight_decay=decay)
            for hidden, rate, decay in itertools.product(grid.hidden, grid.learning_rate, grid.weight_decay)
        ]
        first = dict(zip(candidates, parallel_map(lambda s: self.run(features, s)[LOSS], candidates), strict=True))
        totals = {s: first[s] for s in (replace(min(first, key=first.__getitem__), hidden=h) for h in grid.hidden)}
        jobs = list(itertools.product(totals, range(1, grid.runs)))
        for (sized, _), scores in zip(jobs, parallel_map(lambda job: self.run(features, *job), jobs), strict=True):
            totals[sized] += scores[LOSS]
        return min(totals, key=totals.__getitem__)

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


def forward_selection(candidates: Sequence[str], loss: Callable[[list[str]], float], steps: int) -> list[Choice]:
    choices: list[Choice] = []
    for _ in range(min(steps, len(candidates))):
        taken = [choice.feature for choice in choices]
        trials = [[*taken, name] for name in candidates if name not in taken]
        losses = {trial[-1]: value for trial, value in zip(trials, parallel_map(loss, trials), strict=True)}
        choices.append(Choice(min(losses, key=losses.__getitem__), losses))
    return choices


def mean(runs: Sequence[Scores]) -> dict[str, float]:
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

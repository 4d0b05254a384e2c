"""Cross-validation. Features are computed once; everything that is fitted is fitted again without the test fold."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from annotate import scoring, training
from annotate.corpus import Corpus
from annotate.examples import load_examples
from annotate.files import PathLike
from annotate.folds import Speakers, group_by_speakers, read_speakers, split
from annotate.scoring import Counts, Key, Scores
from annotate.settings import Adapt, Classic, Settings
from annotate.tables import write_table
from chmm.runtime import parallel_map

_RESAMPLES = 2000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """The counts for one recording, from a model that was trained without it."""

    recording: str
    fold: int  # counted from 1
    group: int
    scores: Scores


@dataclass(frozen=True)
class CrossValidation:
    outcomes: Mapping[str, Sequence[Outcome]]  # for each configuration

    def pooled(self, configuration: str | None = None) -> Scores:
        """The scores over all folds, by default of the first configuration."""
        return scoring.pool(outcome.scores for outcome in self.outcomes[configuration or next(iter(self.outcomes))])

    def rows(self) -> list[dict[str, Any]]:
        """A row for each configuration, fold (then "pooled"), label and measure, with F's 95% interval."""
        rows = []
        for configuration, outcomes in self.outcomes.items():
            folds = {str(n): [o for o in outcomes if o.fold == n] for n in sorted({o.fold for o in outcomes})}
            for fold, members in (folds | {"pooled": list(outcomes)}).items():
                for key, counts in scoring.pool(outcome.scores for outcome in members).items():
                    low, high = _interval(members, key)
                    row = {"configuration": configuration, "fold": fold, **scoring.as_row(key, counts)}
                    rows.append(row | {"f_low": low, "f_high": high})
        return rows

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write `rows` as CSV or JSON."""
        write_table(Path(path), self.rows(), overwrite=overwrite)


def _interval(outcomes: Sequence[Outcome], key: Key) -> tuple[float | None, float | None]:
    """A bootstrap over whole groups, since the frames of one dialogue are not independent. One group gives none."""
    groups: dict[int, Counts] = {}
    for outcome in outcomes:
        groups[outcome.group] = groups.get(outcome.group, Counts()) + outcome.scores.get(key, Counts())
    if len(groups) < 2:
        return None, None
    draws = np.random.default_rng(0).multinomial(len(groups), [1 / len(groups)] * len(groups), _RESAMPLES)
    doubled_hits, totals = (draws @ [(2 * counts.hits, counts.true + counts.found) for counts in groups.values()]).T
    low, high = np.quantile(doubled_hits[totals > 0] / totals[totals > 0], [0.025, 0.975])
    return round(float(low), 4), round(float(high), 4)


def crossval(
    corpus: Corpus,
    settings: Settings | Mapping[str, Settings] | None = None,
    *,
    folds: int = 6,
    speakers: Speakers | PathLike | None = None,
    all_checked: bool = False,
) -> CrossValidation:
    """Cross-validate one configuration, or several named ones on the same folds.

    Folds are by dialogue. With `speakers` (each recording's speaker ids, or a CSV file of them) no speaker is in two.
    """
    if not isinstance(settings, Mapping):
        settings = {"classic": settings} if isinstance(settings, Classic) else {"adapted": settings or Adapt()}
    learners = {name: training.learner(choice) for name, choice in settings.items()}
    if isinstance(speakers, str | os.PathLike):
        speakers = read_speakers(Path(speakers))
    extractors = {learner.features: learner.extract for learner in learners.values()}
    prepared = {kind: load_examples(corpus, extract, all_checked=all_checked) for kind, extract in extractors.items()}
    names = [example.name for example in next(iter(prepared.values()))]
    groups = np.arange(len(names)) if speakers is None else group_by_speakers(names, speakers)
    splits = split(groups, folds)

    def run(job: tuple[str, int]) -> list[Outcome]:
        name, fold = job
        train, test = splits[fold - 1]
        examples = prepared[learners[name].features]
        detector = learners[name].fit([examples[i] for i in train])
        logger.info("Trained %s, fold %d of %d", name, fold, folds)
        return [Outcome(names[i], fold, int(groups[i]), examples[i].score(detector)) for i in test]

    jobs = [(name, fold) for name in learners for fold in range(1, folds + 1)]
    outcomes: dict[str, list[Outcome]] = {name: [] for name in learners}
    for (name, _), results in zip(jobs, parallel_map(run, jobs), strict=True):
        outcomes[name] += results
    return CrossValidation(outcomes)

"""Cross-validation. Features are computed once; everything that is fitted is fitted again without the test fold."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from annotate.corpus.finding import Corpus, Source, folders_of
from annotate.corpus.people import read_people, speakers_of
from annotate.labels.scheme import Scheme
from annotate.labels.spans import Annotation
from annotate.learning import training
from annotate.learning.folds import Speakers, group_by_speakers, split
from annotate.learning.settings import Adapt, Classic, Settings
from annotate.learning.training_data import Example, load_example, read_references
from annotate.metrics import scoring
from annotate.metrics.scoring import Counts, Key, Scores
from annotate.support.files import PathLike
from annotate.support.tables import write_table
from annotate.support.workers import open_workers

if TYPE_CHECKING:
    from annotate.report import Report

_RESAMPLES = 2000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """One recording's labels and counts, from a model that was trained without it."""

    recording: str
    fold: int  # counted from 1
    group: int
    scores: Scores
    reference: Annotation
    detected: Annotation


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

    def report(self, configuration: str | None = None) -> "Report":
        """Of the held-out detections, by default those of the first configuration."""
        from annotate.report import Report

        outcomes, counts = self.outcomes[configuration or next(iter(self.outcomes))], Counter[str]()
        named = {}
        for outcome in outcomes:  # names can repeat between a corpus's folders
            counts[outcome.recording] += 1
            named[outcome.recording + "'" * (counts[outcome.recording] - 1)] = outcome
        return Report.of(
            {n: o.detected for n, o in named.items()}, references={n: o.reference for n, o in named.items()}
        )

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


def _prepare(learner: training.Learner, source: Source, reference: Annotation) -> Example:
    return load_example(source, reference, learner.extract)


def _run_fold(
    learner: training.Learner, train: list[Example], test: list[Example]
) -> list[tuple[Annotation, Annotation]]:
    detector = learner.fit(train)
    return [(example.reference, example.annotate(detector)) for example in test]


def _groups(names: Sequence[str], speakers: Speakers | PathLike | None) -> np.ndarray:
    if isinstance(speakers, str | os.PathLike):
        people = read_people(Path(speakers))
        speakers = {name: [person.id for person in speakers_of(people, name).values()] for name in names}
    return np.arange(len(names)) if speakers is None else group_by_speakers(names, speakers)


def crossval(
    corpus: Corpus,
    settings: Settings | Mapping[str, Settings] | None = None,
    *,
    folds: int = 6,
    speakers: Speakers | PathLike | None = None,
    scheme: Scheme | None = None,
    all_checked: bool = False,
    scheduler: str | None = None,
) -> CrossValidation:
    """Cross-validate one configuration, or several named ones on the same folds, here or on a Dask `scheduler`.

    Folds are by dialogue. With `speakers` (each recording's speaker ids, or a table of them) no speaker is in two.
    """
    if not isinstance(settings, Mapping):
        settings = {"classic": settings} if isinstance(settings, Classic) else {"adapted": settings or Adapt()}
    learners = {name: training.learner(choice) for name, choice in settings.items()}
    references = read_references([f.absolute() for f in folders_of(corpus)], scheme, all_checked=all_checked)
    names = [source.name for source, _ in references]
    groups = _groups(names, speakers)
    runs = [(name, fold, *sides) for name in learners for fold, sides in enumerate(split(groups, folds), 1)]
    outcomes: dict[str, list[Outcome]] = {name: [] for name in learners}
    with open_workers(scheduler) as workers:
        shared = {name: workers.share(learner) for name, learner in learners.items()}
        extractors = {learner.features: shared[name] for name, learner in learners.items()}
        examples = {kind: workers.keep(_prepare, [(x, *pair) for pair in references]) for kind, x in extractors.items()}
        jobs = [
            (shared[name], *([examples[learners[name].features][i] for i in side] for side in sides))
            for name, _, *sides in runs
        ]
        for (name, fold, _, test), pairs in zip(runs, workers.run(_run_fold, jobs), strict=True):
            logger.info("Trained %s, fold %d of %d", name, fold, folds)
            outcomes[name] += [
                Outcome(names[i], fold, int(groups[i]), scoring.compare(*pair), *pair)
                for i, pair in zip(test, pairs, strict=True)
            ]
    return CrossValidation(outcomes)

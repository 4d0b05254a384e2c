"""Cross-validation. Features are computed once; everything that is fitted is fitted again without the test fold."""

import logging
import os
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotate.audio.source import Source
from annotate.corpus.pairing import Corpus, folders_of
from annotate.corpus.people import read_people, speakers_of
from annotate.labels.scheme import Scheme
from annotate.learning.folds import Speakers, group_by_speakers, split
from annotate.learning.outcomes import CrossValidation, Outcome
from annotate.learning.references import read_references
from annotate.learning.settings import Adapt, Classic, Settings
from annotate.learning.training import Learner, learner_for
from annotate.learning.training_data import Example, load_example
from annotate.metrics.evaluation import tell_spot_checks
from annotate.metrics.scoring import compare_checked
from annotate.storage.annotation import Annotation
from annotate.support.files import PathLike
from annotate.support.progress import with_progress
from annotate.support.workers import open_workers

UNADAPTED = "unadapted"

logger = logging.getLogger(__name__)


class _Tested(NamedTuple):
    reference: Annotation
    detected: Annotation
    unadapted: Annotation | None  # what the model that was adapted finds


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
    """Train on some recordings of a corpus and score on the others, in turn.

    A model that is adapted is always scored as it was too, under the name "unadapted". A recording that is in the
    corpus twice counts once, and a model that was trained on any of the recordings is refused.

    Parameters
    ----------
    corpus : str or path, or a list of these
        Folders of audio files beside label files of the same names.
    settings : Adapt or Classic, or a mapping of names to these, optional
        What to train. Several configurations are run on the same folds. By default the shipped model is adapted.
    folds : int, optional
        How many parts to split the recordings into.
    speakers : str or path, or a mapping of str to list of str, optional
        A table of who speaks in each recording, or each recording's ids. No person is then in two folds.
    scheme : Scheme, optional
        How the corpus is laid out, if not in chmm's own way.
    all_checked : bool, optional
        Whether to take a model's labels for true even where nobody is on record as having checked them.
    scheduler : str, optional
        The address of a Dask scheduler to run on.

    Returns
    -------
    CrossValidation
        Its `pooled` gives the scores, and its `rows` a table of them with intervals.

    Examples
    --------
    >>> import annotate
    >>> result = annotate.crossval("corpus/", folds=2)
    >>> list(result.outcomes)
    ['adapted', 'unadapted']
    """
    if not isinstance(settings, Mapping):
        settings = {"classic": settings} if isinstance(settings, Classic) else {"adapted": settings or Adapt()}
    learners = {name: learner_for(choice) for name, choice in settings.items()}
    references = read_references([folder.absolute() for folder in folders_of(corpus)], scheme, all_checked=all_checked)
    names = [source.name for source, _ in references]
    groups = _groups(names, speakers)
    split(groups, folds)  # too many folds are refused before the long work
    outcomes: dict[str, list[Outcome]] = {name: [] for name in learners}
    baselines = _baseline_names(learners)

    with open_workers(scheduler) as workers:
        shared = {name: workers.share(learner) for name, learner in learners.items()}
        extractors = {learner.features: shared[name] for name, learner in learners.items()}
        examples: dict[str, list[Any]] = {
            kind: workers.keep(_prepare, [(learner, *pair) for pair in references], "Reading the recordings")
            for kind, learner in extractors.items()
        }
        runs = list(product(learners, enumerate(split(groups, folds), 1)))
        jobs = []
        for name, (_, (train, test)) in runs:
            own = examples[learners[name].features]
            jobs.append((shared[name], [own[i] for i in train], [own[i] for i in test]))
        results = with_progress(workers.run(_run_fold, jobs), "Training the folds", len(jobs))
        for (name, (fold, (_, test))), tested in zip(runs, results, strict=True):
            logger.info("Trained %s, fold %d of %d", name, fold, folds)
            for position, (reference, detected, unadapted) in zip(test, tested, strict=True):
                for configuration, found in ((name, detected), (baselines.get(name), unadapted)):
                    if configuration and found:
                        scores = compare_checked(reference, found)
                        outcome = Outcome(names[position], fold, int(groups[position]), scores, reference, found)
                        outcomes.setdefault(configuration, []).append(outcome)
    result = CrossValidation(outcomes)
    tell_spot_checks(result.pooled())
    return result


def _baseline_names(learners: Mapping[str, Learner]) -> dict[str, str]:
    """For each configuration that adapts a model, the name under which that model is shown as it was."""
    adapting = [name for name, learner in learners.items() if learner.start]
    if len(adapting) == 1 and UNADAPTED not in learners:
        return {adapting[0]: UNADAPTED}
    return {name: f"{name}, {UNADAPTED}" for name in adapting}


def _groups(names: Sequence[str], speakers: Speakers | PathLike | None) -> np.ndarray:
    if isinstance(speakers, str | os.PathLike):
        people = read_people(Path(speakers))
        speakers = {name: [person.id for person in speakers_of(people, name).values()] for name in names}
    return np.arange(len(names)) if speakers is None else group_by_speakers(names, speakers)


def _prepare(learner: Learner, source: Source, reference: Annotation) -> Example:
    return load_example(source, reference, learner.extract)


def _run_fold(learner: Learner, train: list[Example], test: list[Example]) -> list[_Tested]:
    detector, start = learner.fit(train), learner.start
    return [_Tested(e.reference, e.annotate(detector), e.annotate(start) if start else None) for e in test]

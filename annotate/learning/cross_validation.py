"""Cross-validation. Features are computed once; everything that is fitted is fitted again without the test fold."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotate.audio.source import Source
from annotate.corpus.pairing import Corpus, folders_of
from annotate.corpus.people import read_people, speakers_of
from annotate.labels.scheme import Scheme
from annotate.learning.folds import Speakers, group_by_speakers, split
from annotate.learning.misalignment import require_aligned
from annotate.learning.outcomes import CrossValidation, Outcome
from annotate.learning.references import read_references
from annotate.learning.repeats import require_unheard, without_copies
from annotate.learning.settings import Adapt, Classic, Settings
from annotate.learning.training import Learner, learner_for
from annotate.learning.training_data import Example, Voices, prepare
from annotate.metrics.evaluation import tell_spot_checks
from annotate.metrics.scoring import compare_checked
from annotate.speakers.matching import is_mix_of_several
from annotate.speakers.recording import Recording
from annotate.speakers.voices.finding import find_voices
from annotate.storage.annotation import Annotation
from annotate.support.files import PathLike
from annotate.support.progress import with_progress
from annotate.support.workers import Workers, open_workers

UNADAPTED = "unadapted"

logger = logging.getLogger(__name__)


class _Run(NamedTuple):
    name: str  # of the configuration
    fold: int
    train: np.ndarray  # positions among the recordings
    test: np.ndarray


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
    groups = _groups(names, speakers, scheme)
    split(groups, folds)  # too many folds are refused before the long work

    with open_workers(scheduler) as workers:
        shared = {name: workers.share(learner) for name, learner in learners.items()}
        examples = _read_examples(workers, learners, shared, references)
        used = _usable(workers, learners, next(iter(examples.values())), [source for source, _ in references])
        sides = [(used[train], used[test]) for train, test in split(groups[used], folds)]
        runs = [_Run(name, fold, *side) for name in learners for fold, side in enumerate(sides, 1)]
        jobs = [
            (shared[run.name], [examples[run.name][i] for i in run.train], [examples[run.name][i] for i in run.test])
            for run in runs
        ]
        results = with_progress(workers.run(_run_fold, jobs), "Training the folds", len(jobs))
        outcomes: dict[str, list[Outcome]] = {name: [] for name in learners}
        baselines = _baseline_names(learners)
        for run, tested in zip(runs, results, strict=True):
            logger.info("Trained %s, fold %d of %d", run.name, run.fold, folds)
            for position, (reference, detected, unadapted) in zip(run.test, tested, strict=True):
                outcome = partial(_outcome, names[position], run.fold, int(groups[position]), reference)
                outcomes[run.name].append(outcome(detected))
                if unadapted:
                    outcomes.setdefault(baselines[run.name], []).append(outcome(unadapted))
    result = CrossValidation(outcomes)
    tell_spot_checks(result.pooled())
    return result


def _read_examples(
    workers: Workers,
    learners: Mapping[str, Learner],
    shared: Mapping[str, Any],
    references: Sequence[tuple[Source, Annotation]],
) -> dict[str, list[Any]]:
    """Each learner's examples, which stay with the workers. Learners that take the same features share them."""
    by_features: dict[str, list[Any]] = {}
    for name, learner in learners.items():
        if learner.features not in by_features:
            jobs = [(shared[name], *pair) for pair in references]
            by_features[learner.features] = workers.keep(_prepare, jobs, "Reading the recordings")
    return {name: by_features[learner.features] for name, learner in learners.items()}


def _usable(
    workers: Workers, learners: Mapping[str, Learner], examples: Sequence[Any], sources: Sequence[Source]
) -> np.ndarray:
    """The positions of the examples that are no copies.

    A model that has heard any of them is refused, and so are labels that do not fit their audio.
    """
    jobs = [(example,) for example in examples]
    identities, evidence = zip(*workers.run(attrgetter("identity", "evidence"), jobs), strict=True)
    for start in filter(None, (learner.start for learner in learners.values())):
        require_unheard(start.origin["name"], start.training, identities)
    used = without_copies(identities)
    require_aligned({sources[position].files[0]: evidence[position] for position in used})
    return np.array(used)


def _outcome(recording: str, fold: int, group: int, reference: Annotation, detected: Annotation) -> Outcome:
    return Outcome(recording, fold, group, compare_checked(reference, detected), reference, detected)


def _baseline_names(learners: Mapping[str, Learner]) -> dict[str, str]:
    """For each configuration that adapts a model, the name under which that model is shown as it was."""
    adapting = [name for name, learner in learners.items() if learner.start]
    if len(adapting) == 1 and UNADAPTED not in learners:
        return {adapting[0]: UNADAPTED}
    return {name: f"{name}, {UNADAPTED}" for name in adapting}


def _groups(names: Sequence[str], speakers: Speakers | PathLike | None, scheme: Scheme | None) -> np.ndarray:
    if isinstance(speakers, str | os.PathLike):
        people = read_people(Path(speakers), scheme.encoding if scheme else None)
        speakers = {name: [person.id for person in speakers_of(people, name).values()] for name in names}
    return np.arange(len(names)) if speakers is None else group_by_speakers(names, speakers)


def _prepare(learner: Learner, source: Source, reference: Annotation) -> Example:
    recording = Recording.read(source)
    example = prepare(source.name, recording, reference, learner.extract)
    if not is_mix_of_several(reference, recording):
        return example
    duration = recording.duration if reference.open_ended else reference.duration
    whole = replace(reference, duration=duration, open_ended=False)
    return replace(example, voices=Voices(find_voices(recording, source.voices), whole))


def _run_fold(learner: Learner, train: list[Example], test: list[Example]) -> list[_Tested]:
    detector, start = learner.fit(train), learner.start
    return [_Tested(*e.by_person(detector), e.by_person(start)[1] if start else None) for e in test]

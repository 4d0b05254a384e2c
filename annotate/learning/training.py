"""Trains a detector on a corpus: by adapting a neural model, or the paper's system from nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from annotate.corpus.pairing import Corpus
from annotate.detection import mixture_scorer
from annotate.detection.detector import Detector
from annotate.detection.network_scorer import NetworkScorer
from annotate.labels.scheme import Scheme
from annotate.labels.spans import FRAME_RATE
from annotate.learning import classic
from annotate.learning.adaptation import adapt
from annotate.learning.forms import learn_forms
from annotate.learning.repeats import HEARD
from annotate.learning.settings import Adapt, Classic, Settings
from annotate.learning.training_data import Example, load_examples
from annotate.speakers.recording import Recording
from annotate.support.errors import InputError


def train(
    corpus: Corpus, settings: Settings | None = None, *, scheme: Scheme | None = None, all_checked: bool = False
) -> Detector:
    """Learn from labelled recordings. A model's labels count only where a person has checked them.

    Parameters
    ----------
    corpus : str or path, or a list of these
        Folders of audio files beside label files of the same names.
    settings : Adapt or Classic, optional
        What to train. By default the shipped model is adapted, and stays as it was unless that is a clear gain.
    scheme : Scheme, optional
        How the corpus is laid out, if not in chmm's own way.
    all_checked : bool, optional
        Whether to take a model's labels for true even where nobody is on record as having checked them.

    Returns
    -------
    Detector
        The new model. Its `training` says how much it learned from.

    Examples
    --------
    >>> import annotate
    >>> detector = annotate.train("corpus/", annotate.Classic())
    >>> detector.training["data"]["recordings"]
    4
    """
    learner = learner_for(settings or Adapt())
    return learner.fit(load_examples(corpus, learner.extract, scheme, all_checked=all_checked))


@dataclass(frozen=True)
class Learner:
    """One way to train. It can travel to a cluster's workers."""

    settings: Settings
    start: Detector | None = None  # the model to adapt

    @property
    def features(self) -> str:
        """Learners that agree in this can share their examples."""
        return self.start.origin["sha256"] if self.start else "classic"

    def extract(self, recording: Recording) -> list[Any]:
        return self.start.scorer.extract(recording) if self.start else mixture_scorer.extract(recording)

    def fit(self, examples: Sequence[Example]) -> Detector:
        record: dict[str, Any] = {"data": describe(examples), HEARD: [example.fingerprint for example in examples]}
        if isinstance(self.settings, Classic):
            return replace(classic.fit(examples, self.settings), training={"settings": asdict(self.settings), **record})
        assert self.start
        detector, check = adapt(self.start, examples)
        assert isinstance(detector.scorer, NetworkScorer)
        scorer, form_checks = learn_forms(detector.scorer, examples)
        record["forms"] = {label: own._asdict() for label, own in form_checks.items()}
        earlier = dict(self.start.training)
        record[HEARD] = list(dict.fromkeys([*earlier.pop(HEARD, []), *record[HEARD]]))
        record |= {"adapted_from": {**self.start.origin, **earlier}, "check": check._asdict()}
        return replace(detector, scorer=scorer, training=record)


def learner_for(settings: Settings) -> Learner:
    if isinstance(settings, Classic):
        return Learner(settings)
    start = Detector.load(settings.start)
    if not isinstance(start.scorer, NetworkScorer):
        raise InputError(
            f"{settings.start}: has no network to adapt; a classic model is trained anew, with --model classic"
        )
    return Learner(settings, start)


def describe(examples: Sequence[Example]) -> dict[str, Any]:
    """Amounts only. Models get shared, and file names can give away who took part."""
    references = [example.reference for example in examples]
    tokens = Counter(span.label for labels in references for speaker in labels.tiers for span in labels.tokens(speaker))
    minutes = round(sum(example.frames for example in examples) / FRAME_RATE / 60, 2)
    return {"recordings": len(examples), "minutes": minutes, "tokens": dict(sorted(tokens.items()))}

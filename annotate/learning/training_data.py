"""Labelled recordings made ready to learn from: features computed once, and a label for every frame."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotate.corpus.finding import Corpus, Source, labelled_recordings
from annotate.corpus.label_sets import tell_unknown
from annotate.detection.detector import Detector
from annotate.labels.scheme import Scheme
from annotate.labels.spans import FRAME_RATE, SILENCE, SPEAKERS, SPEECH, UNSURE, Annotation, Span, frame_mask
from annotate.labels.tiers import paint
from annotate.metrics.scoring import Scores, compare
from annotate.speakers.recording import Recording
from annotate.support.errors import InputError
from chmm.runtime import parallel_map
from chmm.topology import UNKNOWN, runs

MAX_LABELS = 14  # the joint matrix grows with the fourth power of this
_LABELS_PAST_AUDIO = 1.0  # seconds

Extract = Callable[[Recording], list[Any]]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    features: list[Any]  # one for each channel, of whatever kind the scorer takes
    reference: Annotation  # to score against
    targets: list[list[Span]]  # to learn from, for each channel: the reference, with speech marked if it was not
    frames: int

    @property
    def marks_speech(self) -> bool:
        """Whether the reference is the whole truth, or the speech in the targets was found from the audio."""
        return not any(span.label == SPEECH for spans in self.targets for span in spans) or self.reference.marks_speech

    @property
    def partly_checked(self) -> bool:
        return bool(self.reference.provenance and self.reference.provenance.checked)

    def between(self, start: float, end: float, features: list[Any]) -> "Example":
        """A stretch as an example of its own, given its features."""

        def cut(spans: Sequence[Span]) -> list[Span]:
            inside = (span for span in spans if span.end > start and span.start < end)
            return [Span(max(span.start, start) - start, min(span.end, end) - start, span.label) for span in inside]

        tiers = {speaker: cut(spans) for speaker, spans in self.reference.tiers.items()}
        reference = replace(self.reference, tiers=tiers, duration=end - start)
        return Example(self.name, features, reference, list(map(cut, self.targets)), round((end - start) * FRAME_RATE))

    def annotate(self, detector: Detector) -> Annotation:
        return detector.label(detector.scorer.score_features(self.features), self.frames / FRAME_RATE)

    def score(self, detector: Detector) -> Scores:
        return compare(self.reference, self.annotate(detector))

    def tracks(self, labels: Sequence[str]) -> list[np.ndarray]:
        """For each channel, every frame's position in `labels`, or UNKNOWN."""
        numbers = {label: number for number, label in enumerate(labels)}
        tracks = [np.full(self.frames, numbers[SILENCE], np.int8) for _ in self.targets]
        for track, spans in zip(tracks, self.targets, strict=True):
            for span in spans:
                track[span.frames] = numbers.get(span.label, UNKNOWN)
        return tracks


def mask_spans(mask: np.ndarray, label: str) -> list[Span]:
    starts, stops, values = runs(mask)
    return [Span(a / FRAME_RATE, b / FRAME_RATE, label) for a, b in zip(starts[values], stops[values], strict=True)]


def trusted(annotation: Annotation, *, all_checked: bool = False) -> Annotation | None:
    """A model's labels count only where a person has checked them, and the rest becomes ?. None if that is all."""
    if all_checked or annotation.provenance is None:
        return replace(annotation, provenance=None)
    checked, tiers = annotation.provenance.checked, dict(annotation.tiers)
    if not any(checked.get(speaker, True) for speaker in tiers):
        return None
    for speaker in tiers.keys() & checked:
        unchecked, tier = [Span(0, annotation.duration, UNSURE)], list(tiers[speaker])
        for start, end in checked[speaker]:
            paint(unchecked, Span(start, end, SILENCE))
        for span in unchecked:
            paint(tier, span)
        tiers[speaker] = tier
    return replace(annotation, tiers=tiers)


def _targets(reference: Annotation, recording: Recording) -> list[list[Span]]:
    """Where only tokens are marked, the audio says which of the rest is speech."""
    frames = recording.frames
    unlabelled = [Span(0, frames / FRAME_RATE, UNSURE)]
    tiers = [list(reference.tiers.get(speaker, unlabelled)) for speaker in SPEAKERS[: len(recording.tracks)]]
    if not reference.marks_speech:
        for spans, audible in zip(tiers, recording.speaking, strict=True):
            marked = frame_mask((span for span in spans if span.label != UNSURE), frames)
            # If most of the sound has a label, this is a full annotation in a scheme of its own.
            if np.count_nonzero(audible & marked) < np.count_nonzero(audible) / 2:
                spans += mask_spans(audible & ~frame_mask(spans, frames), SPEECH)
    # Nobody has listened to audio beyond the end of the label file.
    beyond = (
        [Span(reference.duration, frames / FRAME_RATE, UNSURE)] if reference.duration * FRAME_RATE < frames - 2 else []
    )
    return [spans + beyond for spans in tiers]


def misfits(reference: Annotation, recording: Recording) -> Iterator[str]:
    if len(recording.tracks) == 1 and reference.tiers.get("B"):
        yield "has labels for speaker B, but its audio has only one channel; join them with --tier A=A --tier B=A"
    last = max((spans[-1].end for spans in reference.tiers.values() if spans), default=0)
    if last > recording.duration + _LABELS_PAST_AUDIO:
        yield f"has labels up to {last:g} s, but its audio ends at {recording.duration:g} s"


def prepare(name: str, recording: Recording, reference: Annotation, extract: Extract) -> Example:
    for cause in misfits(reference, recording):
        raise InputError(f"{name}: {cause}")
    heard = {s: spans for s, spans in reference.tiers.items() if s in SPEAKERS[: len(recording.tracks)]}
    duration = recording.duration if reference.open_ended else reference.duration
    reference = Annotation(heard, duration, reference.provenance)
    return Example(name, extract(recording), reference, _targets(reference, recording), recording.frames)


def read_references(corpus: Corpus, scheme: Scheme | None, *, all_checked: bool) -> list[tuple[Source, Annotation]]:
    """Each recording that has labels to trust, and those labels."""
    usable = []
    for source, labels in labelled_recordings(corpus, scheme):
        if reference := trusted(Annotation.load(labels, scheme), all_checked=all_checked):
            usable.append((source, reference))
        else:
            logger.warning("%s: left out, as a model made it; pass --all-checked if it was corrected", labels)
    if not usable:
        raise InputError(
            "all these labels are a model's unchecked proposals; pass --all-checked if they were corrected"
        )
    tell_unknown((reference for _, reference in usable), scheme or Scheme())
    logger.info("Reading %d recordings", len(usable))
    return usable


def load_example(source: Source, reference: Annotation, extract: Extract) -> Example:
    return prepare(source.name, source.load(), reference, extract)


def load_examples(
    corpus: Corpus, extract: Extract, scheme: Scheme | None = None, *, all_checked: bool = False
) -> list[Example]:
    references = read_references(corpus, scheme, all_checked=all_checked)
    return parallel_map(lambda pair: load_example(*pair, extract), references)


def label_set(examples: Sequence[Example]) -> list[str]:
    """Silence, speech, then the other labels that cover at least one frame."""
    used = {
        span.label
        for example in examples
        for spans in example.targets
        for span in spans
        if range(example.frames)[span.frames]
    }
    labels = [SILENCE, SPEECH, *sorted(used - {SILENCE, SPEECH, UNSURE})]
    if not used - {UNSURE}:
        raise InputError("the label files mark nothing to learn from")
    if len(labels) > MAX_LABELS:
        some = ", ".join(map(repr, labels[2:7]))
        raise InputError(
            f"the corpus has {len(labels)} labels ({some}, ...), and the limit is {MAX_LABELS}; use --label or --words"
        )
    return labels

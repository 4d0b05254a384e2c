"""Labelled recordings made ready to learn from: features computed once, and a label for every frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from annotate.audio.source import Source
from annotate.corpus.pairing import Corpus
from annotate.detection.detector import Detector
from annotate.labels.names import LETTERS
from annotate.labels.scheme import Scheme
from annotate.labels.spans import FRAME_RATE, SILENCE, SPEECH, UNSURE, Span, frame_mask
from annotate.learning.alignment import Evidence
from annotate.learning.fingerprints import fingerprint
from annotate.learning.misalignment import require_aligned
from annotate.learning.references import on_one_tier, read_references, tiers_by_channel, weigh_labels
from annotate.learning.repeats import Identity, without_copies
from annotate.metrics.counts import Scores
from annotate.metrics.scoring import compare, renamed_like
from annotate.speakers.matching import is_mix_of_several
from annotate.speakers.recording import Recording
from annotate.speakers.voices.talk import Talk
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError, naming
from annotate.support.progress import map_with_progress
from chmm.topology import UNKNOWN, runs

MAX_LABELS = 14  # the joint matrix grows with the fourth power of this
_ROUNDING_FRAMES = 2  # by which a label file may end before its audio

Extract = Callable[[Recording], list[Any]]


class Voices(NamedTuple):
    """What it takes to score a mix person by person. Learning needs none of it."""

    talk: Talk  # as it was found from the audio
    reference: Annotation  # with a tier for each person


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    features: list[Any]  # one for each channel, of whatever kind the scorer takes
    reference: Annotation  # to score against; what nobody has checked is ?
    targets: list[list[Span]]  # to learn from, for each channel: the reference, with speech marked if it was not
    frames: int
    speakers: Sequence[str | None] = LETTERS  # the name of each channel's tier, if it has one
    fingerprint: str = ""
    evidence: Evidence | None = None  # of how well the labels fit the audio
    voices: Voices | None = None

    @property
    def identity(self) -> Identity:
        return Identity(self.name, self.fingerprint, self.frames)

    @property
    def marks_speech(self) -> bool:
        """Whether the reference is the whole truth, or the speech in the targets was found from the audio."""
        has_speech = any(span.label == SPEECH for spans in self.targets for span in spans)
        return self.reference.marks_speech or not has_speech

    @property
    def partly_checked(self) -> bool:
        """Whether its labels began as a model's proposals."""
        return self.reference.by_model

    def between(self, start: float, end: float, features: list[Any]) -> Example:
        """The stretch from `start` to `end` seconds as an example of its own, given its features."""

        def cut(spans: Sequence[Span]) -> list[Span]:
            inside = (span for span in spans if span.end > start and span.start < end)
            return [Span(max(span.start, start) - start, min(span.end, end) - start, span.label) for span in inside]

        tiers = {speaker: cut(spans) for speaker, spans in self.reference.tiers.items()}
        reference = replace(self.reference, tiers=tiers, duration=end - start, written_forms={})
        targets, frames = list(map(cut, self.targets)), round((end - start) * FRAME_RATE)
        return replace(self, features=features, reference=reference, targets=targets, frames=frames)

    def annotate(self, detector: Detector) -> Annotation:
        """The detector's labels for the channels that have a tier, under those tiers' names."""
        names = [name or f"\0{channel}" for channel, name in enumerate(self.speakers)]  # no tier has such a name
        found = detector.label(detector.scorer.score_features(self.features), self.frames / FRAME_RATE, names)
        return replace(found, tiers={name: spans for name, spans in found.tiers.items() if name in self.speakers})

    def by_person(self, detector: Detector) -> tuple[Annotation, Annotation]:
        """The reference and the detector's labels, with a tier for each person even if they share a track."""
        if not self.voices:
            return self.reference, self.annotate(detector)
        scored = detector.scorer.score_features(self.features)
        found = detector.label(scored, self.frames / FRAME_RATE, talk=self.voices.talk)
        return self.voices.reference, renamed_like(self.voices.reference, found)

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
    """A span with this label for each run of true frames."""
    starts, stops, values = runs(mask)
    return [Span(a / FRAME_RATE, b / FRAME_RATE, label) for a, b in zip(starts[values], stops[values], strict=True)]


def _targets(reference: Annotation, names: Sequence[str | None], recording: Recording) -> list[list[Span]]:
    """Where only tokens are marked, the audio says which of the rest is speech."""
    frames, end = recording.frames, recording.frames / FRAME_RATE
    tiers = [list(reference.tiers[name]) if name else [Span(0, end, UNSURE)] for name in names]
    for spans, speaker in zip(tiers, recording.speakers, strict=True):
        if not reference.marks_speech:
            marked = frame_mask((span for span in spans if span.label != UNSURE), frames)
            # If most of the sound has a label, this is a full annotation in a scheme of its own.
            if np.count_nonzero(speaker.speaking & marked) < np.count_nonzero(speaker.speaking) / 2:
                spans += mask_spans(speaker.speaking & ~frame_mask(spans, frames), SPEECH)
        # Nobody has listened to audio beyond the end of the label file.
        if reference.duration * FRAME_RATE < frames - _ROUNDING_FRAMES:
            spans.append(Span(reference.duration, end, UNSURE))
    return tiers


def fingerprint_of(recording: Recording) -> str:
    return fingerprint([speaker.activity.power for speaker in recording.speakers])


def prepare(name: str, recording: Recording, labels: Annotation, extract: Extract) -> Example:
    """A model's `labels` count only where a person has checked them."""
    duration = recording.duration if labels.open_ended else labels.duration
    reference = replace(labels, duration=duration, open_ended=False).trusted()
    if is_mix_of_several(labels, recording):
        labels, reference, recording = on_one_tier(labels), on_one_tier(reference), recording.only_mix()
    with naming(name):
        speakers = tiers_by_channel(labels, recording)
    reference = replace(reference, tiers={who: spans for who, spans in reference.tiers.items() if who in speakers})
    targets = _targets(reference, speakers, recording)
    evidence = weigh_labels(labels, speakers, recording)
    return Example(
        name, extract(recording), reference, targets, recording.frames, speakers, fingerprint_of(recording), evidence
    )


def load_example(source: Source, labels: Annotation, extract: Extract) -> Example:
    return prepare(source.name, Recording.read(source), labels, extract)


def load_examples(
    corpus: Corpus, extract: Extract, scheme: Scheme | None = None, *, all_checked: bool = False
) -> list[Example]:
    references = read_references(corpus, scheme, all_checked=all_checked)
    examples = map_with_progress(lambda pair: load_example(*pair, extract), references, "Reading the recordings")
    used = without_copies([example.identity for example in examples])
    require_aligned({references[position][0].files[0]: examples[position].evidence for position in used})
    return [examples[position] for position in used]


def label_set(examples: Sequence[Example]) -> list[str]:
    """Silence, speech, then the other labels that cover at least one frame."""
    used = {
        span.label
        for example in examples
        for spans in example.targets
        for span in spans
        if span.frames.start < min(span.frames.stop, example.frames)
    }
    tokens = sorted(used - {SILENCE, SPEECH, UNSURE})
    labels = [SILENCE, SPEECH, *tokens]
    if not used - {UNSURE}:
        raise InputError("the label files mark nothing to learn from")
    if len(labels) > MAX_LABELS:
        some = ", ".join(map(repr, tokens[:5]))
        raise InputError(
            f"the corpus has {len(labels)} labels ({some}, ...), and the limit is {MAX_LABELS}; use --label or --words"
        )
    return labels

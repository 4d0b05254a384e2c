"""What training would use of a corpus, and all that is wrong with it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from annotate.corpus.finding import Corpus, Entry, folders_of, survey
from annotate.labels.scheme import Scheme
from annotate.labels.spans import SILENCE, SPEAKERS, SPEECH, UNSURE, Annotation
from annotate.learning.training_data import MAX_LABELS, misfits, trusted
from annotate.storage.label_file import LabelFile
from annotate.support.errors import InputError, describe
from chmm.runtime import parallel_map


class Inventory(NamedTuple):
    recordings: list[dict[str, Any]]
    labels: list[dict[str, Any]]
    notes: list[str]
    problems: list[str]


class _Finding(NamedTuple):
    entry: Entry
    annotation: Annotation | None  # what would be learned from
    seconds: float
    notes: list[str]
    problems: list[str]


def _notes(file: LabelFile, channels: int) -> Iterator[str]:
    if file.unused_tiers:
        yield f"{file.path}: tiers not used: {', '.join(map(repr, file.unused_tiers))}; --tier NAME=A maps one"
    for speaker in (speaker for speaker in SPEAKERS[:channels] if speaker not in file.annotation.tiers):
        yield f"{file.path}: has no tier for speaker {speaker}, whose channel is not learned from"


def _examine(entry: Entry, scheme: Scheme, all_checked: bool) -> _Finding:
    problems, file, recording = [], None, None
    try:
        annotation = (read := LabelFile(entry.labels, scheme)).annotation
        file = read
    except (InputError, OSError) as error:
        problems.append(describe(error))
    try:
        recording = entry.source.load()
    except (InputError, OSError) as error:
        problems.append(describe(error))
    if file and recording:
        problems += [f"{entry.labels}: {cause}" for cause in misfits(annotation, recording)]
    unknown = file and scheme.unknown_notice([span.label for spans in annotation.tiers.values() for span in spans])
    if not file or not recording or problems:
        return _Finding(entry, None, 0, [], problems + [f"{entry.labels}: {unknown}"] * bool(unknown))
    notes, usable = list(_notes(file, len(recording.tracks))), trusted(annotation, all_checked=all_checked)
    if usable is None:
        notes.append(f"{entry.labels}: not used, as a model made it; pass --all-checked if it was corrected")
    return _Finding(entry, usable, recording.duration, notes, [f"{entry.labels}: {unknown}"] * bool(unknown))


def validate(corpus: Corpus, scheme: Scheme | None = None, *, all_checked: bool = False) -> Inventory:
    """Reads every label file, and decodes all the audio that has one."""
    scheme = scheme or Scheme()
    surveys = [survey(folder, scheme) for folder in folders_of(corpus)]
    findings = parallel_map(lambda e: _examine(e, scheme, all_checked), (e for s in surveys for e in s.entries))
    recordings, counts, seconds = [], Counter[str](), dict[str, float]()
    for entry, annotation, duration, *_ in findings:
        if annotation:
            tokens = sum(len(annotation.tokens(speaker)) for speaker in annotation.tiers)
            files = {"audio": str(entry.source.audio), "labels": entry.labels.name}
            recordings.append(files | {"speakers": len(annotation.tiers), "minutes": duration / 60, "tokens": tokens})
            for span in (span for spans in annotation.tiers.values() for span in spans):
                counts[span.label] += 1
                seconds[span.label] = seconds.get(span.label, 0) + span.duration
    problems = [p for found in surveys for p in found.problems] + [p for found in findings for p in found.problems]
    if len(classes := {SILENCE, SPEECH, *counts} - {UNSURE}) > MAX_LABELS:
        problems.append(f"the corpus has {len(classes)} labels, and the limit for training is {MAX_LABELS}")
    return Inventory(
        recordings,
        [{"label": label, "count": count, "minutes": seconds[label] / 60} for label, count in counts.most_common()],
        [note for found in surveys for note in found.unused] + [note for found in findings for note in found.notes],
        problems,
    )

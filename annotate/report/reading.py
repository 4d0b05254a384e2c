"""Gathers the files that a report is made of."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from annotate.corpus.finding import Source, key, labelled_recordings
from annotate.corpus.label_sets import load_counterparts, load_labels
from annotate.corpus.people import read_people, speakers_of
from annotate.labels.scheme import Scheme
from annotate.labels.spans import Annotation
from annotate.report.page import Report
from annotate.support.errors import InputError
from annotate.support.files import PathLike


def _sources(names: Mapping[str, Annotation], labels: Path, audio: Path, scheme: Scheme) -> dict[str, Source]:
    if labels.is_dir() != audio.is_dir():
        raise InputError(f"{audio}: give the audio file for a label file, or the folder of recordings for a folder")
    if not labels.is_dir():
        return {name: Source(name, audio, None, scheme.channels) for name in names}
    entries = labelled_recordings(audio, replace(scheme, label_folder=labels))
    return {key(entry.labels.relative_to(labels).with_suffix("").as_posix()): entry.source for entry in entries}


def build(
    labels: PathLike,
    *,
    speakers: PathLike | None = None,
    second_coder: PathLike | None = None,
    reference: PathLike | None = None,
    audio: PathLike | None = None,
    scheme: Scheme | None = None,
) -> Report:
    """For a label file or a folder of them. Files in the other folders pair with these by name, and may be fewer."""
    labels, scheme = Path(labels), scheme or Scheme()
    annotations = load_labels(labels, scheme)
    people = read_people(Path(speakers)) if speakers else {}
    if speakers and (unlisted := [name for name in annotations if not speakers_of(people, name)]):
        raise InputError(f"{speakers}: has no row for {len(unlisted)} of the recordings, such as {unlisted[0]}")
    second, references = (
        load_counterparts(annotations, labels, Path(path), scheme, partly=True) if path else None
        for path in (second_coder, reference)
    )
    report = Report.of(annotations, people, second_coder=second, references=references)
    if audio:
        from annotate.report.prosody import add_prosody
        from chmm.runtime import parallel_map

        sources, rows = _sources(annotations, labels, Path(audio), scheme), dict[str, list]()
        for row in report.tables["tokens"]:
            rows.setdefault(row["recording"], []).append(row)
        if missing := [name for name in rows if name not in sources]:
            raise InputError(f"{audio}: has no recording named {missing[0]}")
        parallel_map(lambda name: add_prosody(sources[name], rows[name]), rows)
    return report

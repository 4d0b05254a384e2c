"""Gathers the files that a report is made of."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from annotate.audio.source import AudioLike, Source
from annotate.corpus.finding import key
from annotate.corpus.label_sets import each_annotation, with_counterparts
from annotate.corpus.pairing import labelled_recordings
from annotate.corpus.people import read_people, speakers_of
from annotate.labels.scheme import Scheme
from annotate.metrics.evaluation import checked_references
from annotate.report.page import Report
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError
from annotate.support.files import PathLike
from annotate.support.progress import map_with_progress


def build(
    labels: PathLike,
    *,
    speakers: PathLike | None = None,
    second_coder: PathLike | None = None,
    reference: PathLike | None = None,
    audio: AudioLike | None = None,
    rate: float | None = None,
    scheme: Scheme | None = None,
    all_checked: bool = False,
) -> Report:
    """Work out the rates, durations and timing of the tokens in some label files.

    Parameters
    ----------
    labels : str or path
        A label file, or a folder of them.
    speakers : str or path, optional
        A table of who speaks in each recording. The figures are then pooled for each person.
    second_coder : str or path, optional
        Another coder's labels, which adds the agreement. In a folder they pair by name, and may be fewer.
    reference : str or path, optional
        The true labels, likewise. This adds scores, confusions and a curve of precision against recall.
    audio : str, path or array of shape (samples, channels), optional
        The recording or their folder, which adds each token's F0 in hertz and its intensity in dB.
    rate : int, optional
        The sample rate in hertz, if `audio` is an array.
    scheme : Scheme, optional
        How the files are laid out, if not in chmm's own way.
    all_checked : bool, optional
        Whether to take all of the reference for true, even where it is a model's and nobody checked it.

    Returns
    -------
    Report

    Examples
    --------
    >>> import annotate
    >>> report = annotate.report.build("corpus/talk0.TextGrid", audio="corpus/talk0.wav")
    >>> 60 < report.tables["tokens"][0]["f0_mean"] < 500
    True
    """
    path, layout = Path(labels), scheme or Scheme()
    annotations = dict(each_annotation(path, layout))
    people = read_people(Path(speakers), layout.encoding) if speakers else {}
    if speakers and (unlisted := [name for name in annotations if not speakers_of(people, name)]):
        raise InputError(f"{speakers}: has no row for {len(unlisted)} of the recordings, such as {unlisted[0]}")

    def counterparts(other: PathLike) -> dict[str, Annotation]:
        found = with_counterparts(annotations.items(), path, Path(other), layout, partly=True)
        return {name: counterpart for name, _, counterpart in found}

    second = counterparts(second_coder) if second_coder else None
    references = None
    if reference:
        references = dict(checked_references(counterparts(reference).items(), reference, all_checked=all_checked))
    report = Report.of(annotations, people, second_coder=second, references=references)
    if audio is not None:
        _add_prosody(report, _sources(list(annotations), path, audio, rate, layout))
    return report


def _sources(names: list[str], labels: Path, audio: AudioLike, rate: float | None, scheme: Scheme) -> dict[str, Source]:
    is_folder = isinstance(audio, str | os.PathLike) and Path(audio).is_dir()
    if labels.is_dir() != is_folder:
        raise InputError(f"{labels}: give the audio for a label file, or the folder of recordings for a folder")
    if not isinstance(audio, str | os.PathLike) or not is_folder:
        return dict.fromkeys(names, Source.given(audio, rate=rate, channels=scheme.channels, names=scheme.names))
    entries = labelled_recordings(audio, replace(scheme, label_folder=labels))
    return {key(entry.labels.relative_to(labels).with_suffix("").as_posix()): entry.source for entry in entries}


def _add_prosody(report: Report, sources: dict[str, Source]) -> None:
    from annotate.report.prosody import add_prosody  # it loads numba

    rows = defaultdict(list)
    for row in report.tables["tokens"]:
        rows[row["recording"]].append(row)
    if missing := [name for name in rows if name not in sources]:
        raise InputError(f"the folder of audio has no recording named {missing[0]}")
    map_with_progress(
        lambda name: add_prosody(sources[name], report.annotations[name], rows[name]), rows, "Measuring the tokens"
    )

"""Gathers the files that a report is made of."""

from dataclasses import replace
from pathlib import Path

from annotate.audio.source import AudioLike, Partners
from annotate.corpus.label_sets import each_annotation, with_counterparts
from annotate.corpus.people import read_people, speakers_of
from annotate.labels.scheme import Scheme
from annotate.metrics.evaluation import checked_references
from annotate.report.measures import Prosody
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
    partner: Partners = None,
    checked_only: bool = False,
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
        The recording or their folder, which adds each token's F0 and intensity, and the length where a file has none.
    rate : int, optional
        The sample rate in hertz, if `audio` is an array.
    scheme : Scheme, optional
        How the files are laid out, if not in chmm's own way.
    all_checked : bool, optional
        Whether to take all of the reference for true, even where it is a model's and nobody checked it.
    partner : str, path or array, or a list of these, optional
        The other speakers' audio, if each has their own and `audio` is the first speaker's.
    checked_only : bool, optional
        Whether to leave out what a model proposed and nobody has checked.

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
    prosody = None
    if audio is not None:
        annotations, prosody = _with_audio(annotations, path, audio, layout, rate, partner)
    elif partner:
        raise InputError("--partner gives the other speakers' audio, so give the first one's with --audio")
    return Report.of(
        annotations, people, second_coder=second, references=references, prosody=prosody, checked_only=checked_only
    )


def _with_audio(
    annotations: dict[str, Annotation],
    path: Path,
    audio: AudioLike,
    scheme: Scheme,
    rate: float | None,
    partner: Partners,
) -> tuple[dict[str, Annotation], dict[str, Prosody]]:
    """The labels, which now end with their audio at the latest, and their tokens' F0 and intensity."""
    # These load numba.
    from annotate.report.prosody import measure_tokens
    from annotate.report.recordings import hear, sources_for

    sources = sources_for(annotations, path, audio, scheme, rate, partner)

    def measure(name: str) -> tuple[Annotation, Prosody]:
        labels = annotations[name]
        heard = hear(sources[name], labels)
        duration = heard.duration if labels.open_ended else min(labels.duration, heard.duration)
        return replace(labels, duration=duration, open_ended=False), measure_tokens(labels, heard)

    measured = dict(zip(annotations, map_with_progress(measure, annotations, "Measuring the tokens"), strict=True))
    return {name: own[0] for name, own in measured.items()}, {name: own[1] for name, own in measured.items()}

"""Annotates every recording in a folder. An output that exists is finished, so a stopped run simply goes on."""

import errno
import logging
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from annotate.audio.decoding import open_audio
from annotate.audio.source import Source
from annotate.corpus.finding import find_sources, find_transcripts
from annotate.detection.detector import Detector
from annotate.detection.resuming import Existing, find_existing
from annotate.detection.thresholds import require_threshold
from annotate.formats.kinds import writer
from annotate.labels.history import CONCLUSION
from annotate.labels.scheme import Scheme
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError, describe
from annotate.support.files import PathLike, require_not_input
from annotate.support.progress import map_with_progress, with_progress
from annotate.support.workers import KILLED, open_workers

_LONG_SECONDS = 1800  # longer recordings take all the cores in turn, so that memory does not grow with the cores
_SURELY_SHORT_BYTES = 1 << 20
_NO_MORE_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    """What a folder run did. It unpacks into `written`, `skipped` and `failures`."""

    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)  # the outputs that were there already
    failures: list[str] = field(default_factory=list)  # a message for each recording that could not be done
    different: dict[Path, str] = field(default_factory=dict)  # how some of the skipped differ from this run's
    stale: list[Path] = field(default_factory=list)  # those of the different that are another run's outputs

    def __iter__(self) -> Iterator[list[Path] | list[str]]:
        return iter((self.written, self.skipped, self.failures))


def annotate_folder(
    corpus: PathLike,
    out: PathLike,
    detector: Detector | None = None,
    *,
    scheme: Scheme | None = None,
    threshold: float | None = None,
    add: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    transcripts: PathLike | None = None,
) -> Summary:
    """Label every recording in a folder and below it. A bad file stops nothing.

    Parameters
    ----------
    corpus : str or path
        The folder of recordings.
    out : str or path
        The folder in which to write `<relative path>.TextGrid` for each.
    detector : Detector, optional
        By default it is the shipped model.
    scheme : Scheme, optional
        The speakers' channels, files and names, and the suffix of the label files.
    threshold : float, optional
        The least confidence of a token, from 0.001 to 1.
    add : bool, optional
        Whether to add the tiers to label files that exist.
    overwrite : bool, optional
        Whether to do recordings again that have an output. Any person's work in one is kept in a backup.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    transcripts : str or path, optional
        A folder with a transcript or a diarisation for each recording, under the same name.

    Returns
    -------
    Summary
        The lists `written`, `skipped` and `failures`, into which it unpacks. Its `different` says how some of the
        skipped files differ from what was asked for. Of those, `stale` lists the ones that came from another model,
        other options or other audio. The rest were made by a person, or cannot be read.

    Examples
    --------
    >>> import annotate
    >>> written, skipped, failures = annotate.annotate_folder("corpus/", "proposals/")
    >>> len(written), skipped, failures
    (4, [], [])
    """
    scheme, out = scheme or Scheme(), Path(out)
    suffix = f".{(scheme.suffix or 'TextGrid').lstrip('.')}"
    writer(out / f"*{suffix}")
    require_threshold(threshold)
    if out.is_file():
        raise InputError(f"{out}: is a file; the labels of a folder go in a folder")
    sources, problems, others = find_sources(Path(corpus).absolute(), scheme)
    for path in others:
        logger.info("%s: passed over, as it holds no sound that can be read", path)
    if not sources and not problems:
        raise InputError(f"{corpus}: holds no audio files")
    if transcripts:
        sources, without = find_transcripts(Path(transcripts), sources)
        problems += without
    model, summary = detector or Detector.load(), Summary(failures=problems)

    def target(source: Source) -> Path:
        return out / (source.name + suffix)

    def look(source: Source) -> Existing | None:
        return None if overwrite else find_existing(target(source), model, source, threshold, add=add)

    for source in sources:
        require_not_input(target(source), [] if add else [source.transcript])
    found = map_with_progress(look, sources, "Looking for earlier outputs")
    for path, difference, is_stale in filter(None, found):
        summary.skipped.append(path)
        if is_stale:
            summary.stale.append(path)
        if difference:
            summary.different[path] = difference
            logger.warning("%s: %s; it is left as it is, and --overwrite would make it again", path, difference)
    waiting = [source for source, existing in zip(sources, found, strict=True) if not existing]

    with closing(_results(model, waiting, threshold, scheme, scheduler)) as results:
        for number, (source, result) in enumerate(with_progress(results, "Annotating", len(waiting)), 1):
            failure = result if isinstance(result, str) else _save(result, target(source), add=add, overwrite=overwrite)
            if failure:
                summary.failures.append(failure)
            else:
                summary.written.append(target(source))
            outcome = "failed" if isinstance(result, str) or failure else _outcome(result)
            logger.info("[%d/%d] %s: %s", number, len(waiting), source.name, outcome)
    return summary


def _outcome(annotation: Annotation) -> str:
    return f"{token_counts(annotation)} ({annotation.provenance.run[CONCLUSION]})"


def token_counts(annotation: Annotation) -> str:
    """As in "3 feedback, 5 filler"."""
    found = Counter(span.label for speaker in annotation.tiers for span in annotation.tokens(speaker))
    return ", ".join(f"{count} {label}" for label, count in sorted(found.items())) or "no tokens"


def _save(annotation: Annotation, path: Path, *, add: bool, overwrite: bool) -> str | None:
    """Returns why it could not be saved, if it could not. What would stop every other file too is raised."""
    try:
        (annotation.add_to if add else annotation.save)(path, overwrite=overwrite)
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and error.errno in _NO_MORE_WRITING:
            raise
        return describe(error)
    return None


def _attempt(detector: Detector, source: Source, threshold: float | None, scheme: Scheme) -> Annotation | str:
    """The labels, or why there are none."""
    try:
        return detector.annotate_source(source, threshold, scheme)
    except (InputError, OSError) as error:
        return describe(error)
    except MemoryError:
        return f"{source.audio}: there is not enough memory for it"


def _is_long(source: Source) -> bool:
    try:
        if source.files[0].stat().st_size < _SURELY_SHORT_BYTES:
            return False
        with open_audio(source.audio) as stream:
            return not 0 < stream.seconds < _LONG_SECONDS
    except InputError, OSError:
        return False  # it is reported in its turn


def _results(
    detector: Detector, sources: Sequence[Source], threshold: float | None, scheme: Scheme, scheduler: str | None
) -> Generator[tuple[Source, Annotation | str]]:
    """The short recordings side by side, and then the long ones."""
    short: list[Source] = []
    long: list[Source] = []
    for source in sources:
        (long if scheduler is None and _is_long(source) else short).append(source)
    with open_workers(scheduler) as workers:
        shared = workers.share(detector)
        results = workers.run_each(_attempt, [(shared, source, threshold, scheme) for source in short])
        for source, result in zip(short, results, strict=True):
            yield source, f"{source.audio}: {KILLED}" if result is None else result
    for source in long:
        yield source, _attempt(detector, source, threshold, scheme)

"""Annotates every recording in a folder. An output that exists is finished, so a stopped run simply goes on."""

import errno
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from annotate.audio.decoding import open_audio
from annotate.corpus.finding import Source, find_sources
from annotate.detection.detector import Detector, require_threshold
from annotate.formats.kinds import writer
from annotate.labels.scheme import Scheme
from annotate.labels.spans import Annotation
from annotate.storage.label_file import LabelFile
from annotate.storage.saving import made_by_model
from annotate.support.errors import InputError, describe
from annotate.support.files import PathLike
from annotate.support.workers import open_workers

_LONG_SECONDS = 1800  # longer recordings take all the cores in turn, so that memory does not grow with the cores
_SURELY_SHORT_BYTES = 1 << 20
_NO_MORE_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)

logger = logging.getLogger(__name__)


class Summary(NamedTuple):
    written: list[Path]
    skipped: list[Path]  # were there already
    failures: list[str]


def token_counts(annotation: Annotation) -> str:
    found = Counter(span.label for speaker in annotation.tiers for span in annotation.tokens(speaker))
    return ", ".join(f"{count} {label}" for label, count in sorted(found.items())) or "no tokens"


def _attempt(detector: Detector, source: Source, threshold: float | None) -> Annotation | str:
    try:
        return detector.annotate(source.audio, partner=source.partner, channels=source.channels, threshold=threshold)
    except (InputError, OSError) as error:
        return describe(error)
    except MemoryError:
        return f"{source.audio}: there is not enough memory for it"


def _is_long(source: Source) -> bool:
    try:
        if source.audio.stat().st_size < _SURELY_SHORT_BYTES:
            return False
        with open_audio(source.audio) as stream:
            return not 0 < stream.seconds < _LONG_SECONDS
    except (InputError, OSError):
        return False  # it is reported in its turn


def _results(
    detector: Detector, sources: Sequence[Source], threshold: float | None, scheduler: str | None
) -> Iterator[tuple[Source, Annotation | str]]:
    is_long = [scheduler is None and _is_long(source) for source in sources]
    short, long = ([s for s, flag in zip(sources, is_long, strict=True) if flag == kind] for kind in (False, True))
    with open_workers(scheduler) as workers:
        shared = workers.share(detector)
        side_by_side = workers.run(_attempt, [(shared, source, threshold) for source in short])
        yield from zip(short + long, chain(side_by_side, (_attempt(detector, s, threshold) for s in long)), strict=True)


def _is_done(path: Path, *, add: bool) -> bool:
    try:
        return path.is_file() and (not add or bool(made_by_model(LabelFile(path))))
    except (InputError, OSError):
        return False  # saving will report it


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
) -> Summary:
    """Write `out/<relative path>.TextGrid`, or the scheme's suffix, for each recording. A bad file stops nothing."""
    scheme, out = scheme or Scheme(), Path(out)
    suffix = f".{(scheme.suffix or 'TextGrid').lstrip('.')}"
    writer(out / f"*{suffix}")
    require_threshold(threshold)
    if out.is_file():
        raise InputError(f"{out}: is a file; the labels of a folder go in a folder")
    sources, failures = find_sources(Path(corpus).absolute(), scheme)
    if not sources and not failures:
        raise InputError(f"{corpus}: holds no audio files")
    targets = {source.name: out / (source.name + suffix) for source in sources}
    skipped = {name: path for name, path in targets.items() if not overwrite and _is_done(path, add=add)}
    waiting, written = [source for source in sources if source.name not in skipped], []
    with closing(_results(detector or Detector.load(), waiting, threshold, scheduler)) as results:  # type: ignore[type-var]
        for number, (source, result) in enumerate(results, 1):
            try:
                if isinstance(result, str):
                    raise InputError(result)
                (result.add_to if add else result.save)(targets[source.name], overwrite=overwrite)
                written.append(targets[source.name])
                logger.info("[%d/%d] %s: %s", number, len(waiting), source.name, token_counts(result))
            except (InputError, OSError) as error:
                if getattr(error, "errno", None) in _NO_MORE_WRITING:
                    raise
                failures.append(describe(error))
                logger.info("[%d/%d] %s: failed", number, len(waiting), source.name)
    return Summary(written, list(skipped.values()), failures)

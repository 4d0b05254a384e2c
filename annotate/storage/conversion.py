"""From one label format to another."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotate.corpus.finding import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from annotate.corpus.label_sets import tell_unknown
from annotate.formats.document import tidy
from annotate.formats.kinds import require_label_path
from annotate.labels.scheme import Scheme
from annotate.labels.spans import Annotation, Span
from annotate.storage.label_file import LabelFile, naming
from annotate.support.errors import InputError
from annotate.support.files import PathLike

logger = logging.getLogger(__name__)


def audio_beside(labels: Path) -> list[Path]:
    """The recording of the same name, if there is one. Sound goes before video."""
    alike = [p for p in labels.parent.iterdir() if p.stem == labels.stem and p.suffix.lower() in AUDIO_SUFFIXES]
    return sorted(alike, key=lambda path: (path.suffix.lower() in VIDEO_SUFFIXES, path.suffix.lower() != ".wav", path))[
        :1
    ]


def _every_tier(file: LabelFile) -> Annotation:
    """Under their own names. One that repeats gets a number."""
    tiers: dict[str, list[Span]] = {}
    with naming(file.path):
        for tier in file.document.tiers:
            name = tier.name.strip() or "tier"
            while name in tiers:
                name += f" {len(tiers) + 1}"
            tiers[name] = tidy(tier)
    end = max([file.document.end or 0.0, *(spans[-1].end for spans in tiers.values() if spans)])
    provenance = file.sidecar.provenance if file.sidecar else None
    return Annotation(tiers, end, provenance, file.document.media, open_ended=not file.document.end)


def convert(
    source: PathLike,
    target: PathLike,
    scheme: Scheme | None = None,
    *,
    all_tiers: bool = False,
    media: Sequence[PathLike] = (),
    overwrite: bool = False,
) -> None:
    """Write the speakers' tiers, or `all_tiers` with intervals as they are, in the format that `target` names."""
    source, target = Path(source), Path(target)
    require_label_path(target, overwrite=overwrite)
    file = LabelFile(source, scheme)
    if target.exists() and target.samefile(source):
        raise InputError(f"{target}: is the file to convert; give another name")
    if all_tiers and (file.scheme != Scheme() or (file.sidecar and set(file.sidecar.tiers.values()) - {"A", "B"})):
        raise InputError("--all-tiers copies tiers as they are, so it takes no mapping, nor tiers that --add renamed")
    annotation = _every_tier(file) if all_tiers else file.annotation
    if not all_tiers:
        tell_unknown([annotation], file.scheme)
        if file.unused_tiers and not file.document.by_speaker:
            logger.warning("left out: %s; --all-tiers keeps them", ", ".join(map(repr, file.unused_tiers)))
    if target.suffix.lower() == ".eaf":
        annotation = replace(annotation, media=[*map(Path, media)] or annotation.media or audio_beside(source))
        if not annotation.media:
            logger.warning("%s is linked to no recording; --media names one", target)
    annotation.save(target, overwrite=overwrite)

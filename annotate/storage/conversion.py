"""From one label format to another."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotate.audio.suffixes import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from annotate.formats.document import tidy
from annotate.formats.kinds import require_label_path
from annotate.labels.details import without_details
from annotate.labels.history import classified
from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.labels.spans import DETAILS, Span
from annotate.storage import saving
from annotate.storage.editing import recorded_positions
from annotate.storage.label_file import LabelFile
from annotate.storage.notices import tell_unread
from annotate.storage.recorded_file import reading
from annotate.support.errors import InputError
from annotate.support.files import PathLike, require_not_input

logger = logging.getLogger(__name__)


def convert(
    source: PathLike,
    target: PathLike,
    scheme: Scheme | None = None,
    *,
    all_tiers: bool = False,
    media: Sequence[PathLike] = (),
    overwrite: bool = False,
) -> None:
    """Write a label file in another format. Forms, notes and what has been checked go with it.

    Parameters
    ----------
    source, target : str or path
        The file to read and the file to write. Their suffixes name the formats.
    scheme : Scheme, optional
        How to read tier names and labels that are not chmm's own.
    all_tiers : bool, optional
        Whether to copy every interval tier as it is, and not only the speakers'.
    media : sequence of str or path, optional
        The recordings that an ELAN or RTTM file is about. By default it is the one with the source's name.
    overwrite : bool, optional
        Whether to replace a target that exists.

    Examples
    --------
    >>> import annotate
    >>> annotate.convert("corpus/talk0.TextGrid", "talk0.csv")
    >>> annotate.Annotation.load("talk0.csv").speakers
    ['A', 'B']
    """
    source, target = Path(source), Path(target)
    require_not_input(target, [source])
    require_label_path(target, overwrite=overwrite)
    file = LabelFile(source, scheme)
    labelling = _every_tier(file) if all_tiers else _speakers_tiers(file)
    if file.document.point_tiers:
        logger.warning("left out, as they hold points: %s", ", ".join(map(repr, file.document.point_tiers)))
    linked = [Path(path).stem for path in (*media, *labelling.media)]
    name = linked[0] if media else file.document.recording or next(iter(linked), source.stem)
    labelling = replace(labelling, origins=file.document.origins, recording=name)
    if target.suffix.lower() == ".eaf":
        labelling = replace(labelling, media=[*map(Path, media)] or labelling.media or _audio_beside(source))
        if not labelling.media:
            logger.warning("%s is linked to no recording; --media names one", target)
    saving.save(labelling, target, overwrite=overwrite)


def _speakers_tiers(file: LabelFile) -> Labelling:
    """Tiers that were added beside the user's own go along, under their own names, once a person has worked on them."""
    labelling, tiers = file.labelling, file.document.tiers
    added = [] if file.scheme.tiers else [p for p in file.made_by_model if p not in file.chosen_positions]
    if all(file.tier_labels(position).untouched for position in added):
        added = []
    reviewed = {tiers[position].name.strip(): classified(file.tier_labels(position)) for position in added}
    if reviewed:
        histories = {**labelling.provenance.histories, **{name: own.history for name, own in reviewed.items()}}
        spans = {**labelling.tiers, **{name: own.spans for name, own in reviewed.items()}}
        labelling = replace(labelling, tiers=spans, provenance=replace(file.provenance, histories=histories))

    if notice := file.scheme.unknown_notice(span.label for spans in labelling.tiers.values() for span in spans):
        logger.warning("%s", notice)
    taken = {tiers[p].name for position in added for p in (position, *file.absorbed_layers(position)) if p is not None}
    if unused := [name for name in file.unused_tiers if name not in taken]:
        logger.warning("left out: %s; --all-tiers keeps them", ", ".join(map(repr, unused)))
    return labelling


def _every_tier(file: LabelFile) -> Labelling:
    """Under their own names, of which one that repeats gets a number. Tiers with a history keep it."""
    if file.scheme != Scheme(encoding=file.scheme.encoding):
        raise InputError("--all-tiers copies tiers as they are, so it takes no mapping")
    tell_unread(file.path, file.document, file.document.tiers)
    recorded = recorded_positions(file)
    # Saving writes these anew from the spans' statuses and details.
    derived = {place for position in recorded for place in file.absorbed_layers(position)} | {file.about_position}
    speakers: dict[str, Sequence[Span]] = {}
    others: dict[str, Sequence[Span]] = {}
    histories = {}
    for position, tier in enumerate(file.document.tiers):
        name = tier.name.strip() or "tier"
        while name in speakers or name in others:
            name += f" {position + 1}"
        if position in recorded:
            copied = [d for d in DETAILS if file.layer_position(position, d) not in (None, *derived)]
            labels = without_details(file.tier_labels(position), copied)
            speakers[name], histories[name] = labels.spans, labels.history
        elif position not in derived:
            with reading(file.path):
                others[name] = tidy(tier)
    ends = (spans[-1].end for spans in (*speakers.values(), *others.values()) if spans)
    duration, provenance = max([file.stated_duration or 0.0, *ends]), replace(file.provenance, histories=histories)
    return Labelling(speakers, duration, provenance, file.document.media, not file.stated_duration, others)


def _audio_beside(labels: Path) -> list[Path]:
    """The recording of the same name, if there is one. Sound goes before video, and wav before other sound."""
    alike = [p for p in labels.parent.iterdir() if p.stem == labels.stem and p.suffix.lower() in AUDIO_SUFFIXES]
    alike.sort(key=lambda path: (path.suffix.lower() in VIDEO_SUFFIXES, path.suffix.lower() != ".wav", path))
    return alike[:1]

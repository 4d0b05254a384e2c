"""Writes a label file, or adds tiers to one, together with its sidecar."""

from collections.abc import Mapping
from pathlib import Path

from annotate.formats.document import Tier
from annotate.formats.kinds import require_label_path, writer
from annotate.labels.scheme import fold
from annotate.labels.spans import SPEAKERS, Annotation
from annotate.storage import sidecar
from annotate.storage.label_file import LabelFile, naming
from annotate.support.errors import InputError
from annotate.support.files import write_together


def store(path: Path, contents: bytes, annotation: Annotation, tier_names: Mapping[str, str]) -> None:
    notes = sidecar.path_for(path)
    if annotation.provenance:
        duration = 0 if annotation.open_ended else annotation.duration
        # The sidecar goes first: without it, a model's labels would pass for a person's.
        write_together(
            {notes: sidecar.render(sidecar.Sidecar(annotation.provenance, tier_names, duration)), path: contents}
        )
    else:
        write_together({path: contents})
        notes.unlink(missing_ok=True)


def write(annotation: Annotation, path: Path, *, overwrite: bool) -> None:
    require_label_path(path, overwrite=overwrite)
    with naming(path):
        contents = writer(path)(annotation, path)
    store(path, contents, annotation, {speaker: speaker for speaker in SPEAKERS if speaker in annotation.tiers})


def made_by_model(file: LabelFile) -> dict[str, int]:
    """For each speaker, the position of the tier that chmm put in the file."""
    names = [fold(tier.name) for tier in file.document.tiers]
    tiers = file.sidecar.tiers if file.sidecar and file.sidecar.provenance.model else {}
    return {speaker: names.index(fold(name)) for speaker, name in tiers.items() if fold(name) in names}


def require_addable(path: Path, *, overwrite: bool) -> LabelFile:
    file = LabelFile(path)
    if not file.document.rewrite:
        raise InputError(f"{path}: tiers can be added only to a TextGrid or an ELAN file")
    if file.sidecar and not overwrite and (made_by_model(file) or any(file.sidecar.provenance.marks.values())):
        raise InputError(f"{path}: already has chmm's tiers or review notes; pass --overwrite to replace those")
    return file


def add(annotation: Annotation, path: Path, *, overwrite: bool) -> None:
    """The tiers are named A and B. If the file has its own of those names, they are "chmm A" and "chmm B"."""
    if not path.exists():
        return write(annotation, path, overwrite=overwrite)
    file = require_addable(path, overwrite=overwrite)
    tiers, earlier = file.document.tiers, made_by_model(file)
    taken = {fold(tier.name) for place, tier in enumerate(tiers) if place not in earlier.values()}
    prefix = ""
    while any(fold(prefix + speaker) in taken for speaker in SPEAKERS):
        prefix += "chmm "
    names = {s: tiers[earlier[s]].name if s in earlier else prefix + s for s in (*annotation.tiers, *earlier)}
    changed = {place: annotation.tiers.get(speaker, []) for speaker, place in earlier.items()}
    added = [Tier(names[speaker], spans) for speaker, spans in annotation.tiers.items() if speaker not in earlier]
    assert file.document.rewrite
    with naming(path):
        contents = file.document.rewrite(changed, added)
    return store(path, contents, annotation, names)

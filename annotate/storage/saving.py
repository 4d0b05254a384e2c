"""Writes a label file together with its sidecar, and first keeps a backup of any person's work that is in the way."""

import hashlib
from pathlib import Path

from annotate.formats.kinds import require_label_path, writer
from annotate.labels.labelling import Labelling
from annotate.storage import sidecar
from annotate.storage.sidecar import Sidecar
from annotate.support.backups import keep_backup
from annotate.support.errors import InputError, naming
from annotate.support.writing import write_together


def save(labelling: Labelling, path: Path, *, overwrite: bool) -> None:
    require_label_path(path, overwrite=overwrite)
    with naming(path):
        contents = writer(path)(labelling, path)
    notes = sidecar_for(labelling)
    if notes and all(labelling.of(speaker).untouched for speaker in labelling.tiers):
        notes = notes._replace(untouched_sha256=_checksum(contents))
    keep_any_work(path, contents)
    store(path, contents, notes)


def sidecar_for(labelling: Labelling) -> Sidecar | None:
    """None for a person's plain labels."""
    speakers = {speaker: labelling.of(speaker) for speaker in labelling.tiers}
    notes = {speaker: sidecar.notes_on(own) for speaker, own in speakers.items()}
    if not any(own.history.by_model or own.history.lost or own.decided for own in speakers.values()):
        return None
    return Sidecar(labelling.provenance, notes, 0 if labelling.open_ended else labelling.duration)


def store(path: Path, contents: bytes, notes: Sidecar | None) -> None:
    """Put a label file and its sidecar in place, whatever is there."""
    if notes:
        # The sidecar goes first: a folder run takes a label file that exists for finished.
        write_together({sidecar.path_for(path): sidecar.render(notes), path: contents})
    else:
        write_together({path: contents})
        sidecar.path_for(path).unlink(missing_ok=True)


def keep_any_work(path: Path, new_contents: bytes | None = None) -> None:
    """Back up the label file at `path` and its sidecar, unless replacing them loses nothing of a person's.

    The sidecar may be there alone, if its label file has been renamed.
    """
    notes_path, notes = sidecar.path_for(path), None
    try:
        notes = sidecar.read(notes_path) if notes_path.exists() else None
        sidecar_has_work = bool(notes and notes.holds_decisions)
    except InputError:
        sidecar_has_work = True  # there is no telling what it holds
    labels_have_work = False
    if path.exists():
        contents = path.read_bytes()
        is_untouched = notes is not None and notes.untouched_sha256 == _checksum(contents)
        labels_have_work = not is_untouched and contents not in (new_contents, b"")
    if labels_have_work or sidecar_has_work:
        keep_backup(path, [(notes_path, sidecar.ENDING)])


def _checksum(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()

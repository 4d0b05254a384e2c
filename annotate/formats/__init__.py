"""Reads and writes label files together with their sidecars."""

from contextlib import ExitStack
from pathlib import Path

from annotate import sidecar
from annotate.errors import InputError
from annotate.files import replacing, require_writable
from annotate.formats import textgrid
from annotate.formats.document import speaker_tiers
from annotate.labels import Annotation

LABEL_SUFFIXES = frozenset({".textgrid"})


def read(path: Path) -> Annotation:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    document = textgrid.read(path)
    notes = sidecar.path_for(path)
    return Annotation(speaker_tiers(document, path), document.end, sidecar.read(notes) if notes.exists() else None)


def require_label_path(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in LABEL_SUFFIXES:
        raise InputError(f"{path}: a label file's name must end in .TextGrid")
    require_writable(path, overwrite=overwrite)


def write(annotation: Annotation, path: Path, *, overwrite: bool) -> None:
    require_label_path(path, overwrite=overwrite)
    notes = sidecar.path_for(path)
    # Both are written before either is put in place. The sidecar goes first: without it, labels pass for a person's.
    with ExitStack() as stack:
        textgrid.write(annotation, stack.enter_context(replacing(path)))
        if annotation.provenance:
            stack.enter_context(replacing(notes)).write_text(sidecar.dumps(annotation.provenance), encoding="utf-8")
    if not annotation.provenance:
        notes.unlink(missing_ok=True)

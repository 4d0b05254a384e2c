"""Finds recordings and their label files in a folder."""

import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from annotate.audio import AUDIO_SUFFIXES
from annotate.errors import InputError
from annotate.files import PathLike
from annotate.formats import LABEL_SUFFIXES

Corpus = PathLike | Iterable[PathLike]


class Entry(NamedTuple):
    name: str  # the path within its folder, without the suffix
    audio: Path
    labels: Path


def _by_name(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in relative.parts)
        if path.suffix.lower() in suffixes and not hidden and not path.is_dir():
            name = unicodedata.normalize("NFC", relative.with_suffix("").as_posix())
            if name in found:
                raise InputError(f"{found[name]} and {path.name} have the same name; move one of them")
            found[name] = path
    return found


def label_files(folder: Path) -> dict[str, Path]:
    return _by_name(folder, LABEL_SUFFIXES)


def labelled_recordings(corpus: Corpus) -> list[Entry]:
    """The audio files that have a label file of the same name, in one folder or several and below them."""
    folders = (
        [Path(folder) for folder in corpus]
        if isinstance(corpus, Iterable) and not isinstance(corpus, str)
        else [Path(corpus)]
    )
    entries = []
    for folder in folders:
        audio, labels = _by_name(folder, AUDIO_SUFFIXES), label_files(folder)
        if not labels:
            raise InputError(f"{folder}: holds no label files; put each beside its recording, with the same name")
        if orphans := [path for name, path in labels.items() if name not in audio]:
            raise InputError(f"{orphans[0]}: has no audio file of the same name beside it")
        entries += [Entry(name, audio[name], path) for name, path in labels.items()]
    return list({entry.labels.resolve(): entry for entry in entries}.values())

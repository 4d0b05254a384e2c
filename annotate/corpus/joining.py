"""Joins a label file for each speaker into the labels of one recording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from annotate.corpus.finding import Found, joined_by_endings
from annotate.labels.history import Provenance
from annotate.labels.names import LETTERS, are_letters, checked_names
from annotate.labels.scheme import Scheme
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError

LabelFiles = Sequence[Path]  # of one recording: a single one, or one for each speaker


def joined_files(files: Mapping[str, Path], endings: Sequence[str]) -> dict[str, LabelFiles]:
    """For each recording's name. A file that lacks its partners stays by itself."""
    recordings = dict(joined_by_endings([Found(*item) for item in files.items()], endings)[0])
    joined = {path for paths in recordings.values() for path in paths}
    whole = {name: [path] for name, path in files.items() if path not in joined or not name.endswith(tuple(endings))}
    return {**recordings, **whole}


def load_joined(paths: LabelFiles, scheme: Scheme) -> Annotation:
    """The speakers keep their tiers' names if those differ and are no letters, or else are A, B and so on."""
    if len(paths) == 1:
        return Annotation.load(paths[0], scheme)
    parts = [Annotation.load(path, scheme) for path in paths]
    speakers = list(map(_only_speaker, parts, paths, strict=True))
    has_own_names = len(set(speakers)) == len(speakers) and not are_letters(speakers)
    names = checked_names(scheme.names) or (speakers if has_own_names else LETTERS[: len(paths)])
    if len(names) != len(paths):
        raise InputError(f"{paths[0]}: is one of {len(paths)} speakers' files, so give as many names")
    each = list(zip(names, speakers, parts, strict=True))
    histories = {name: part.history(own) for name, own, part in each}
    return replace(
        parts[0],
        tiers={name: part.tiers[own] for name, own, part in each},
        duration=max(part.duration for part in parts),
        provenance=Provenance(next((p.provenance.model for p in parts if p.provenance.model), {}), {}, histories),
        media=[file for part in parts for file in part.media],
        open_ended=all(part.open_ended for part in parts),
        other_tiers={},
        written_forms={name: part.forms(own) for name, own, part in each},
        start=min(part.start for part in parts),
        words={name: part.words[own] for name, own, part in each if own in part.words},
    )


def _only_speaker(labels: Annotation, path: Path) -> str:
    talking = [speaker for speaker, spans in labels.tiers.items() if spans]
    if len(talking) > 1:
        raise InputError(f"{path}: has labels for {' and '.join(talking)}, but its name says that it is one speaker's")
    return (talking or labels.speakers)[0]

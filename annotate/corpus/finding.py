"""Finds the recordings and the label files in a folder and below it."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from annotate.audio.source import Source
from annotate.audio.suffixes import AUDIO_SUFFIXES
from annotate.formats.kinds import GENERAL_SUFFIXES, LABEL_SUFFIXES, READ_SUFFIXES
from annotate.labels.scheme import Scheme
from annotate.storage import sidecar
from annotate.support.backups import is_backup
from annotate.support.errors import InputError

_PAGE_SUFFIXES = (".html", ".htm")


class Found(NamedTuple):
    name: str  # the path within the folder, without its suffix
    path: Path


def key(name: str) -> str:
    """A name in the form in which names are paired. macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name)


def _raise(error: OSError) -> None:
    raise error


def _files(folder: Path) -> Iterator[Found]:
    """Hidden files are passed over, and linked folders are entered once."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    entered = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        places = {Path(parent, name).resolve(): name for name in sorted(folders, reverse=True) if name[0] != "."}
        folders[:] = sorted(name for place, name in places.items() if place not in entered)
        entered.update(places)
        within = Path(parent).relative_to(folder)
        for path in (Path(parent, name) for name in sorted(files) if name[0] != "."):
            yield Found((within / path.stem).as_posix(), path)


def _audio_files(folder: Path) -> tuple[list[Found], list[Path]]:
    """The files that hold sound, and those that are neither that nor labels."""
    audio, others = [], []
    for found in _files(folder):
        suffix = found.path.suffix.lower()
        if suffix in AUDIO_SUFFIXES or (suffix not in READ_SUFFIXES and _holds_sound(found.path)):
            audio.append(found)
        elif suffix not in READ_SUFFIXES:
            others.append(found.path)
    return audio, others


def _holds_sound(path: Path) -> bool:
    from annotate.audio.decoding import holds_sound  # slow to import, and a folder of labels does not need it

    return holds_sound(path)


class Sources(NamedTuple):
    sources: list[Source]  # with names that differ on any file system
    problems: list[str]  # a message for each file without its partners
    others: list[Path]  # the files that hold no sound, and are no labels


def find_sources(folder: Path, scheme: Scheme) -> Sources:
    files, others = _audio_files(folder)
    found, problems = joined_by_endings(files, scheme.pair)
    counts = Counter(key(name).casefold() for name, _ in found)
    taken = {name for name, count in counts.items() if count == 1}
    sources = []
    for name, (audio, *partners) in found:
        if counts[key(name).casefold()] > 1:
            name += audio.suffix
            while key(name).casefold() in taken:
                name += "_"
            taken.add(key(name).casefold())
        sources.append(Source(name, audio, partners, scheme.channels, scheme.names, scheme.voices))
    return Sources(sources, problems, others)


def joined_by_endings(files: Sequence[Found], endings: Sequence[str]) -> tuple[list[tuple[str, list[Path]]], list[str]]:
    """Each recording's name and files. A file with none of the speakers' endings is a recording by itself."""
    groups: dict[str, dict[str, list[Path]]] = defaultdict(lambda: {ending: [] for ending in endings})
    recordings, problems = [], []
    for name, path in files:
        if fitting := [ending for ending in endings if name.endswith(ending)]:
            ending = max(fitting, key=len)
            groups[name.removesuffix(ending)][ending].append(path)
        else:
            recordings.append((name, [path]))
    for name, by_ending in groups.items():
        paths = [path for own in by_ending.values() for path in own]
        if any(len(own) != 1 for own in by_ending.values()):
            problems.append(f"{paths[0]}: needs exactly one file ending in each of {' and '.join(endings)}")
        elif name.rpartition("/")[2]:
            recordings.append((name, paths))
        else:  # files named only by their endings take the name of their folder
            recordings.append((name + paths[0].absolute().parent.name, paths))
    return recordings, problems


def with_partners(source: Source, endings: Sequence[str]) -> Source:
    """A recording of which one speaker's file is given, with the files beside it that have the other endings."""
    if source.partners or not source.files or not source.files[0].stem.endswith(tuple(endings)):
        return source
    given = source.files[0]
    name = given.stem.removesuffix(max(filter(given.stem.endswith, endings), key=len))
    stems = {name + ending for ending in endings} - {given.stem}
    beside = [path for path in given.parent.iterdir() if path.stem in stems and path.suffix.lower() in AUDIO_SUFFIXES]
    alike = [path for path in beside if path.suffix == given.suffix]
    files = [Found(path.stem, path) for path in (given, *(alike if len(alike) == len(stems) else beside))]
    recordings, problems = joined_by_endings(files, endings)
    if problems:
        raise InputError(problems[0])
    [(name, (audio, *partners))] = recordings
    return source._replace(name=name, audio=audio, partners=partners)


def pair_names(names: Collection[str], others: Collection[str]) -> dict[str, str]:
    """For each name, the same among the `others`. If the subfolders differ, it must be the only such on each side."""
    pairs = {name: name for name in names if name in others}
    sides = [[name for name in side if name not in pairs] for side in (names, others)]
    counts = Counter(_bare(name) for side in sides for name in side)
    theirs = {_bare(name): name for name in sides[1]}
    return pairs | {
        name: theirs[_bare(name)] for name in sides[0] if counts[_bare(name)] == 2 and _bare(name) in theirs
    }


def _bare(name: str) -> str:
    return name.rpartition("/")[2]


def find_transcripts(folder: Path, sources: Sequence[Source]) -> tuple[list[Source], list[str]]:
    """The sources that have one transcript of their name in the folder, and a message for each of the others."""
    groups = defaultdict(list)
    for name, path in _files(folder):
        if path.suffix.lower() in READ_SUFFIXES and not _is_sidecar(path) and not is_backup(path):
            groups[key(name)].append(path)
    pairs, found, problems = pair_names([key(source.name) for source in sources], groups), [], []
    for source in sources:
        paths = groups[pairs[key(source.name)]] if key(source.name) in pairs else []
        # Whisper writes five files for each recording, of which only this one has the words' times.
        paths = [path for path in paths if path.suffix.lower() == ".json"] or paths
        if len(paths) == 1:
            found.append(source._replace(transcript=paths[0].absolute()))
        else:
            problems.append(
                f"{source.audio}: has {len(paths) or 'no'} transcripts of its name in {folder}, and needs one"
            )
    return found, problems


def is_general(path: Path) -> bool:
    """Whether a file with this suffix may as well hold something other than labels."""
    return path.suffix.lower() in GENERAL_SUFFIXES


def _is_sidecar(path: Path) -> bool:
    return path.suffix == sidecar.ENDING and Path(path.stem).suffix.lower() in LABEL_SUFFIXES


def _is_table_of_a_page(path: Path) -> bool:
    """A report leaves `report.tokens.csv` and others beside `report.html`."""
    page = path.with_suffix("")
    return path.suffix == ".csv" and bool(page.suffix) and any(page.with_suffix(s).exists() for s in _PAGE_SUFFIXES)


def find_label_files(folder: Path, scheme: Scheme) -> tuple[dict[str, list[Path]], list[str]]:
    """The candidates for each name, and a message for each file that is passed over. Backups need none."""
    suffixes = frozenset({f".{scheme.suffix.lstrip('.').lower()}"}) if scheme.suffix else LABEL_SUFFIXES
    groups, unused = defaultdict(list), []
    for name, path in (found for found in _files(folder) if found.path.suffix.lower() in suffixes):
        if _is_table_of_a_page(path):
            unused.append(f"{path}: not used, as it is a table of the page beside it")
        elif not _is_sidecar(path) and not is_backup(path):
            groups[key(name)].append(path)
    for name, paths in groups.items():
        # A table beside a TextGrid or the like is taken for an export or a transcript.
        groups[name] = [path for path in paths if not is_general(path)] or paths
        unused += [
            f"{path}: not used, as {groups[name][0].name} is beside it; --suffix {path.suffix} would use it"
            for path in paths
            if path not in groups[name]
        ]
    return groups, unused


def describe_rivals(paths: Sequence[Path]) -> str:
    return f"{paths[0]} and {paths[1].name} have the same name; choose, as in --suffix {paths[0].suffix}"

"""Finds recordings and their label files in a folder and below it."""

import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from annotate.formats.kinds import GENERAL_SUFFIXES, LABEL_SUFFIXES
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError
from annotate.support.files import PathLike

if TYPE_CHECKING:
    from annotate.speakers.recording import Recording

Corpus = PathLike | Iterable[PathLike]

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".mkv", ".webm"})
AUDIO_SUFFIXES = VIDEO_SUFFIXES.union(".wav .rf64 .w64 .aif .aiff .flac .ogg .oga .opus .mp3 .sph .m4a .aac".split())

logger = logging.getLogger(__name__)


class Source(NamedTuple):
    name: str  # the path within its folder, without the suffix unless two would then be alike
    audio: Path
    partner: Path | None = None
    channels: Sequence[int] = ()

    def load(self) -> "Recording":
        from annotate.speakers.recording import Recording

        return Recording.load(self.audio, partner=self.partner, channels=self.channels)


class Entry(NamedTuple):
    source: Source
    labels: Path


class Survey(NamedTuple):
    entries: list[Entry]
    problems: list[str]
    unused: list[str]


def _raise(error: OSError) -> None:
    raise error


def _files(folder: Path, suffixes: frozenset[str]) -> Iterator[tuple[str, Path]]:
    """Each with its name. Hidden files are passed over, and linked folders are entered once."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    entered = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        places = {Path(parent, name).resolve(): name for name in sorted(folders, reverse=True) if name[0] != "."}
        folders[:] = sorted(name for place, name in places.items() if place not in entered)
        entered.update(places)
        within = Path(parent).relative_to(folder)
        for path in (Path(parent, name) for name in sorted(files) if name[0] != "."):
            if path.suffix.lower() in suffixes:
                yield (within / path.stem).as_posix(), path


def key(name: str) -> str:
    """macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name)


def find_sources(folder: Path, scheme: Scheme) -> tuple[list[Source], list[str]]:
    """The recordings, with names that differ on any file system, and the files that lack their partner."""
    found, problems = _paired([Source(*f, None, scheme.channels) for f in _files(folder, AUDIO_SUFFIXES)], scheme.pair)
    counts = Counter(key(source.name).casefold() for source in found)
    taken = {name for name, count in counts.items() if count == 1}
    sources = []
    for source in found:
        name = source.name
        if counts[key(name).casefold()] > 1:
            name += source.audio.suffix
            while key(name).casefold() in taken:
                name += "_"
            taken.add(key(name).casefold())
        sources.append(source._replace(name=name))
    return sources, problems


def _paired(sources: list[Source], endings: Sequence[str]) -> tuple[list[Source], list[str]]:
    groups: dict[str, tuple[list[Source], list[Source]]] = defaultdict(lambda: ([], []))
    whole, problems = [], []
    for source in sources:
        if fitting := [ending for ending in endings if source.name.endswith(ending)]:
            ending = max(fitting, key=len)
            groups[source.name.removesuffix(ending)][endings.index(ending)].append(source)
        else:
            whole.append(source)
    for name, (a, b) in groups.items():
        if len(a) == len(b) == 1:
            # Files named only by their endings take the name of their folder.
            named = name if name.rpartition("/")[2] else name + a[0].audio.absolute().parent.name
            whole.append(Source(named, a[0].audio, b[0].audio, a[0].channels))
        else:
            problems.append(f"{(a + b)[0].audio}: needs exactly one file ending in each of {' and '.join(endings)}")
    return whole, problems


def _label_files(folder: Path, scheme: Scheme) -> tuple[dict[str, list[Path]], list[str]]:
    """The candidates for each name. A table beside a TextGrid or the like is taken for an export or a transcript."""
    suffixes = frozenset({f".{scheme.suffix.lstrip('.').lower()}"}) if scheme.suffix else LABEL_SUFFIXES
    groups, unused = defaultdict(list), []
    for name, path in _files(folder, suffixes):
        is_sidecar = path.suffix == ".json" and Path(name).suffix.lower() in LABEL_SUFFIXES
        if not is_sidecar:
            groups[key(name)].append(path)
    for name, paths in groups.items():
        groups[name] = [path for path in paths if not is_general(path)] or paths
        unused += [
            f"{path}: not used, as {groups[name][0].name} is beside it; --suffix {path.suffix} would use it"
            for path in paths
            if path not in groups[name]
        ]
    return groups, unused


def is_general(path: Path) -> bool:
    return path.suffix.lower() in GENERAL_SUFFIXES


def _rivals(paths: Sequence[Path]) -> str:
    return f"{paths[0]} and {paths[1].name} have the same name; choose, as in --suffix {paths[0].suffix}"


def tell_unused(unused: Sequence[str]) -> None:
    if unused:
        logger.warning("%s%s", unused[0], f" ({len(unused) - 1} more files are not used)" if unused[1:] else "")


def label_files(folder: Path, scheme: Scheme) -> dict[str, Path]:
    groups, unused = _label_files(folder, scheme)
    for paths in (paths for paths in groups.values() if len(paths) > 1):
        raise InputError(_rivals(paths))
    tell_unused(unused)
    return {name: paths[0] for name, paths in groups.items()}


def survey(folder: Path, scheme: Scheme) -> Survey:
    """Pairs audio with the label files of the same name."""
    labels = Path(scheme.label_folder or folder)
    sources, problems = find_sources(folder, scheme)
    groups, unused = _label_files(labels, scheme)
    named = {key(source.name): [source] for source in sources}
    for source in sources:  # of a video and its sound, the sound is meant
        if source.name.endswith(source.audio.suffix) and source.audio.suffix.lower() not in VIDEO_SUFFIXES:
            named.setdefault(key(source.name.removesuffix(source.audio.suffix)), []).append(source)
    entries = []
    for name, paths in groups.items():
        if name not in named:
            message = f"{paths[0]}: has no audio file of the same name; if each speaker has one, pass --pair"
            (unused if is_general(paths[0]) else problems).append(message)
        elif len(paths) > 1:
            problems.append(_rivals(paths))
        elif len(named[name]) > 1:
            problems.append(
                f"{paths[0]}: fits both {named[name][0].audio.name} and {named[name][1].audio.name}; move one"
            )
        else:
            entries.append(Entry(named[name][0], paths[0]))
    if not groups or not (entries or problems):
        problems.append(f"{labels}: holds no label files with the names of the recordings")
    used = {entry.source.audio for entry in entries}
    unused += [f"{source.audio}: not used, as it has no label file" for source in sources if source.audio not in used]
    return Survey(entries, problems, unused)


def folders_of(corpus: Corpus) -> list[Path]:
    return [Path(corpus)] if isinstance(corpus, str | os.PathLike) else [Path(folder) for folder in corpus]


def labelled_recordings(corpus: Corpus, scheme: Scheme | None = None) -> list[Entry]:
    """From one folder or several. Any problem is an error; `chmm validate` lists them all."""
    entries = []
    for folder in folders_of(corpus):
        found = survey(folder, scheme or Scheme())
        if found.problems:
            raise InputError(found.problems[0])
        tell_unused(found.unused)
        entries += found.entries
    return list({entry.labels.resolve(): entry for entry in entries}.values())

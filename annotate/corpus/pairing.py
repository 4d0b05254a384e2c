"""Pairs each recording of a corpus with the label file of the same name."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from annotate.audio.source import Source
from annotate.audio.suffixes import VIDEO_SUFFIXES
from annotate.corpus.finding import describe_rivals, find_label_files, find_sources, is_general, key, pair_names
from annotate.corpus.joining import joined_files, load_joined
from annotate.labels.scheme import Scheme
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError
from annotate.support.files import PathLike

Corpus = PathLike | Iterable[PathLike]  # one folder or several

logger = logging.getLogger(__name__)


class Entry(NamedTuple):
    source: Source
    labels: Path
    partner_labels: Sequence[Path] = ()  # if each speaker has a label file

    def load(self, scheme: Scheme | None) -> Annotation:
        return load_joined([self.labels, *self.partner_labels], scheme or Scheme())


class Survey(NamedTuple):
    entries: list[Entry]
    problems: list[str]
    unused: list[str]  # a message for each file that is passed over


def sources_by_name(sources: Sequence[Source]) -> dict[str, list[Source]]:
    """The recordings that a label file of each name could be about. Of a video and its sound, the sound is meant."""
    named = {key(source.name): [source] for source in sources}
    for source in sources:
        suffix = source.files[0].suffix
        if source.name.endswith(suffix) and suffix.lower() not in VIDEO_SUFFIXES:
            named.setdefault(key(source.name.removesuffix(suffix)), []).append(source)
    return named


def survey(folder: Path, scheme: Scheme) -> Survey:
    label_folder = Path(scheme.label_folder or folder)
    sources, problems, _ = find_sources(folder, scheme)
    groups, unused = find_label_files(label_folder, scheme)
    named, entries = sources_by_name(sources), []
    labels = joined_files({name: paths[0] for name, paths in groups.items()}, scheme.pair)
    rivals, pairs = {paths[0]: paths for paths in groups.values() if len(paths) > 1}, pair_names(labels, named)
    for name, (first, *others) in labels.items():
        if name not in pairs:
            message = f"{first}: has no audio file of the same name; if each speaker has one, pass --pair"
            (unused if is_general(first) else problems).append(message)
        elif contested := [path for path in (first, *others) if path in rivals]:
            problems.append(describe_rivals(rivals[contested[0]]))
        elif len(fitting := named[pairs[name]]) > 1:
            problems.append(f"{first}: fits both {fitting[0].files[0].name} and {fitting[1].files[0].name}; move one")
        else:
            # Each speaker's own labels are timed by their own audio, so that must stay where it is.
            entries.append(Entry(fitting[0]._replace(started_together=bool(others)), first, others))
    if not groups or not (entries or problems):
        problems.append(f"{label_folder}: holds no label files with the names of the recordings")
    used = {entry.source.audio for entry in entries}
    unused += [f"{source.audio}: not used, as it has no label file" for source in sources if source.audio not in used]
    return Survey(entries, problems, unused)


def folders_of(corpus: Corpus) -> list[Path]:
    return [Path(corpus)] if isinstance(corpus, str | os.PathLike) else [Path(folder) for folder in corpus]


def tell_unused(unused: Sequence[str]) -> None:
    """Give the first of these messages, and the number of the others."""
    if unused:
        logger.warning("%s%s", unused[0], f" ({len(unused) - 1} more files are not used)" if unused[1:] else "")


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

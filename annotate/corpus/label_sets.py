"""Reads a label file or a folder of them, one file at a time, and pairs two such sets by name."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from annotate.corpus.finding import describe_rivals, find_label_files, key, pair_names
from annotate.corpus.joining import LabelFiles, joined_files, load_joined
from annotate.corpus.pairing import tell_unused
from annotate.formats.document import NotLabelsError
from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError
from annotate.support.progress import with_progress

logger = logging.getLogger(__name__)


def labels_in(labellings: Iterable[Labelling]) -> set[str]:
    return {span.label for labelling in labellings for spans in labelling.tiers.values() for span in spans}


def tell_unknown(labels: Iterable[str], scheme: Scheme) -> None:
    if notice := scheme.unknown_notice(labels):
        logger.warning("%s", notice)


def label_files(path: Path, scheme: Scheme, *, quietly: bool = False) -> dict[str, LabelFiles]:
    """By name: the one file, or those of a folder. With `scheme.pair`, each speaker's own file brings the others'."""
    if not path.is_dir():
        own = [ending for ending in scheme.pair if path.stem.endswith(ending)]
        stems = [path.stem.removesuffix(max(own, key=len)) + ending for ending in scheme.pair] if own else []
        beside = {key(stem): file for stem in stems if (file := path.with_stem(stem)).is_file()}
        return joined_files(beside if beside and len(beside) == len(stems) else {key(path.stem): path}, scheme.pair)
    groups, unused = find_label_files(path, scheme)
    if rivals := [paths for paths in groups.values() if len(paths) > 1]:
        raise InputError(describe_rivals(rivals[0]))
    tell_unused([] if quietly else unused)
    return joined_files({name: paths[0] for name, paths in groups.items()}, scheme.pair)


def read_each[Read](path: Path, scheme: Scheme, read: Callable[[str, LabelFiles], Read]) -> Iterator[tuple[str, Read]]:
    """Call `read` with each recording's name and label files. In a folder, other kinds of file are passed over."""
    files, unused = label_files(path, scheme), []
    for name, file in with_progress(files.items(), "Reading the labels", len(files)):
        try:
            yield name, read(name, file)
        except NotLabelsError as error:
            if not path.is_dir():
                raise
            unused.append(f"not used: {error}")
    tell_unused(unused)
    if len(unused) == len(files):
        raise InputError(f"{path}: holds no label files")


def each_annotation(path: Path, scheme: Scheme) -> Iterator[tuple[str, Annotation]]:
    labels: set[str] = set()
    for name, annotation in read_each(path, scheme, lambda _, files: load_joined(files, scheme)):
        labels |= labels_in([annotation])
        yield name, annotation
    tell_unknown(labels, scheme)


def with_counterparts(
    first: Iterable[tuple[str, Annotation]], first_path: Path, path: Path, scheme: Scheme, *, partly: bool = False
) -> Iterator[tuple[str, Annotation, Annotation]]:
    """Add to each of `first` the labels of the same name at `path`. Two single files pair whatever their names.

    A name that has none is an error, unless `partly` allows for some.
    """
    if first_path.is_dir() != path.is_dir():
        raise InputError(f"{first_path} and {path}: give two label files or two folders that exist")
    files = label_files(path, scheme)
    if not files:
        raise InputError(f"{path}: holds no label files")
    missing, paired, labels = [], 0, set[str]()
    pairs = pair_names(label_files(first_path, scheme, quietly=True), files) if path.is_dir() else {}
    for name, annotation in first:
        file = files.get(pairs.get(name, name)) if path.is_dir() else next(iter(files.values()))
        if file is None:
            missing.append(name)
            continue
        counterpart = load_joined(file, scheme)
        paired, labels = paired + 1, labels | labels_in([counterpart])
        yield name, annotation, counterpart
    tell_unknown(labels, scheme)
    if missing:
        message = f"{path}: has no labels for {len(missing)} of the files in {first_path}, such as {missing[0]}"
        if not partly or not paired:
            raise InputError(message)
        logger.warning("%s; the others are compared", message)

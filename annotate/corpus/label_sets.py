"""Reads a label file, or a folder of them, and pairs two such by name."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from annotate.corpus.finding import key, label_files, tell_unused
from annotate.formats.document import NotLabelsError
from annotate.labels.scheme import Scheme
from annotate.labels.spans import Annotation
from annotate.support.errors import InputError

logger = logging.getLogger(__name__)


def tell_unknown(annotations: Iterable[Annotation], scheme: Scheme) -> None:
    labels = {span.label for annotation in annotations for spans in annotation.tiers.values() for span in spans}
    if notice := scheme.unknown_notice(list(labels)):
        logger.warning("%s", notice)


def load_labels(path: Path, scheme: Scheme) -> dict[str, Annotation]:
    """By name. In a folder, text files that hold something else are passed over."""
    if not path.is_dir():
        annotations = {key(path.stem): Annotation.load(path, scheme)}
    else:
        annotations, unused = {}, []
        for name, file in label_files(path, scheme).items():
            try:
                annotations[name] = Annotation.load(file, scheme)
            except NotLabelsError as error:
                unused.append(f"not used: {error}")
        tell_unused(unused)
        if not annotations:
            raise InputError(f"{path}: holds no label files")
    tell_unknown(annotations.values(), scheme)
    return annotations


def load_counterparts(
    first: Mapping[str, Annotation], first_path: Path, path: Path, scheme: Scheme, *, partly: bool = False
) -> dict[str, Annotation]:
    """The labels at `path` for each of `first`, or `partly` for some. Two single files pair whatever their names."""
    if first_path.is_dir() != path.is_dir():
        raise InputError(f"{first_path} and {path}: give two label files or two folders that exist")
    second = load_labels(path, scheme)
    if not path.is_dir():
        return dict(zip(first, second.values(), strict=True))
    if missing := [name for name in first if name not in second]:
        message = f"{path}: has no labels for {len(missing)} of the files in {first_path}, such as {missing[0]}"
        if not partly or len(missing) == len(first):
            raise InputError(message)
        logger.warning("%s; the others are compared", message)
    return {name: second[name] for name in first if name in second}

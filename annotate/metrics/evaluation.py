"""Scores label files against reference files."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from annotate.corpus.label_sets import each_annotation, with_counterparts
from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.metrics.counts import Scores, pool
from annotate.metrics.scoring import compare_checked, with_voices_matched
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError, naming
from annotate.support.files import PathLike

logger = logging.getLogger(__name__)


def evaluate(
    reference: PathLike,
    detected: PathLike,
    scheme: Scheme | None = None,
    *,
    any_order: bool = False,
    all_checked: bool = False,
) -> Scores:
    """Score detected labels against a reference.

    Parameters
    ----------
    reference, detected : str or path
        Two label files, or two folders whose files pair by name.
    scheme : Scheme, optional
        How to read tier names and labels that are not chmm's own.
    any_order : bool, optional
        Whether to pair the speakers by the talk that they share, and not by their names. Voices that were found in a
        mix are always paired so, and merged if the reference has one tier.
    all_checked : bool, optional
        Whether to take all of the reference for true. By default, a model's labels count only where a person has
        checked them.

    Returns
    -------
    dict of (str, str) to Counts
        Keys are a label and a measure: "frame", "event", "collar" or "form". ("speaker", "frame") scores who was said
        to talk. Each value has `precision`, `recall` and `f`, pooled over all files and speakers.

    Examples
    --------
    >>> import annotate
    >>> annotate.Detector.load().annotate("corpus/talk0.wav").save("found.TextGrid")
    >>> scores = annotate.evaluate("corpus/talk0.TextGrid", "found.TextGrid")
    >>> scores["speech", "frame"].f > 0.8
    True
    """
    scheme = scheme or Scheme()
    references = checked_references(each_annotation(Path(reference), scheme), reference, all_checked=all_checked)
    return score_pairs(with_counterparts(references, Path(reference), Path(detected), scheme), any_order=any_order)


def checked_references(
    references: Iterable[tuple[str, Annotation]], path: PathLike, *, all_checked: bool
) -> Iterator[tuple[str, Annotation]]:
    """Those of the references from `path` that hold any work of a person's. That none does is an error."""
    unchecked, usable = [], 0
    for name, annotation in references:
        if all_checked or annotation.holds_human_work:
            usable += 1
            yield name, annotation.trusted(all_checked=True) if all_checked else annotation
        else:
            unchecked.append(name)
    if not usable:
        raise InputError(f"{path}: holds only a model's unchecked proposals; pass --all-checked if they are right")
    if unchecked:
        logger.warning(
            "%s: %d of its files, such as %s, hold only a model's unchecked proposals and are left out",
            path,
            len(unchecked),
            unchecked[0],
        )


def score_pairs(pairs: Iterable[tuple[str, Labelling, Labelling]], *, any_order: bool = False) -> Scores:
    """Pool the scores of recordings, each of which is a name, its reference and its detected labels."""

    def score(name: str, reference: Labelling, detected: Labelling) -> Scores:
        with naming(name):
            return compare_checked(reference, with_voices_matched(reference, detected), any_order=any_order)

    scores = pool(score(*pair) for pair in pairs)
    tell_spot_checks(scores)
    return scores


def tell_spot_checks(scores: Scores) -> None:
    if any(counts.spot_found for counts in scores.values()):
        logger.warning(
            "Recall counts only the stretches that were listened through in review, since misses may lie anywhere else"
        )

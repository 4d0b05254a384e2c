"""Each module's `report` prints one table of docs/accuracy.md."""

from collections.abc import Callable, Iterable
from pathlib import Path

from annotate import Annotation
from annotate.corpus.pairing import Entry, labelled_recordings
from annotate.metrics.counts import Counts, Key, Scores, pool
from annotate.metrics.scoring import compare, with_voices_matched
from chmm.runtime import parallel_map

DEV_SETS = ("parliament", "dialogues", "meetings")


def score_folder(folder: Path, annotate: Callable[[Path], Annotation]) -> Scores:
    def score(entry: Entry) -> Scores:
        reference = Annotation.load(entry.labels)
        return compare(reference, with_voices_matched(reference, annotate(entry.source.files[0])))

    return pool(parallel_map(score, labelled_recordings(folder)))


def f_scores(scores: Scores, keys: Iterable[str]) -> list[float]:
    """For keys such as "filler event"."""
    return [scores.get(Key(*key.split()), Counts()).f for key in keys]


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")

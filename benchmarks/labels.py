"""Reading, converting, scoring and reporting an hour's labels."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import praatio.textgrid
import pympi

import annotate
from annotate.storage.label_file import LabelFile
from benchmarks.material import Material
from benchmarks.timing import against, best_time, command_usage, duration, header, once, row


def _as_words(spans: Sequence[annotate.Span]) -> Iterator[annotate.Span]:
    """Four words for each second of speech."""
    for span in (span for span in spans if span.label == "speech"):
        edges = np.linspace(span.start, span.end, 2 + int(4 * span.duration)).tolist()
        yield from (annotate.Span(start, end, "word") for start, end in pairwise(edges))


def run(material: Material) -> None:
    grid, folder = material.labels(3600), material.folder
    labels = annotate.Annotation.load(grid)
    plain = labels.trusted(all_checked=True)
    header(f"{sum(map(len, labels.tiers.values()))} spans", "Command", "API", "Peer")
    peers = {
        ".TextGrid": {"praatio": partial(praatio.textgrid.openTextgrid, includeEmptyIntervals=False)},
        ".eaf": {"pympi-ling": lambda name: pympi.Eaf(name).get_annotation_data_for_tier("A")},
        ".csv": {},
    }
    for suffix, readers in peers.items():
        plain.save(path := folder / f"plain{suffix}", overwrite=True)
        ours = best_time(partial(LabelFile, path))
        usage = command_usage("convert", path, folder / "x.json", "--overwrite")
        theirs = {name: best_time(partial(read, str(path))) for name, read in readers.items()}  # type: ignore[attr-defined]
        row(f"Reading {suffix} (the command converts it)", usage, duration(ours), against(ours, theirs))
    row(
        "`evaluate`",
        command_usage("evaluate", grid, grid, "--all-checked"),
        duration(best_time(lambda: annotate.evaluate(grid, grid, all_checked=True))),
        "",
    )
    hour = material.audio(3600)
    usage = command_usage("clips", grid, "--audio", hour, "--out", folder / "clips", "--overwrite")
    row("`clips`", usage, duration(once(partial(annotate.cut_clips, grid, hour, folder / "clips", overwrite=True))), "")
    words = {f"{who} words": list(_as_words(spans)) for who, spans in labels.tiers.items()}
    annotate.Annotation({}, 3600, other_tiers=words).save(transcript := folder / "words.TextGrid")
    usage = command_usage("annotate", hour, "--transcript", transcript, "--out", folder / "x.TextGrid", "--overwrite")
    seconds = once(partial(annotate.Detector.load().annotate, hour, transcript=transcript))
    row(f"`annotate --transcript`, {sum(map(len, words.values()))} words", usage, duration(seconds), "")
    for title, audio in (("`report`", None), ("`report --audio`", material.audio(3600))):
        usage = command_usage(
            "report", grid, "--out", folder / "x.html", "--overwrite", *(("--audio", audio) if audio else ())
        )
        row(title, usage, duration(best_time(lambda: annotate.report.build(grid, audio=audio).html())), "")  # noqa: B023

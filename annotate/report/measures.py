"""Changes of speaker, and distributions. Times are in seconds, and a unit is speech with no pause of 200 ms."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import Any

import numpy as np

from annotate.labels.labelling import Labelling
from annotate.labels.spans import FEEDBACK, SPEECH, UNSURE, Span
from annotate.labels.tiers import join_units

Row = dict[str, Any]
Annotations = Mapping[str, Labelling]
Prosody = Mapping[tuple[str, float], Row]  # for each token of a recording, by its speaker and its start

DIGITS = 4
PROSODY = ("f0_mean", "f0_slope", "intensity")
BINS = {
    "duration": 0.05,
    "feedback timing": 0.05,
    "change of speaker": 0.05,
    "f0_mean": 10,
    "f0_slope": 2,
    "intensity": 2,
}


def turn_units(tier: Sequence[Span]) -> list[Span]:
    """The units that take the floor, which feedback alone does not."""
    units = (unit for unit in join_units(tier) if any(span.label not in (FEEDBACK, UNSURE) for span in unit))
    return [Span(unit[0].start, unit[-1].end, SPEECH) for unit in units]


def transition_rows(annotations: Annotations) -> Iterator[Row]:
    """Each change of speaker, with its gap, or its overlap as a negative offset. A unit inside another is none."""
    for name, annotation in annotations.items():
        tiers = annotation.tiers.items() if annotation.marks_speech else ()
        holder, held_until = None, 0.0
        for start, end, speaker in sorted((u.start, u.end, s) for s, spans in tiers for u in turn_units(spans)):
            if end <= held_until:
                continue
            if holder not in (None, speaker):
                yield {
                    "recording": name,
                    "time": start,
                    "to_speaker": speaker,
                    "offset": round(start - held_until, DIGITS),
                }
            holder, held_until = speaker, end


def summary_rows(series: Mapping[tuple[str, str], Sequence[float]]) -> Iterator[Row]:
    for (measure, label), values in series.items():
        low, middle, high = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
        figures = {"mean": float(np.mean(values)), "quartile_1": low, "median": middle, "quartile_3": high}
        yield {"measure": measure, "label": label, "count": len(values)} | figures


def histogram_rows(series: Mapping[tuple[str, str], Sequence[float]]) -> Iterator[Row]:
    """The bins that hold anything, by their lower edge."""
    for (measure, label), values in series.items():
        bins, counts = np.unique(np.floor(np.divide(values, BINS[measure]) + 1e-6), return_counts=True)
        for edge, count in zip((bins * BINS[measure]).round(2).tolist(), counts.tolist(), strict=True):
            yield {"measure": measure, "label": label, "bin": edge, "count": count}


def distributions(tokens: Sequence[Row], transitions: Sequence[Row]) -> dict[tuple[str, str], list[float]]:
    series = defaultdict(list)
    for row in sorted(tokens, key=lambda row: row["label"]):
        series["duration", row["label"]].append(row["duration"])
    for row in (row for row in tokens if row["label"] == FEEDBACK and row["after_partner"] is not None):
        series["feedback timing", FEEDBACK].append(row["after_partner"])
    for row in transitions:
        series["change of speaker", "overlap" if row["offset"] < 0 else "gap"].append(row["offset"])
    for measure in PROSODY:
        for row in (row for row in sorted(tokens, key=lambda row: row["label"]) if row.get(measure) is not None):
            series[measure, row["label"]].append(row[measure])
    return series


def prosody_rows(tokens: Sequence[Row]) -> Iterator[Row]:
    """The medians for each person, label and form."""
    groups = defaultdict(list)
    for row in (row for row in tokens if row["person"]):
        groups[row["person"], row["label"], row["form"]].append(row)
    for (person, label, form), rows in sorted(groups.items()):
        values = {measure: [row[measure] for row in rows if row[measure] is not None] for measure in PROSODY}
        medians = {measure: round(median(own), 2) if own else None for measure, own in values.items()}
        yield {"person": person, "label": label, "form": form, "tokens": len(rows)} | medians

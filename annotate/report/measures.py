"""Counts, durations and timing. Times are in seconds, and a unit is speech with no pause of 200 ms."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from annotate.corpus.people import People, Person, speakers_of
from annotate.formats.rows import span_rows
from annotate.labels.labelling import Labelling
from annotate.labels.names import fold
from annotate.labels.spans import FEEDBACK, SPEECH, UNSURE, Span, is_token
from annotate.labels.tiers import join_units, merged

Row = dict[str, Any]
Annotations = Mapping[str, Labelling]

BIN = 0.05
_DIGITS = 4


def _person(people: People, recording: str, speaker: str) -> Person:
    return speakers_of(people, recording).get(fold(speaker)) or Person(f"{recording} {speaker}", {})


def _turn_units(tier: Sequence[Span]) -> list[Span]:
    """The units that take the floor, which feedback alone does not."""
    units = (unit for unit in join_units(tier) if any(span.label not in (FEEDBACK, UNSURE) for span in unit))
    return [Span(unit[0].start, unit[-1].end, SPEECH) for unit in units]


def _timing(start: float, others: Sequence[Span]) -> Row:
    """Against the latest stretch of the others' talk to have begun. The offset is negative while that still lasts."""
    begun = bisect_right(others, start, key=lambda unit: unit.start)
    offset = round(start - others[begun - 1].end, _DIGITS) if begun else None
    is_speaking = offset is not None and offset < 0
    return {"partner_speaking": is_speaking if others else None, "after_partner": offset}


def token_rows(annotations: Annotations, people: People) -> Iterator[Row]:
    """In a group, a speaker's partner is everyone else."""
    for name, annotation in annotations.items():
        turns = {s: _turn_units(spans) if annotation.marks_speech else [] for s, spans in annotation.tiers.items()}
        others = {s: merged((unit for o in turns if o != s for unit in turns[o]), SPEECH) for s in turns}
        for row in span_rows(annotation):
            if is_token(row["label"]) and row["speaker"] in others:
                who = {"recording": name, "person": _person(people, name, row["speaker"]).id}
                duration = {"duration": round(row["end"] - row["start"], _DIGITS)}
                yield who | row | duration | _timing(row["start"], others[row["speaker"]])


def _rates(tokens: int, minutes: float, talking: float | None) -> Row:
    return {
        "tokens": tokens,
        "minutes": minutes,
        "talking_minutes": talking,
        "per_minute": tokens / minutes if minutes else None,
        "per_talking_minute": tokens / talking if talking else None,
    }


def recording_rows(annotations: Annotations, people: People, labels: Sequence[str]) -> Iterator[Row]:
    for name, annotation in annotations.items():
        for speaker, spans in annotation.tiers.items():
            counts, person = Counter(span.label for span in spans), _person(people, name, speaker)
            talking = sum(span.duration for span in spans) / 60 if annotation.marks_speech else None
            for label in labels:
                row = {"recording": name, "speaker": speaker, "person": person.id, "label": label}
                row |= _rates(counts[label], annotation.duration / 60, talking)
                taken = {*row, "recordings"}  # a user's column of such a name gets an underscore
                yield row | {f"{name}_" if name in taken else name: value for name, value in person.details.items()}


def person_rows(recordings: Iterable[Row]) -> Iterator[Row]:
    """A detail that differs between a person's recordings lists its values."""
    groups = defaultdict(list)
    for row in recordings:
        groups[row["person"], row["label"]].append(row)
    for (person, label), rows in groups.items():
        talking = [row["talking_minutes"] for row in rows]
        tokens, minutes = (sum(row[name] for row in rows) for name in ("tokens", "minutes"))
        pooled = {"person": person, "label": label, "recordings": len(rows)}
        pooled |= _rates(tokens, minutes, None if None in talking else sum(talking))
        details = {name: None for row in rows for name in row if name not in {*pooled, "recording", "speaker"}}
        yield pooled | {name: " / ".join(sorted({row.get(name, "") for row in rows} - {""})) for name in details}


def transition_rows(annotations: Annotations) -> Iterator[Row]:
    """Each change of speaker, with its gap, or its overlap as a negative offset. A unit inside another is none."""
    for name, annotation in annotations.items():
        tiers = annotation.tiers.items() if annotation.marks_speech else ()
        holder, held_until = None, 0.0
        for start, end, speaker in sorted((u.start, u.end, s) for s, spans in tiers for u in _turn_units(spans)):
            if end <= held_until:
                continue
            if holder not in (None, speaker):
                yield {
                    "recording": name,
                    "time": start,
                    "to_speaker": speaker,
                    "offset": round(start - held_until, _DIGITS),
                }
            holder, held_until = speaker, end


def summary_rows(series: Mapping[tuple[str, str], Sequence[float]]) -> Iterator[Row]:
    for (measure, label), values in series.items():
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
        figures = {"mean": float(np.mean(values)), "quartile_1": low, "median": median, "quartile_3": high}
        yield {"measure": measure, "label": label, "count": len(values)} | figures


def histogram_rows(series: Mapping[tuple[str, str], Sequence[float]]) -> Iterator[Row]:
    """The bins that hold anything, by their lower edge."""
    for (measure, label), values in series.items():
        bins, counts = np.unique(np.floor(np.divide(values, BIN) + 1e-6), return_counts=True)
        for edge, count in zip((bins * BIN).round(2).tolist(), counts.tolist(), strict=True):
            yield {"measure": measure, "label": label, "bin": edge, "count": count}


def distributions(tokens: Sequence[Row], transitions: Sequence[Row]) -> dict[tuple[str, str], list[float]]:
    series = defaultdict(list)
    for row in sorted(tokens, key=lambda row: row["label"]):
        series["duration", row["label"]].append(row["duration"])
    for row in (row for row in tokens if row["label"] == FEEDBACK and row["after_partner"] is not None):
        series["feedback timing", FEEDBACK].append(row["after_partner"])
    for row in transitions:
        series["change of speaker", "overlap" if row["offset"] < 0 else "gap"].append(row["offset"])
    return series

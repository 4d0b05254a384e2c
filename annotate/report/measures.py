"""Counts, durations and timing. Times are in seconds, and a unit is speech with no pause of 200 ms."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from annotate.corpus.people import People, Person, speakers_of
from annotate.formats.rows import span_rows
from annotate.labels.spans import FEEDBACK, UNSURE, Annotation, Span, is_token
from annotate.labels.tiers import join_units, unit_spans

Row = dict[str, Any]
Annotations = Mapping[str, Annotation]

BIN = 0.05


def _person(people: People, recording: str, speaker: str) -> Person:
    return speakers_of(people, recording).get(speaker) or Person(f"{recording} {speaker}", {})


def _turn_units(tier: Sequence[Span]) -> list[Span]:
    """Feedback alone does not take the floor."""
    units = join_units(tier)
    return unit_spans(s for unit in units if any(s.label not in (FEEDBACK, UNSURE) for s in unit) for s in unit)


def _timing(start: float, partner: Sequence[Span]) -> Row:
    """Against the partner's latest unit to have begun. The offset is negative while that still lasts."""
    begun = bisect_right(partner, start, key=lambda unit: unit.start)
    offset = round(start - partner[begun - 1].end, 4) if begun else None
    return {"partner_speaking": offset is not None and offset < 0 if partner else None, "after_partner": offset}


def token_rows(annotations: Annotations, people: People) -> Iterator[Row]:
    for name, annotation in annotations.items():
        turns = {s: _turn_units(spans) if annotation.marks_speech else [] for s, spans in annotation.tiers.items()}
        for row in (row for row in span_rows(annotation) if is_token(row["label"])):
            who = {"recording": name, "person": _person(people, name, row["speaker"]).id}
            partner = turns.get("B" if row["speaker"] == "A" else "A", [])
            yield who | row | {"duration": round(row["end"] - row["start"], 4)} | _timing(row["start"], partner)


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
                yield row | {f"{k}_" if k in {*row, "recordings"} else k: v for k, v in person.details.items()}


def person_rows(recordings: Iterable[Row]) -> Iterator[Row]:
    """A detail that differs between a person's recordings lists its values."""
    groups = defaultdict(list)
    for row in recordings:
        groups[row["person"], row["label"]].append(row)
    for (person, label), rows in groups.items():
        talking = [row["talking_minutes"] for row in rows]
        totals = (sum(row[name] for row in rows) for name in ("tokens", "minutes"))
        pooled = {"person": person, "label": label, "recordings": len(rows)}
        pooled |= _rates(*totals, None if None in talking else sum(talking))  # type: ignore[call-arg]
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
                yield {"recording": name, "time": start, "to_speaker": speaker, "offset": round(start - held_until, 4)}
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

"""Writes a row for each span, as CSV, TSV, JSON or Audacity's labels, and reads the JSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotate.formats.document import Document, NotLabelsError, Tier, by_speaker, decimal
from annotate.labels.spans import FEEDBACK, NOTES, REJECTED, Annotation, Span
from annotate.labels.tiers import standing_alone
from annotate.support.errors import InputError
from annotate.support.files import read_text
from annotate.support.tables import render_table

FORMAT = "chmm-labels"
VERSION = 1
COLUMNS = ("speaker", "start", "end", "label", "confidence", "alone")


def span_rows(annotation: Annotation) -> Iterator[dict[str, Any]]:
    """`alone` is set for feedback, if speech is marked. Notes have columns if any token has one."""
    notes = [name for name in NOTES if any(getattr(m, name) for s in annotation.tiers for m in annotation.marks(s))]
    marks_speech = annotation.marks_speech
    for speaker, spans in annotation.tiers.items():
        alone = standing_alone(spans)
        marks = {mark.span.place: mark for mark in annotation.marks(speaker) if mark.verdict != REJECTED}
        for span in spans:
            is_alone = span in alone if span.label == FEEDBACK and marks_speech else None
            row = dict(zip(COLUMNS, (speaker, float(span.start), float(span.end), *span[2:], is_alone), strict=True))
            yield row | {name: getattr(marks.get(span.place), name, "") for name in notes}


def render_spreadsheet(annotation: Annotation, path: Path) -> bytes:
    rows = list(span_rows(annotation))
    return render_table(rows, rows[0] if rows else COLUMNS, path.suffix)


def render_audacity(annotation: Annotation, path: Path) -> bytes:
    spans = sorted((span[:3], speaker) for speaker, spans in annotation.tiers.items() for span in spans)
    lines = (
        f"{decimal(start)}\t{decimal(end)}\t{who}: {' '.join(label.split())}\n" for (start, end, label), who in spans
    )
    # An empty file could be one that failed to copy, so a point without a label stands in.
    return ("".join(lines) or "0\t0\t\n").encode()


def render_json(annotation: Annotation, path: Path) -> bytes:
    tiers: dict[str, list[dict[str, Any]]] = {speaker: [] for speaker in annotation.tiers}
    for row in span_rows(annotation):
        tiers[row.pop("speaker")].append(row)
    duration = None if annotation.open_ended else annotation.duration
    stored = {"format": FORMAT, "version": VERSION, "duration": duration, "tiers": tiers}
    return json.dumps(stored, ensure_ascii=False, indent=1).encode()


def _span(stored: Any) -> Span:
    values: Any = map(stored.get, Span._fields) if isinstance(stored, dict) else (*stored, None)
    start, end, label, confidence = values
    if not isinstance(label, str):
        raise TypeError("a label must be text")
    return Span(float(start), float(end), label, None if confidence is None else float(confidence))


def read_json(path: Path) -> Document:
    """Our own layout, in which a span may also be [start, end, label], or a list of rows."""
    try:
        stored = json.loads(read_text(path))
        if isinstance(stored, list) and all(isinstance(row, dict) and "start" in row for row in stored[:1]):
            return by_speaker((str(row["speaker"]), _span(row)) for row in stored)
        if not isinstance(stored, dict) or "tiers" not in stored or stored.get("format", FORMAT) != FORMAT:
            raise NotLabelsError("holds neither tiers nor a list of rows with speaker, start, end and label")
        if str(stored.get("version", VERSION)) != str(VERSION):
            raise InputError(f"is in version {stored['version']} of the format, not {VERSION}; upgrade chmm to read it")
        tiers = [Tier(name, list(map(_span, spans))) for name, spans in stored["tiers"].items()]
        return Document(tiers, None if stored.get("duration") is None else float(stored["duration"]))
    except json.JSONDecodeError as error:
        raise InputError(f"its JSON is damaged or cut short ({error})") from error
    except (TypeError, KeyError, AttributeError) as error:
        raise InputError(f"each span needs a speaker, a start, an end and a label ({error})") from error

"""A row for each span, as spreadsheets and JSON hold them. A token's details and status are columns of its row.

A model's labels also get rows without a label, for what is not in the tier: rejected tokens, and the stretches that
were checked. Their `status` is an entry of the record (see `annotate.labels.record`).
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.formats.document import Tier, by_speaker
from annotate.labels.about import about_labelling
from annotate.labels.labelling import Labelling
from annotate.labels.names import ABOUT_TIER, STATUS, layer_name
from annotate.labels.record import IN_THE_TIER, entry_text, read_entry, stretch_entries
from annotate.labels.spans import DETAILS, FEEDBACK, PROPOSED, SILENCE, Span
from annotate.labels.tiers import standing_alone
from annotate.support.tables import render_table

Row = dict[str, Any]

COLUMNS = ("speaker", "start", "end", "label", "confidence", "alone")
OPTIONAL_COLUMNS = (*DETAILS, STATUS)  # each is written if any row has a value for it


def span_rows(labelling: Labelling) -> list[Row]:
    """`alone` says of feedback whether its unit holds no speech, and is None where speech is not marked."""
    marks_speech = labelling.marks_speech
    rows: list[tuple[str, Span, bool | None]] = []
    for speaker in labelling.tiers:
        own = labelling.of(speaker)
        alone = standing_alone(own.spans)
        unlabelled = [replace(e, label=SILENCE, status=entry_text(e)) for e in (*own.rejected, *stretch_entries(own))]
        for span in sorted([*own.spans, *unlabelled]):
            rows.append((speaker, span, span in alone if span.label == FEEDBACK and marks_speech else None))
    rows += [(name, span, None) for name, spans in labelling.other_tiers.items() for span in spans]
    optional = [name for name in OPTIONAL_COLUMNS if any(getattr(span, name) for _, span, _ in rows)]
    return [_row(*row) | {name: getattr(row[1], name) for name in optional} for row in rows]


def _row(speaker: str, span: Span, alone: bool | None) -> Row:
    values = (speaker, float(span.start), float(span.end), span.label, span.confidence, alone)
    return dict(zip(COLUMNS, values, strict=True))


def render_spreadsheet(labelling: Labelling, path: Path) -> bytes:
    """What the tier "chmm" would say is in the first row of a last column, since a table has no other place."""
    rows = span_rows(labelling)
    if about := about_labelling(labelling):
        rows = rows or [_row(labelling.speakers[0], Span(0, 0, SILENCE), None)]
        rows[0][ABOUT_TIER] = about.text()
    return render_table(rows, rows[0] if rows else COLUMNS, path.suffix)


def tiers_of_rows(rows: Iterable[tuple[str, Span, Mapping[str, str]]]) -> list[Tier]:
    """The speakers' tiers, then the further tiers that the optional columns stand for.

    Each row is a speaker, a span, and the texts of the row's optional columns.
    """
    rows = list(rows)
    # A user's table may have a column named status of its own, with none of our words in it.
    has_statuses = any(cells.get(ABOUT_TIER) or _status_entry(span, cells.get(STATUS, "")) for _, span, cells in rows)
    further = []
    for speaker, span, cells in rows:
        for column, text in cells.items():
            if column == STATUS and text:
                # A status that a slip of the keys has made unclear must not turn a proposal into a person's work.
                text = (_status_entry(span, text) or _status_entry(span, PROPOSED)) if has_statuses else ""
            if text:
                name = ABOUT_TIER if column == ABOUT_TIER else layer_name(speaker, column)
                further.append((name, Span(span.start, span.end, text)))
    return by_speaker([*((speaker, span) for speaker, span, _ in rows), *further])


def _status_entry(span: Span, cell: str) -> str:
    """The text of the record's entry that a row's status stands for, or nothing if it is not one of ours."""
    if span.label:
        return entry_text(replace(span, status=cell)) if cell.lower() in IN_THE_TIER else ""
    return cell if cell and read_entry(replace(span, label=cell)) else ""

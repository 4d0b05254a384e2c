"""A row for each span, as spreadsheets and JSON hold them. A token's details and status are columns of its row.

A model's labels also get rows without a label, for what is not in the tier: rejected tokens, and the stretches that
were checked. Their `status` is an entry of the record (see `annotate.labels.record`). A further column
shows which rows have been edited since they were written (see `annotate.formats.row_records`).
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.formats import row_records
from annotate.formats.document import Document, Statuses, by_speaker
from annotate.formats.row_records import Entry, ReadRow
from annotate.labels.about import about_labelling
from annotate.labels.labelling import Labelling
from annotate.labels.names import ABOUT_TIER, STATUS, layer_name
from annotate.labels.record import IN_THE_TIER, entry_text, read_entry, stretch_entries
from annotate.labels.spans import ACCEPTED, DETAILS, EDITED, FEEDBACK, PROPOSED, SILENCE, Span
from annotate.labels.tiers import standing_alone
from annotate.support.tables import columns_of, render_table

Row = dict[str, Any]

COLUMNS = ("speaker", "start", "end", "label", "confidence", "alone")
OPTIONAL_COLUMNS = (*DETAILS, STATUS)  # each is written if any row has a value for it
RECORD_COLUMN = "chmm record"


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


def rows_with_records(labelling: Labelling) -> list[Row]:
    """The rows of a label file. Those of the speakers whom a model labelled have their record."""
    rows = span_rows(labelling)
    by_model = {speaker for speaker in labelling.tiers if labelling.history(speaker).by_model}
    recorded = [row for row in rows if row["speaker"] in by_model]
    spans = [(row["speaker"], Span(row["start"], row["end"], row["label"])) for row in recorded]
    for row, cell in zip(recorded, row_records.record_cells(spans), strict=True):
        row[RECORD_COLUMN] = cell
    return rows


def render_spreadsheet(labelling: Labelling, path: Path) -> bytes:
    """What the tier "chmm" would say has a column, since a table has no other place for it.

    It is in the first row and in the last, so that either may be deleted.
    """
    rows = rows_with_records(labelling)
    if about := about_labelling(labelling):
        rows = rows or [_row(labelling.speakers[0], Span(0, 0, SILENCE), None)]
        rows[0][ABOUT_TIER] = rows[-1][ABOUT_TIER] = about.text()
    return render_table(rows, columns_of(rows) or COLUMNS, path.suffix)


def document_of_rows(read: Iterable[ReadRow]) -> Document:
    """The speakers' tiers, then the further tiers that the optional columns stand for."""
    rows = list(read)
    # A user's table may have a column named status of its own, with none of our words in it.
    has_statuses = any(cells.get(ABOUT_TIER) or _stated_entry(span, cells.get(STATUS, "")) for _, span, cells in rows)
    # Without the statuses, a record would show every decision as an open proposal.
    records = [row_records.read_cell(cells.get(RECORD_COLUMN, "") if STATUS in cells else "") for *_, cells in rows]
    has_records = any(records)
    if has_records:
        records = row_records.with_present_names(rows, records)
        rows = row_records.unrounded(rows, records)
    further = [
        (ABOUT_TIER if column == ABOUT_TIER else layer_name(speaker, column), Span(span.start, span.end, cells[column]))
        for speaker, span, cells in rows
        for column in (*DETAILS, ABOUT_TIER)
        if cells.get(column)
    ]
    statuses = _status_spans(rows, records) if has_statuses or has_records else []
    tiers = by_speaker([*((speaker, span) for speaker, span, _ in rows), *further, *statuses])
    return Document(tiers, by_speaker=True, statuses=Statuses.WITH_RECORDS if has_records else Statuses.IN_ROWS)


def _status_spans(rows: Sequence[ReadRow], records: Sequence[Sequence[Entry]]) -> list[tuple[str, Span]]:
    """The spans of the speakers' status tiers, each with its tier's name."""
    stated: list[tuple[str, Span]] = []
    as_written = row_records.deleted(records)
    for (speaker, span, cells), record in zip(rows, records, strict=True):
        status = cells.get(STATUS, "")
        is_open = bool(record) and status.lower() not in (ACCEPTED, EDITED)
        if is_open and record[0].span.label:
            as_written.append(record[0])
        elif is_open:  # a label that has been typed into a rejected token's row is not what its status is about
            stated.append((speaker, Span(span.start, span.end, _stated_entry(replace(span, label=SILENCE), status))))
        elif status:
            # A status that a slip of the keys has made unclear must not turn a proposal into a person's work.
            text = _stated_entry(span, status) or _stated_entry(span, PROPOSED)
            stated.append((speaker, Span(span.start, span.end, text)))
    # A row that was copied brings the same entry again, and one whose record was erased passes for deleted.
    taken = {(speaker, span.place) for speaker, span in stated}
    for speaker, span in dict.fromkeys(as_written):
        if (speaker, span.place) not in taken:
            stated.append((speaker, Span(span.start, span.end, entry_text(span))))
    return [(layer_name(speaker, STATUS), span) for speaker, span in stated]


def _stated_entry(span: Span, cell: str) -> str:
    """The text of the record's entry that a row's status stands for, or nothing if it is not one of ours."""
    if span.label:
        return entry_text(replace(span, status=cell)) if cell.lower() in IN_THE_TIER else ""
    return cell if cell and read_entry(replace(span, label=cell)) else ""

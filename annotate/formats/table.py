"""Reads spreadsheets, ELAN's tab-delimited export and Audacity's labels: a span in each row."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from statistics import median

from annotate.formats import audacity
from annotate.formats.document import Document, Statuses, by_speaker
from annotate.formats.nist import only_recording
from annotate.formats.row_records import ReadRow
from annotate.formats.rows import COLUMNS, OPTIONAL_COLUMNS, RECORD_COLUMN, document_of_rows
from annotate.formats.table_layout import Layout, find_layout
from annotate.formats.times import LONGEST_USUAL_SPAN, TimeReader, is_time
from annotate.labels.names import ABOUT_TIER, LETTERS, PHONES, WORDS, fold, layer_name
from annotate.labels.spans import Span
from annotate.support.errors import InputError
from annotate.support.files import decode
from annotate.support.tables import Row, from_text

_TEXT_COLUMNS = (*OPTIONAL_COLUMNS, RECORD_COLUMN, ABOUT_TIER)
_SWALLOWED_ROW = re.compile(r"\n.{0,80}\d[\t;,|]\d")
_NUMBERED = re.compile(r"(.+)\.\d+")
_NO_TIERS = ("duration", "end time")  # how those of ELAN's headings begin that are no tier's name
_FILE_HEADINGS = ("File", "File Path")  # in ELAN's export of several files

_Read = tuple[str | None, Span, dict[str, str]]  # the speaker if the row names one, the span, and the other texts


def read(path: Path, encoding: str | None) -> Document:
    text, is_guessed = decode(path, encoding)
    layout, rows = find_layout(text)
    found = _without_counters(list(_RowReader(layout, rows).read_all()))
    if ABOUT_TIER not in layout.columns:  # in one of ours, times are seconds, and every token may have been rejected
        _require_sense(layout, [span for _, span, _ in found])
    if "speaker" in layout.columns or "label" not in layout.columns:
        document = document_of_rows(ReadRow(speaker or "", span, texts) for speaker, span, texts in found)
    elif any(any(texts.values()) for _, _, texts in found):
        document = document_of_rows(ReadRow(LETTERS[0], span, texts) for _, span, texts in found)
    else:
        tiers = by_speaker(audacity.with_speakers([span for _, span, _ in found]))
        document = Document(tiers, by_speaker=True, statuses=Statuses.IN_ROWS)
    is_nameless = all(speaker is None for speaker, _, _ in found) and len(document.tiers) == 1
    document = document._replace(names_speakers=not is_nameless)
    if not layout.header:  # Audacity's labels and ELAN's export name their status tiers
        document = document._replace(statuses=Statuses.IN_TIERS)
    has_other_columns = not set(layout.header) <= {*COLUMNS, *_TEXT_COLUMNS}
    recording = _elans_file(layout, rows)
    return document._replace(has_other_columns=has_other_columns, recording=recording, is_encoding_guessed=is_guessed)


def _without_counters(found: list[_Read]) -> list[_Read]:
    """Some corpora number each speaker's utterances in the speaker's column, as in Pink.1, Pink.2."""
    if len(found) < 3 or len({speaker for speaker, _, _ in found}) < len(found):
        return found
    names = [match[1] for speaker, _, _ in found if (match := _NUMBERED.fullmatch(speaker or ""))]
    return [(name, *row[1:]) for name, row in zip(names, found, strict=True)] if len(names) == len(found) else found


def _elans_file(layout: Layout, rows: Sequence[Row]) -> str:
    """ELAN can export several files as one table, with the file's name and path at the end of each row."""
    if layout.is_quoted and not set(_FILE_HEADINGS) & set(layout.header):
        return ""
    after = layout.columns["label" if "label" in layout.columns else "start"].place + 1
    files = {PureWindowsPath(cell).stem for row in rows for cell in set(row.cells[after:]) if cell.endswith(".eaf")}
    return only_recording(files)


def _require_sense(layout: Layout, spans: Sequence[Span]) -> None:
    if spans and layout.columns["start"].per_second is None:
        all_whole = all(span.start % 1 == span.end % 1 == 0 for span in spans)
        if all_whole and median(span.duration for span in spans) >= LONGEST_USUAL_SPAN:
            raise InputError(
                "its times look like milliseconds; head their columns start_ms and end_ms, or start_s and end_s"
            )
    if any(span.duration for span in spans) and not any(span.label for span in spans):
        raise InputError("none of its rows has a label; write speech, filler or feedback in each")


class _RowReader:
    def __init__(self, layout: Layout, rows: Sequence[Row]) -> None:
        self._columns, self._header, self._rows, self._times = layout.columns, layout.header, rows, TimeReader()
        self._is_quoted = layout.is_quoted
        # ELAN adds a vocabulary's description only to the rows that have one.
        widths = [len(row.cells) for row in (rows[:1] if layout.is_quoted or "speaker" not in layout.columns else rows)]
        self._width = len(layout.header) or max(widths, default=0)
        # The Montreal Forced Aligner says in this column whether a row is a word or a phone.
        types = (place for place, heading in enumerate(layout.header) if fold(heading) == "type")
        self._aligners_layer = next(types, None) if "speaker" in layout.columns else None
        optional = ("confidence", *_TEXT_COLUMNS)
        self._needed = 1 + max(column.place for role, column in layout.columns.items() if role not in optional)
        # ELAN can export a column for each tier, after the times.
        after_times = (p for p in range(self._needed, len(layout.header)) if layout.header[p] not in _FILE_HEADINGS)
        self._tier_places = [p for p in after_times if not fold(layout.header[p]).startswith(_NO_TIERS)]
        if "label" not in layout.columns and ("speaker" in layout.columns or not self._tier_places):
            raise InputError("has no column named label")

    def read_all(self) -> Iterator[_Read]:
        for line, cells in self._rows:
            try:
                self._require_whole(cells)
                yield from self._read([*cells, *[""] * (max(self._width, self._needed) - len(cells))])
            except InputError as error:
                raise InputError(f"line {line}: {error}") from error

    def _require_whole(self, cells: Sequence[str]) -> None:
        if "label" in self._columns and _SWALLOWED_ROW.search("".join(cells[self._columns["label"].place :])):
            raise InputError("a quotation mark is not closed, so this row runs into the next")
        if any(cells[self._width :]):
            raise InputError(
                f"has {len(cells)} values for {self._width} columns; decimal commas need quotes or semicolons"
            )
        if len(cells) < self._needed and self._header:
            raise InputError(f"has only {len(cells)} values; is the file cut short?")

    def _read(self, cells: Sequence[str]) -> Iterator[_Read]:
        columns = self._columns

        def seconds(role: str) -> float:
            return self._times.seconds(cells[columns[role].place], columns[role].per_second or 1)

        def text(role: str) -> str:
            cell = cells[columns[role].place] if role in columns else ""
            return from_text(cell) if self._is_quoted else cell

        start = seconds("start")
        end = seconds("end") if "end" in columns else round(start + seconds("duration"), 9)
        if "label" not in columns:
            yield from ((self._header[place], Span(start, end, cells[place]), {}) for place in self._tier_places)
            return
        if "speaker" in columns and not text("speaker"):
            raise InputError("names no speaker")
        stated = text("confidence")
        confidence = TimeReader().seconds(stated) if stated and is_time(stated) else None
        texts = {role: text(role) for role in _TEXT_COLUMNS if role in columns}
        speaker = text("speaker")
        if self._aligners_layer is not None and fold(cells[self._aligners_layer]) in (WORDS, PHONES):
            speaker = layer_name(speaker, fold(cells[self._aligners_layer]))
        yield speaker or None, Span(start, end, text("label"), confidence), texts

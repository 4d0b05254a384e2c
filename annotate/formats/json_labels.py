"""Labels as JSON: each speaker's rows under `tiers`."""

import json
from pathlib import Path
from typing import Any

from annotate.formats import recognisers
from annotate.formats.document import Document, NotLabelsError, Tier
from annotate.formats.row_records import ReadRow
from annotate.formats.rows import OPTIONAL_COLUMNS, RECORD_COLUMN, Row, document_of_rows, rows_with_records
from annotate.labels.about import FORMAT, VERSION, about_labelling
from annotate.labels.labelling import Labelling
from annotate.labels.names import ABOUT_TIER
from annotate.labels.spans import Span
from annotate.support.errors import InputError
from annotate.support.files import decode

_PLAIN_VERSION = 1  # says nothing of how the labels were made


def render(labelling: Labelling, path: Path) -> bytes:
    tiers: dict[str, list[Row]] = {name: [] for name in (*labelling.tiers, *labelling.other_tiers)}
    for row in rows_with_records(labelling):
        tiers[row.pop("speaker")].append(row)
    about = about_labelling(labelling)
    stored = json.loads(about.text()) if about else {"format": FORMAT, "version": _PLAIN_VERSION}
    stored |= {"start": labelling.start} if labelling.start else {}
    stored |= {"duration": None if labelling.open_ended else labelling.duration, "tiers": tiers}
    return json.dumps(stored, ensure_ascii=False, indent=1).encode()


def read(path: Path, encoding: str | None) -> Document:
    text, is_guessed = decode(path, encoding)
    return _parse(text)._replace(is_encoding_guessed=is_guessed)


def _parse(text: str) -> Document:
    """Our own layout, in which a span may also be [start, end, label], or a list of rows, or a recogniser's."""
    try:
        stored = json.loads(text)
        if isinstance(stored, dict) and recognisers.is_aligners(stored):
            return recognisers.read_aligners(stored)
        if isinstance(stored, dict) and recognisers.is_whispers(stored):
            return recognisers.read_whispers(stored)
        if isinstance(stored, list) and all(isinstance(row, dict) and "start" in row for row in stored[:1]):
            document = document_of_rows(_read_row(str(row["speaker"]), row) for row in stored)
            return document._replace(has_other_columns=True)
        if not isinstance(stored, dict) or "tiers" not in stored or stored.get("format", FORMAT) != FORMAT:
            raise NotLabelsError("holds neither tiers nor a list of rows with speaker, start, end and label")
        return _read_own_layout(stored)
    except json.JSONDecodeError as error:
        raise InputError(f"its JSON is damaged or cut short ({error})") from error
    except (TypeError, KeyError, AttributeError) as error:
        raise InputError(f"each span needs a speaker, a start, an end and a label ({error})") from error


def _read_own_layout(stored: dict[str, Any]) -> Document:
    version, written = float(stored.get("version", _PLAIN_VERSION)), stored.pop("tiers")
    if version not in (_PLAIN_VERSION, VERSION):
        raise InputError(f"is in version {version:g} of the format, not {VERSION}; upgrade chmm to read it")
    found = document_of_rows(_read_row(name, row) for name, rows in written.items() for row in rows)
    # A speaker without rows has a tier all the same, in its place.
    empty = {name.strip(): Tier(name.strip(), []) for name in written}
    tiers = list((empty | {tier.name: tier for tier in found.tiers}).values())
    duration, start = stored.pop("duration", None), float(stored.pop("start", 0))
    if version == VERSION:
        tiers.append(Tier(ABOUT_TIER, [Span(0, 0, json.dumps(stored))]))
    return Document(tiers, None if duration is None else float(duration), start=start, statuses=found.statuses)


def _read_row(speaker: str, row: Any) -> ReadRow:
    if not isinstance(row, dict):
        row = dict(zip(("start", "end", "label"), row, strict=True))
    if not isinstance(row["label"], str):
        raise TypeError("a label must be text")
    confidence = None if row.get("confidence") is None else float(row["confidence"])
    cells = {name: str(row[name]).strip() for name in (*OPTIONAL_COLUMNS, RECORD_COLUMN) if row.get(name)}
    return ReadRow(speaker, Span(float(row["start"]), float(row["end"]), row["label"], confidence), cells)

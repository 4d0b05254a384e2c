"""NIST's RTTM and CTM.

A label goes in the orthography field of a SPEAKER line, which diarisation tools pass over. The further tiers go in
comments, each of which holds a tier's name, a start, an end and a text. Spaces in a field are written as %20.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from annotate.formats.document import Document, by_speaker, decimal
from annotate.formats.further_tiers import further_tiers
from annotate.formats.times import TimeReader
from annotate.labels.labelling import Labelling
from annotate.labels.names import LETTERS
from annotate.labels.spans import SPEECH, Span
from annotate.support.errors import InputError
from annotate.support.files import read_text

_NOTHING = "<NA>"
_OUR_COMMENT = [";;", "chmm-tier"]
_RTTM_FIELDS, _CTM_FIELDS = 8, 5  # that a line must have


class _Line(NamedTuple):
    recording: str
    speaker: str
    start: str
    duration: str
    label: str


def _read(path: Path, fewest: int, parse: Callable[[list[str]], _Line | None]) -> list[tuple[str, Span]]:
    rows, recordings, times = [], set(), TimeReader()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.split()
        try:
            if fields[: len(_OUR_COMMENT)] == _OUR_COMMENT:
                rows.append(_read_comment(fields))
            elif not fields or fields[0].startswith((";;", "#")):
                continue
            elif len(fields) < fewest:
                raise InputError(f"has {len(fields)} fields, and needs {fewest}; is the file cut short?")
            elif parsed := parse(fields):
                recordings.add(parsed.recording)
                start = times.seconds(parsed.start)
                end = round(start + times.seconds(parsed.duration), 9)
                rows.append((parsed.speaker, Span(start, end, parsed.label)))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from error
    if len(recordings) > 1:
        some = ", ".join(sorted(recordings)[:3])
        raise InputError(f"covers several recordings ({some}); give each a file of its own")
    return rows


def _read_comment(fields: list[str]) -> tuple[str, Span]:
    try:
        name, start, end, text = fields[len(_OUR_COMMENT) :]
        return unquote(name), Span(float(start), float(end), unquote(text))
    except ValueError as error:
        raise InputError("this comment of chmm's is damaged or cut short") from error


def _rttm_line(fields: list[str]) -> _Line | None:
    kind, recording, _, start, duration, label, _, speaker = fields[:_RTTM_FIELDS]
    if start.upper() == _NOTHING:  # a speaker's details
        return None
    tier = unquote(speaker) if kind.upper() == "SPEAKER" else f"{speaker} {kind}"
    return _Line(recording, tier, start, duration, SPEECH if label.upper() == _NOTHING else unquote(label))


def read_rttm(path: Path) -> Document:
    return Document(by_speaker(_read(path, _RTTM_FIELDS, _rttm_line)), by_speaker=True)


def read_ctm(path: Path) -> Document:
    """Channels 1, 2, 3 and so on are A, B, C, unless there is a channel 0."""
    rows = _read(path, _CTM_FIELDS, lambda fields: _Line(*fields[:_CTM_FIELDS]))
    counts_from_zero = any(channel == "0" for channel, _ in rows)
    names = {} if counts_from_zero else {str(number): letter for number, letter in enumerate(LETTERS, 1)}
    return Document(by_speaker((names.get(channel, channel), span) for channel, span in rows), by_speaker=True)


def _field(text: str) -> str:
    return re.sub(r"[\s%]|^<", lambda match: quote(match[0]), text)


def _rttm_lines(labelling: Labelling, recording: str) -> Iterator[str]:
    for speaker, spans in labelling.tiers.items():
        for span in spans:
            times = f"{decimal(span.start)} {decimal(round(span.duration, 9))}"
            label = _NOTHING if span.label == SPEECH else _field(span.label)
            confidence = _NOTHING if span.confidence is None else span.confidence
            yield f"SPEAKER {_field(recording)} 1 {times} {label} <NA> {_field(speaker)} {confidence} <NA>\n"
    for tier in further_tiers(labelling):
        for span in tier.spans:
            fields = (_field(tier.name), decimal(span.start), decimal(span.end), _field(span.label))
            yield " ".join([*_OUR_COMMENT, *fields]) + "\n"


def render_rttm(labelling: Labelling, path: Path) -> bytes:
    return ("".join(_rttm_lines(labelling, path.stem)) or ";; no speech\n").encode()

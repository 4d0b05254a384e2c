"""NIST's RTTM and CTM. A label goes in the orthography field of a SPEAKER line, which diarisation tools pass over."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote

from annotate.formats.document import Document, by_speaker, decimal
from annotate.formats.times import TimeReader
from annotate.labels.spans import SPEECH, Annotation, Span
from annotate.support.errors import InputError
from annotate.support.files import read_text

_NOTHING = "<NA>"

_Line = tuple[str, str, str, str, str]  # recording, speaker, start, duration, label


def _read(path: Path, fewest: int, parse: Callable[[list[str]], _Line | None]) -> list[tuple[str, Span]]:
    rows, recordings, times = [], set(), TimeReader()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (fields := line.split()) or fields[0].startswith((";;", "#")):
            continue
        try:
            if len(fields) < fewest:
                raise InputError(f"has {len(fields)} fields, and needs {fewest}; is the file cut short?")
            if parsed := parse(fields):
                recording, speaker, start, duration, label = parsed
                recordings.add(recording)
                first = times.seconds(start)
                rows.append((speaker, Span(first, round(first + times.seconds(duration), 9), label)))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from error
    if len(recordings) > 1:
        raise InputError(
            f"covers several recordings ({', '.join(sorted(recordings)[:3])}); give each a file of its own"
        )
    return rows


def _rttm_line(fields: list[str]) -> _Line | None:
    kind, recording, _, start, duration, label, _, speaker = fields[:8]
    if start.upper() == _NOTHING:  # a speaker's details
        return None
    tier = unquote(speaker) if kind.upper() == "SPEAKER" else f"{speaker} {kind}"
    return recording, tier, start, duration, SPEECH if label.upper() == _NOTHING else unquote(label)


def read_rttm(path: Path) -> Document:
    return by_speaker(_read(path, 8, _rttm_line))


def read_ctm(path: Path) -> Document:
    """Channels 1 and 2 are A and B."""
    rows = _read(path, 5, lambda fields: (fields[0], fields[1], fields[2], fields[3], fields[4]))
    names = {} if any(channel == "0" for channel, _ in rows) else {"1": "A", "2": "B"}
    return by_speaker((names.get(channel, channel), span) for channel, span in rows)


def _field(text: str) -> str:
    return re.sub(r"[\s%]|^<", lambda match: quote(match[0]), text)


def render_rttm(annotation: Annotation, path: Path) -> bytes:
    lines = (
        f"SPEAKER {_field(path.stem)} 1 {decimal(span.start)} {decimal(round(span.duration, 9))} "
        f"{_NOTHING if span.label == SPEECH else _field(span.label)} <NA> {_field(speaker)} "
        f"{_NOTHING if span.confidence is None else span.confidence} <NA>\n"
        for speaker, spans in annotation.tiers.items()
        for span in spans
    )
    return ("".join(lines) or ";; no speech\n").encode()

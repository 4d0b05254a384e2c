"""SRT and WebVTT subtitles, as tiers of utterances."""

import html
import io
import re
from collections.abc import Iterator
from pathlib import Path

import webvtt

from annotate.formats.document import Document, by_speaker
from annotate.formats.times import TimeReader
from annotate.labels.names import words_tier
from annotate.labels.spans import Span
from annotate.support.errors import InputError
from annotate.support.files import decode

_TIMING = re.compile(r"^.*\d\s*-->\s*\d", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.\S+)?\s+([^>]*)>")
_MARKUP = re.compile(r"</?\w[^>]*>|\{\\[^}]*\}")
# WhisperX writes "[SPEAKER_00]: Hello", and Zoom "Anna Berg: Hello".
_NAMED = re.compile(r"(?:\[([^]]{1,40})\]|([^:.,!?\[\]]{1,40})):\s+(.*)", re.DOTALL)


def read(path: Path, encoding: str | None) -> Document:
    text, is_guessed = decode(path, encoding)
    try:
        cues = webvtt.from_buffer(io.StringIO(text, newline=None), format=path.suffix.lower().lstrip(".")).captions
    except webvtt.WebVTTError as error:
        raise InputError(f"its subtitles are damaged or cut short ({error})") from error
    if len(cues) < (timings := len(_TIMING.findall(text))) - _empty_cues(text):
        raise InputError(f"only {len(cues)} of its {timings} subtitles can be read; each needs a blank line before it")
    rows = [row for cue in cues for row in _voices(cue)]
    # One "Note: " in running text names nobody.
    named = [None if speaker else _NAMED.fullmatch(span.label) for speaker, span in rows]
    if 2 * sum(map(bool, named)) > len(rows):
        rows = [
            (match[1] or match[2], Span(span.start, span.end, match[3])) if match else (speaker, span)
            for match, (speaker, span) in zip(named, rows, strict=True)
        ]
    tiers = by_speaker((words_tier(speaker), span) for speaker, span in rows)
    return Document(tiers, by_speaker=True, is_encoding_guessed=is_guessed)


def _empty_cues(text: str) -> int:
    return len(re.findall(r"-->.*(?:\n\s*\n|\s*\Z)", text))


def _voices(cue: webvtt.Caption) -> Iterator[tuple[str, Span]]:
    """What each voice says in it. The name is empty where there is no tag."""
    start, end = (TimeReader().seconds(time) for time in (cue.start, cue.end))
    parts = ["", *_VOICE.split(" ".join(cue.lines))]
    for name, marked_up in zip(parts[::2], parts[1::2], strict=True):
        if said := " ".join(html.unescape(_MARKUP.sub("", marked_up)).split()):
            yield html.unescape(name), Span(start, end, said)

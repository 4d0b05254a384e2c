"""NIST's CTM: a line for each word, with its recording, channel, start, duration, spelling and perhaps confidence."""

import re
from pathlib import Path

from annotate.formats.document import Document, by_speaker
from annotate.formats.nist import NOTHING, SPACE_IN_A_NAME, each_line, only_recording, timed
from annotate.formats.times import TimeReader, is_time
from annotate.labels.names import LETTERS
from annotate.labels.spans import Span
from annotate.support.errors import InputError
from annotate.support.files import decode

_FEWEST_FIELDS = 5
_NO_WORD = "@"  # as one of some alternatives
_OPTIONAL = re.compile(r"\((.+)\)")  # a word that a recogniser may omit, as fillers usually are
_IS_READ_AFTER = {"<ALT_BEGIN>": True, "<ALT>": False, "<ALT_END>": True}


def read(path: Path, encoding: str | None) -> Document:
    """Channels 1, 2, 3 and so on are A, B, C, unless there is a channel 0. Of alternatives, the first is read."""
    text, is_guessed = decode(path, encoding)
    rows, recordings, times = list[tuple[str, Span]](), set[str](), TimeReader()
    is_read: dict[str, bool] = {}  # for each channel

    def take(fields: list[str]) -> None:
        if fields[0].startswith((";;", "#")):
            return
        if len(fields) < _FEWEST_FIELDS:
            raise InputError(f"has {len(fields)} fields, and needs {_FEWEST_FIELDS}; is the file cut short?")
        recording, channel, start, duration, word, *rest = fields
        if rest and not is_time(rest[0]) and rest[0].upper() not in ("NA", NOTHING):
            raise InputError(f"its sixth field, {rest[0]!r:.40}, is no confidence; {SPACE_IN_A_NAME}")
        recordings.add(recording)
        if word.upper() in _IS_READ_AFTER:
            is_read[channel] = _IS_READ_AFTER[word.upper()]
        elif is_read.get(channel, True) and word != _NO_WORD:
            optional = _OPTIONAL.fullmatch(word)
            rows.append((channel, timed(start, duration, optional[1] if optional else word, times)))

    each_line(text, take)
    if not all(is_read.values()):
        raise InputError("an <ALT> has no <ALT_END>; is the file cut short?")
    counts_from_zero = any(channel == "0" for channel, _ in rows)
    names = {} if counts_from_zero else {str(number): letter for number, letter in enumerate(LETTERS, 1)}
    tiers = by_speaker((names.get(channel, channel), span) for channel, span in rows)
    return Document(tiers, by_speaker=True, recording=only_recording(recordings), is_encoding_guessed=is_guessed)

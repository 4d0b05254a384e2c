"""NIST's RTTM, as its validator and md-eval take it.

SPEAKER lines cover all of a person's talk, and fillers and feedback have further lines of their own. What RTTM has no
type for goes in comments, each of which holds a tier's name, a start, an end and a text. Spaces in a field are %20.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from annotate.formats.document import Document, Tier, by_speaker, decimal
from annotate.formats.further_tiers import further_tiers
from annotate.formats.nist import NOTHING, SPACE_IN_A_NAME, each_line, only_recording, timed
from annotate.formats.times import TimeReader
from annotate.labels.labelling import Labelling
from annotate.labels.names import WORDS, layer_name
from annotate.labels.spans import FEEDBACK, FILLER, SPEECH, Span
from annotate.labels.tiers import TOUCHING, merged, overlay, under
from annotate.support.errors import InputError
from annotate.support.files import decode

_OUR_COMMENT = [";;", "chmm-tier"]
_FEWEST_FIELDS, _MOST_FIELDS = 8, 10
_DECIMALS = 9
_WITHOUT_LENGTH = ("SPKR-INFO", "IP", "CB")
# The types and subtypes that are tokens. The first two mark words, and the others whole stretches of them.
_TOKENS = {
    ("LEXEME", "fp"): FILLER,
    ("SU", "backchannel"): FEEDBACK,
    ("FILLER", "filled_pause"): FILLER,
    ("FILLER", "discourse_response"): FEEDBACK,
}


class _Line(NamedTuple):
    kind: str
    subtype: str
    span: Span  # its label is the orthography, or empty


def read(path: Path, encoding: str | None) -> Document:
    text, is_guessed = decode(path, encoding)
    lines: dict[str, list[_Line]] = defaultdict(list)
    comments, recordings, times = list[tuple[str, Span]](), set[str](), TimeReader()

    def take(fields: list[str]) -> None:
        if fields[: len(_OUR_COMMENT)] == _OUR_COMMENT:
            comments.append(_read_comment(fields))
        elif not fields[0].startswith((";;", "#")):
            recording, speaker, line = _read_line(fields, times)
            recordings.add(recording)
            lines[speaker].append(line)

    each_line(text, take)
    rows = [row for speaker, own in lines.items() if speaker for row in _rows(speaker, own)]
    used = {"SPEAKER", "LEXEME", *_WITHOUT_LENGTH, "SU"}
    unused = {line.kind for own in lines.values() for line in own if (line.kind, line.subtype) not in _TOKENS} - used
    return Document(
        [_with_covering_labels(tier, lines) for tier in by_speaker([*rows, *comments])],
        by_speaker=True,
        recording=unquote(only_recording(recordings)),
        passed_over=[f"its lines of the type {', '.join(sorted(unused))} are not read"] if unused else [],
        is_encoding_guessed=is_guessed,
    )


def _read_comment(fields: list[str]) -> tuple[str, Span]:
    try:
        name, start, end, text = fields[len(_OUR_COMMENT) :]
        return unquote(name), Span(float(start), float(end), unquote(text))
    except ValueError as error:
        raise InputError("this comment of chmm's is damaged or cut short") from error


def _read_line(fields: list[str], times: TimeReader) -> tuple[str, str, _Line]:
    """The recording, the speaker if there is one, and the rest."""
    if len(fields) < _FEWEST_FIELDS:
        raise InputError(f"has {len(fields)} fields, and needs {_FEWEST_FIELDS}; is the file cut short?")
    kind, recording, _, start, duration, *texts = fields[:_FEWEST_FIELDS]
    orthography, subtype, speaker = ("" if text.upper() == NOTHING else unquote(text) for text in texts)
    kind = kind.upper()
    if len(fields) > _MOST_FIELDS or (kind == "SPEAKER" and not speaker):
        raise InputError(
            f"its {len(fields)} fields are not those of RTTM, whose eighth is the speaker; {SPACE_IN_A_NAME}"
        )
    span = Span(0, 0, "") if kind in _WITHOUT_LENGTH else timed(start, duration, orthography, times)
    return recording, speaker, _Line(kind, subtype.lower(), span)


def _rows(speaker: str, lines: Sequence[_Line]) -> Iterator[tuple[str, Span]]:
    """The speaker's turns and tokens, which overlap, and then their words."""
    yield speaker, Span(0, 0, "")  # so that someone who says nothing has a tier too
    turns = [line.span for line in lines if line.kind == "SPEAKER"]
    # Turns that merely touch stay apart. chmm 0.1.0 put a token's label in the orthography of a turn.
    plain = merged((turn for turn in turns if not turn.label and turn.duration > 0), SPEECH, gap=-TOUCHING)
    faulty = [Span(turn.start, turn.end, SPEECH) for turn in turns if not turn.label and not turn.duration > 0]
    tokens = [turn for turn in turns if turn.label]
    for kind, label in _TOKENS.items():
        known, own = overlay(tokens), (line.span for line in lines if (line.kind, line.subtype) == kind)
        tokens += [Span(span.start, span.end, label) for span in own if not under(known, span)]
    yield from ((speaker, span) for span in (*plain, *faulty, *tokens))
    words = (line.span for line in lines if line.kind == "LEXEME" and line.span.label)
    yield from ((layer_name(speaker, WORDS), word) for word in words)


def _with_covering_labels(tier: Tier, speakers: dict[str, list[_Line]]) -> Tier:
    """In a speaker's tier, all other labels cover the speech."""
    if tier.name not in speakers:
        return tier
    proper = [span for span in tier.spans if span.duration > 0]
    return tier._replace(spans=[*overlay(proper), *(span for span in tier.spans if not span.duration > 0)])


def render(labelling: Labelling, path: Path) -> bytes:
    recording = _field(labelling.recording or (labelling.media[0] if labelling.media else path).stem)
    lines, comments = [], further_tiers(labelling)
    for speaker, spans in labelling.tiers.items():
        lines.append(f"SPKR-INFO {recording} 1 <NA> <NA> <NA> unknown {_field(speaker)} <NA> <NA>")
        for kind, subtype, span in _speakers_lines(spans):
            start, end = round(span.start, _DECIMALS), round(span.end, _DECIMALS)
            duration = NOTHING if kind in _WITHOUT_LENGTH else decimal(round(end - start, _DECIMALS))
            confidence = NOTHING if span.confidence is None else decimal(span.confidence)
            lines.append(
                f"{kind} {recording} 1 {decimal(start)} {duration} <NA> {subtype} {_field(speaker)} {confidence} <NA>"
            )
        others = (span for span in spans if span.label not in (SPEECH, FILLER, FEEDBACK))
        comments.append(
            Tier(speaker, [Span(round(s.start, _DECIMALS), round(s.end, _DECIMALS), s.label) for s in others])
        )
    for tier in comments:
        for span in tier.spans:
            fields = (_field(tier.name), decimal(span.start), decimal(span.end), _field(span.label))
            lines.append(" ".join([*_OUR_COMMENT, *fields]))
    return "".join(f"{line}\n" for line in lines or [";; no speech"]).encode()


def _field(text: str) -> str:
    return re.sub(r"[\s%]|^<", lambda match: quote(match[0]), text)


def _speakers_lines(spans: Sequence[Span]) -> Iterator[_Line]:
    """The validator wants each word in a unit (SU), and each FILLER with a word and a point of interruption (IP)."""
    turns: list[Span] = []
    for before, span in zip([None, *spans], spans, strict=False):
        goes_on = before and before.end == span.start and not before.label == span.label == SPEECH
        turns.append(Span(turns.pop().start if goes_on else span.start, span.end, SPEECH))
    lines = [_Line("SPEAKER", NOTHING, turn) for turn in turns]
    kinds = {
        FILLER: [("SU", "unannotated"), ("IP", "filler"), ("FILLER", "filled_pause"), ("LEXEME", "fp")],
        FEEDBACK: [("SU", "backchannel"), ("LEXEME", "interjection")],
    }
    lines += [_Line(kind, subtype, span) for span in spans for kind, subtype in kinds.get(span.label, ())]
    return iter(sorted(lines, key=lambda line: line.span.start))

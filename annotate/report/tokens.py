"""A row for each token, with what lies around it. In a group, a speaker's partner is everyone else."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice

from annotate.corpus.people import People, person_of
from annotate.labels.labelling import Labelling
from annotate.labels.spans import FEEDBACK, PROPOSED, SPEECH, UNSURE, Span, is_token
from annotate.labels.tiers import TOUCHING, join_units, merged, overlapping, shared_time
from annotate.report.measures import DIGITS, Annotations, Row, turn_units

COLUMNS = (
    *("recording", "person", "speaker", "start", "end", "label", "confidence", "alone", "form", "subtype", "note"),
    *("status", "verdict", "duration", "partner_speaking", "after_partner", "pause_before", "pause_after", "position"),
    *("words_before", "words_after"),
)
UNCHECKED = "unchecked"

_VERDICTS = {PROPOSED: UNCHECKED, "": "manual"}
_POSITIONS = {(True, True): "alone", (True, False): "initial", (False, False): "medial", (False, True): "final"}
_WORDS_AROUND = 3
_FARTHEST_WORD = 5.0  # seconds


def token_rows(annotations: Annotations, people: People) -> Iterator[Row]:
    for name, labels in annotations.items():
        turns = {s: turn_units(spans) if labels.marks_speech else [] for s, spans in labels.tiers.items()}
        for speaker in labels.tiers:
            person = person_of(people, name, speaker)
            others = merged((unit for other in turns if other != speaker for unit in turns[other]), SPEECH)
            for token, context in _in_context(labels, speaker):
                row: Row = {"recording": name, "person": person.id if person else "", "speaker": speaker}
                row |= {column: getattr(token, column) for column in Span.__match_args__} | context
                row |= {"verdict": _VERDICTS.get(token.status, token.status), "duration": round(token.duration, DIGITS)}
                row |= _timing(token.start, others) | _words_around(token, labels.words.get(speaker, ()))
                yield {column: row.get(column) for column in COLUMNS}


def _in_context(labels: Labelling, speaker: str) -> Iterator[tuple[Span, Row]]:
    """Pauses and units are in the speaker's own talk. They are not known beside ?, or if speech is not marked."""
    tier, marks_speech, position = labels.of(speaker).spans, labels.marks_speech, 0
    for unit in join_units(tier):
        has_speech = any(span.label == SPEECH for span in unit)
        for span in unit:
            before, after = tier[max(position - 1, 0) : position], tier[position + 1 : position + 2]
            position += 1
            if not is_token(span.label):
                continue
            context = {
                "alone": not has_speech if span.label == FEEDBACK else None,
                "pause_before": _pause(span, before),
                "pause_after": _pause(span, after),
                "position": _POSITIONS[span is unit[0], span is unit[-1]],
            }
            yield span, context if marks_speech else {}


def _pause(token: Span, neighbour: Sequence[Span]) -> float | None:
    known = [span for span in neighbour if span.label != UNSURE]
    return round(max(0.0, -shared_time(token, known[0])), DIGITS) if known else None


def _timing(start: float, others: Sequence[Span]) -> Row:
    """Against the latest stretch of the others' talk to have begun. The offset is negative while that still lasts."""
    begun = bisect_right(others, start, key=lambda unit: unit.start)
    offset = round(start - others[begun - 1].end, DIGITS) if begun else None
    is_speaking = offset is not None and offset < 0
    return {"partner_speaking": is_speaking if others else None, "after_partner": offset}


def _words_around(token: Span, words: Sequence[Span]) -> Row:
    """Where the token lies within a whole utterance, its place among the words is not known."""
    inside = overlapping(words, token.start + TOUCHING, token.end - TOUCHING)
    if any(len(word.label.split()) > 1 for word in words[inside]):
        return {}
    near = overlapping(words, token.start - _FARTHEST_WORD, token.end + _FARTHEST_WORD)
    # A word that only reaches into the token is its neighbour.
    apart = [word for word in words[near] if 2 * shared_time(word, token) < min(word.duration, token.duration)]
    before = (text for word in apart[::-1] if word.start < token.start for text in word.label.split()[::-1])
    after = (text for word in apart if word.start >= token.start for text in word.label.split())
    return {
        "words_before": " ".join(list(islice(before, _WORDS_AROUND))[::-1]),
        "words_after": " ".join(islice(after, _WORDS_AROUND)),
    }

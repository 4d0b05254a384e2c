"""What a person's decisions do to one speaker's labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotate.labels.spans import ACCEPTED, REJECTED, SILENCE, SPEECH, Mark, Span, is_token
from annotate.labels.tiers import overlapping, paint, unit_spans
from annotate.support.errors import InputError

REASONS = {"cross-talk": SILENCE, "non-speech sound": SILENCE, "prolongation": SPEECH, "inside own talk": SPEECH}
PROPOSED, NEAR_MISS = "proposed", "near miss"
_HEARD_AROUND = 0.1  # seconds on each side of a token that its check covers
_TOUCHING = 1e-3


class ConflictError(InputError):
    """The decision was about labels that have since changed."""


@dataclass(frozen=True)
class Lane:
    """Labels stay as the file spells them, and `classes` says what each means."""

    spans: Sequence[Span]
    marks: Sequence[Mark]
    checked: Sequence[Span] | None  # None if the labels are a person's anyway
    candidates: Sequence[Span]  # the model's proposals and near misses, in order
    classes: Mapping[str, str]
    speech: str  # the file's label for it; empty if the file marks only tokens

    def _is_token(self, span: Span) -> bool:
        return is_token(self.classes.get(span.label, span.label))

    def tokens(self, start: float = 0, end: float = float("inf")) -> list[Span]:
        inner = overlapping(self.spans, start + _TOUCHING / 2, end - _TOUCHING / 2)
        return [span for span in self.spans[inner] if self._is_token(span)]

    def items(self, start: float = 0, end: float = float("inf")) -> Iterator[dict[str, Any]]:
        """What there is to step through in a stretch: tokens, rejected ones, and near misses."""
        marks = {mark.span.place: mark for mark in self.marks if mark.end > start and mark.start < end}
        candidates = self.candidates[overlapping(self.candidates, start, end)]

        def item(span: Span, status: str, mark: Mark | None) -> dict[str, Any]:
            near = self.candidates[overlapping(self.candidates, span.start, span.end)]
            notes = (mark or Mark(*span[:3], ""))._asdict() | span._asdict()
            del notes["verdict"]
            return notes | {"status": status, "confidence": near[0].confidence if near else None}

        for span in self.tokens(start, end):
            mark = marks.pop(span.place, None)
            yield item(span, ACCEPTED if mark and mark[2:4] == (span.label, ACCEPTED) else PROPOSED, mark)
        rejected = sorted(m for m in marks.values() if m.verdict == REJECTED and not self.tokens(m.start, m.end))
        yield from (item(mark.span, REJECTED, mark) for mark in rejected)
        for span in candidates:
            if not self.tokens(span.start, span.end) and not rejected[overlapping(rejected, span.start, span.end)]:
                yield item(span, NEAR_MISS, None)

    def decide(self, was: Span | None, status: str | None, mark: Mark) -> "Lane":
        """`was` is the item as the page showed it, with its `status`. Without one, the token is new."""
        if was:
            now = [
                (Span(i["start"], i["end"], "").place, i["label"], i["status"]) for i in self.items(was.start, was.end)
            ]
            if (was.place, was.label, status) not in now:
                raise ConflictError(f"the token at {was.start:.2f} s was changed elsewhere")
        own = [span for span in self.tokens(was.start, was.end) if span.place == was.place] if was else []
        if own and mark.span.place == own[0].place:
            mark = mark._replace(start=own[0].start, end=own[0].end)
        spans = list(self.spans)
        if mark.verdict == REJECTED:
            if own or mark.reason:
                filling = self.speech if REASONS.get(mark.reason, SPEECH) else SILENCE
                paint(spans, Span(*(own[0] if own else mark)[:2], filling))
        elif own or mark.verdict == ACCEPTED:
            if any(other not in own for other in self.tokens(mark.start, mark.end)):
                raise InputError("that would overlap another token")
            if own:
                self._vacate(spans, own[0], mark.span)
            paint(spans, mark.span)
        gone = (mark.span.place, was.place if was else None)
        lane = replace(self, spans=spans, marks=sorted([*(m for m in self.marks if m.span.place not in gone), mark]))
        reach = [*mark[:2], *(was[:2] if was else ())]
        return lane._check(min(reach) - _HEARD_AROUND, max(reach) + _HEARD_AROUND) if mark.verdict else lane

    def _vacate(self, spans: list[Span], old: Span, new: Span) -> None:
        """Speech that touched the token grows into the room that it leaves."""
        paint(spans, old._replace(label=SILENCE))
        for span in spans[overlapping(spans, old.start - _TOUCHING, old.end + _TOUCHING)]:
            if not self._is_token(span):
                before = span.start < old.start
                paint(
                    spans,
                    span._replace(end=max(span.end, min(new.start, old.end)))
                    if before
                    else span._replace(start=min(span.start, max(new.end, old.start))),
                )

    def hear(self, start: float, end: float) -> "Lane":
        """A person has listened to all of this stretch and found nothing more to change."""
        open_tokens = [
            i for i in self.items(start, end) if i["status"] == PROPOSED and start <= i["start"] and i["end"] <= end
        ]
        marks = {mark.span.place: mark for mark in self.marks}
        for mark in (Mark(verdict=ACCEPTED, **{f: i[f] for f in Mark._fields if f != "verdict"}) for i in open_tokens):
            marks[mark.span.place] = mark
        return replace(self, marks=sorted(marks.values()))._check(start, end)

    def _check(self, start: float, end: float) -> "Lane":
        """Never over a token that still awaits its decision."""
        if self.checked is None:
            return self
        heard, checked = [Span(round(max(start, 0), 6), round(end, 6), SPEECH)], list(self.checked)
        for item in (item for item in self.items(start, end) if item["status"] == PROPOSED):
            paint(heard, Span(item["start"], item["end"], SILENCE))
        for span in heard:
            paint(checked, span)
        return replace(self, checked=unit_spans(checked, _TOUCHING))

"""What a person's decisions do to one speaker's labels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from annotate.labels.history import CHECKED, LISTENED, SpeakerLabels, around
from annotate.labels.spans import ACCEPTED, EDITED, PROPOSED, REJECTED, SILENCE, SPEECH, Span
from annotate.labels.tiers import TOUCHING, merged, overlapping, paint, shared_time, under, without
from annotate.support.errors import InputError

# Why a token may be rejected, and what its stretch then becomes.
REASONS = {"cross-talk": SILENCE, "non-speech sound": SILENCE, "prolongation": SPEECH, "inside own talk": SPEECH}
NEAR_MISS = "near miss"
EVERYTHING = Span(0, float("inf"), CHECKED)


class ConflictError(InputError):
    """The decision was about labels that have since changed."""


class _Candidates(NamedTuple):
    proposals: Sequence[Span]
    near_misses: Sequence[Span]

    def at(self, span: Span) -> list[Span]:
        return sorted([*under(self.proposals, span), *under(self.near_misses, span)])


@dataclass(frozen=True)
class Lane:
    """One speaker's labels under review. They stay as the file spells them."""

    labels: SpeakerLabels
    speech: str  # the file's label for speech; empty if the file marks only tokens

    @property
    def _candidates(self) -> _Candidates:
        return _Candidates(self.labels.history.proposals, self.labels.history.near_misses)

    def items(self, within: Span = EVERYTHING) -> Iterator[Span]:
        """What there is to step through in a stretch. Each is proposed, accepted, rejected or a near miss."""
        tokens, rejected = self.labels.tokens, self.labels.rejected

        def shown(span: Span, status: str) -> Span:
            near = self._candidates.at(span)
            return replace(span, status=status, confidence=near[0].confidence if near else span.confidence)

        for token in under(tokens, within):
            yield shown(token, ACCEPTED if token.status in (ACCEPTED, EDITED) else PROPOSED)
        for token in under(rejected, within):
            yield shown(token, REJECTED)
        for candidate in self._candidates.at(within):
            if not under(tokens, candidate) and not under(rejected, candidate):
                yield shown(candidate, NEAR_MISS)

    def decide(self, was: Span | None, now: Span) -> Lane:
        """Make the item that the page showed as `was` into `now`. Without a `was`, the token is new.

        The status of `now` is the verdict. With none, a token is moved or written about, and stays open.
        """
        if was and not any((i.place, i.label, i.status) == (was.place, was.label, was.status) for i in self.items(was)):
            raise ConflictError(f"the token at {was.start:.2f} s was changed elsewhere")
        own = (
            next((token for token in under(self.labels.tokens, was) if token.place == was.place), None) if was else None
        )
        if own and (now.place == own.place or now.status == REJECTED):
            now = replace(now, start=own.start, end=own.end)  # the page's times are rounded
        spans, history = list(self.labels.spans), self.labels.history
        rejected = [span for span in self.labels.rejected if not was or span.place != was.place]
        if now.status == REJECTED:
            self._take_out(spans, own, now)
            paint(rejected, now)
        elif own or now.status == ACCEPTED:
            self._put_in(spans, own, now)
        history = replace(history, rejected=rejected)
        if now.status:
            lost = [span for span in history.lost if span.status == LISTENED or shared_time(span, now) <= 0]
            history = replace(history, lost=lost)
        if now.status and was and was.place != now.place and history.by_model:
            history = replace(history, checked=merged([*history.checked, around(was)], CHECKED))
        return replace(self, labels=replace(self.labels, spans=spans, history=history))

    def _take_out(self, spans: list[Span], own: Span | None, now: Span) -> None:
        if own or (now.reason and not under(self.labels.tokens, now)):
            becomes_speech = REASONS.get(now.reason, SPEECH) == SPEECH
            paint(spans, Span(now.start, now.end, self.speech if becomes_speech else SILENCE))

    def _put_in(self, spans: list[Span], own: Span | None, now: Span) -> None:
        if any(other is not own for other in under(self.labels.tokens, now)):
            raise InputError("that would overlap another token")
        if own:
            self._vacate(spans, own, now)
        same = (span for span in (*self._candidates.at(now), own) if span and span.place == now.place)
        confidence = next((span.confidence for span in same if span.label == now.label), None)
        open_status = PROPOSED if self.labels.history.by_model else ""
        paint(spans, replace(now, status=now.status or open_status, confidence=confidence, reason=""))

    def _vacate(self, spans: list[Span], old: Span, new: Span) -> None:
        """Speech that touched the token grows into the room that it leaves."""
        paint(spans, replace(old, label=SILENCE))
        for span in spans[overlapping(spans, old.start - TOUCHING, old.end + TOUCHING)]:
            if self.labels.is_token(span):
                continue
            if span.start < old.start:
                paint(spans, replace(span, end=max(span.end, min(new.start, old.end))))
            else:
                paint(spans, replace(span, start=min(span.start, max(new.end, old.start))))

    def hear(self, page: Span) -> Lane:
        """A person has listened to all of this stretch, and found nothing more to change."""
        spans, history = list(self.labels.spans), self.labels.history
        for token in under(self.labels.tokens, page):
            if token.status in ("", PROPOSED) and page.start <= token.start and token.end <= page.end:
                paint(spans, replace(token, status=ACCEPTED))
        if history.by_model:
            history = replace(history, listened=merged([*history.listened, page], LISTENED))
        lost = [part for span in history.lost for part in without([span], [page])]
        return replace(self, labels=replace(self.labels, spans=spans, history=replace(history, lost=lost)))

    def restore(self) -> Lane:
        """Make the decisions again that an older copy of the file undid."""
        lane, lost = self, self.labels.history.lost
        for decision in (span for span in lost if span.status != LISTENED):
            was = max(lane.items(decision), key=lambda item: shared_time(item, decision), default=None)
            with suppress(InputError):  # another token is now in its way, so it stays on offer
                lane = lane.decide(was, replace(decision, status=REJECTED if decision.status == REJECTED else ACCEPTED))
        for page in (span for span in lost if span.status == LISTENED):
            lane = lane.hear(page)
        return lane

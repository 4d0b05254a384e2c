"""What a person's decisions do to one speaker's labels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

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


@dataclass(frozen=True)
class Lane:
    """One speaker's labels under review. They stay as the file spells them."""

    labels: SpeakerLabels
    speech: str  # the file's label for speech; empty if the file marks only tokens
    # A person's own file records neither of these, so they are known only since it was opened.
    confirmed: Sequence[Span] = ()  # the pages that were listened through
    drawn: Sequence[Span] = ()  # the tokens that were added

    def items(self, within: Span = EVERYTHING) -> Iterator[Span]:
        """What there is to step through in a stretch. Each is proposed, accepted, rejected or a near miss."""
        tokens, rejected, history = self.labels.tokens, self.labels.rejected, self.labels.history

        def shown(span: Span, status: str) -> Span:
            near = self._candidates_at(span)
            return replace(span, status=status, confidence=near[0].confidence if near else span.confidence)

        for token in under(tokens, within):
            yield shown(token, ACCEPTED if token.status in (ACCEPTED, EDITED) else PROPOSED)
        for token in under(rejected, within):
            yield shown(token, REJECTED)
        # A proposal whose token was moved right away is a near miss too.
        vacated = (span for span in under(history.proposals, within) if not under(history.near_misses, span))
        for candidate in (*under(history.near_misses, within), *vacated):
            if not under(tokens, candidate) and not under(rejected, candidate):
                yield replace(candidate, status=NEAR_MISS)

    def find(self, was: Span) -> Span:
        """The item that a page showed as `was`, with what has been written about it since."""
        for item in self.items(was):
            if (item.place, item.label, item.status) == (was.place, was.label, was.status):
                return item
        raise ConflictError(f"the token at {was.start:.2f} s was changed elsewhere")

    @property
    def listened(self) -> list[Span]:
        return merged([*self.labels.history.listened, *self.confirmed], LISTENED)

    def changed(self, spans: Sequence[Span] | None = None, **history: Any) -> Lane:
        """The same lane with other spans, or with other values for these fields of its history."""
        labels = self.labels
        spans = labels.spans if spans is None else spans
        return replace(self, labels=replace(labels, spans=spans, history=replace(labels.history, **history)))

    def decide(self, was: Span | None, now: Span) -> Lane:
        """Make the item that the page showed as `was` into `now`. Without a `was`, the token is new.

        The status of `now` is the verdict. With none, an item is moved or written about, and keeps the one it has.
        """
        if was is None:
            return replace(self._put_in(None, now), drawn=merged([*self.drawn, now], CHECKED))._decided(now)
        item = self.find(was)
        if now.place == item.place or now.status == REJECTED:
            now = replace(now, start=item.start, end=item.end)  # the page's times may be rounded
        own = next(iter(under(self.labels.tokens, item)), None)
        if not own and not now.status:
            return self._edit_outside_tier(item, now)

        lane = self.changed(rejected=[span for span in self.labels.rejected if span.place != item.place])
        lane = lane._take_out(item, now) if now.status == REJECTED else lane._put_in(own, now)
        if now.place != item.place and (now.status or item.status == ACCEPTED) and lane.labels.history.by_model:
            lane = lane.changed(checked=merged([*lane.labels.history.checked, around(item)], CHECKED))
        return lane._decided(now) if now.status else lane

    def hear(self, page: Span) -> Lane:
        """A person has listened to all of this stretch, and found nothing more to change.

        A token that reaches beyond it is accepted once the rest of it has been heard too.
        """
        lane, history = replace(self, confirmed=merged([*self.confirmed, page], LISTENED)), self.labels.history
        spans, listened = list(self.labels.spans), lane.listened
        for token in under(self.labels.tokens, page):
            if token.status in ("", PROPOSED) and not without([token], under(listened, token)):
                paint(spans, replace(token, status=ACCEPTED))
        lost = [part for span in history.lost for part in without([span], [page])]
        return lane.changed(spans, listened=listened if history.by_model else (), lost=lost)

    def restore(self) -> Lane:
        """Make the decisions again that an older copy of the file undid."""
        lane, lost = self, self.labels.history.lost
        for decision in (span for span in lost if span.status != LISTENED):
            was = max(lane.items(decision), key=lambda item: shared_time(item, decision), default=None)
            if was is None and decision.status == REJECTED:
                lane = lane._take_out(replace(decision, status=NEAR_MISS), decision)._decided(decision)
                continue
            with suppress(InputError):  # another token is now in its way, so it stays on offer
                lane = lane.decide(was, replace(decision, status=REJECTED if decision.status == REJECTED else ACCEPTED))
        for page in (span for span in lost if span.status == LISTENED):
            lane = lane.hear(page)
        return lane

    def _candidates_at(self, span: Span) -> list[Span]:
        return sorted([*under(self.labels.history.proposals, span), *under(self.labels.history.near_misses, span)])

    def _decided(self, token: Span) -> Lane:
        """A new verdict takes the place of one that an older copy undid."""
        lost = self.labels.history.lost
        return self.changed(lost=[span for span in lost if span.status == LISTENED or shared_time(span, token) <= 0])

    def _edit_outside_tier(self, item: Span, now: Span) -> Lane:
        """A rejected token or a near miss stays one."""
        if any(other.place != item.place for other in self.items(now)):
            raise InputError("that would overlap another token")
        is_rejected = item.status == REJECTED
        kept = self.labels.rejected if is_rejected else self.labels.history.near_misses
        spans = [span for span in kept if span.place != item.place]
        paint(spans, replace(now, status=REJECTED if is_rejected else PROPOSED, reason=item.reason))
        return self.changed(rejected=spans) if is_rejected else self.changed(near_misses=spans)

    def _take_out(self, item: Span, now: Span) -> Lane:
        spans, rejected = list(self.labels.spans), list(self.labels.rejected)
        paint(rejected, now)
        # A reason says what the stretch is, so to give one or to take one back changes even a near miss's.
        if item.status in (PROPOSED, ACCEPTED) or now.reason or item.reason:
            becomes_speech = REASONS.get(now.reason, SPEECH) == SPEECH if now.reason else self._hides_speech(now)
            paint(spans, Span(now.start, now.end, self.speech if becomes_speech else SILENCE))
        return self.changed(spans, rejected=rejected)

    def _hides_speech(self, token: Span) -> bool:
        """Whether there is speech under a false token. One that was added in silence has none."""
        proposals = self.labels.history.proposals
        knows_proposals = any(span.confidence is not None for span in proposals)
        was_added = under(self.drawn, token) or (knows_proposals and not under(proposals, token))
        spans = self.labels.spans
        beside = spans[overlapping(spans, token.start - TOUCHING, token.end + TOUCHING)]
        return not was_added or any(not self.labels.is_token(s) and s.place != token.place for s in beside)

    def _put_in(self, own: Span | None, now: Span) -> Lane:
        """`own` is the token that `now` replaces, if it is in the tier."""
        if any(other is not own for other in under(self.labels.tokens, now)):
            raise InputError("that would overlap another token")
        spans = list(self.labels.spans)
        if own:
            self._vacate(spans, own, now)
        same = (span for span in (*self._candidates_at(now), own) if span and span.place == now.place)
        confidence = next((span.confidence for span in same if span.label == now.label), None)
        paint(spans, replace(now, status=now.status or (own.status if own else ""), confidence=confidence, reason=""))
        return self.changed(spans)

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

"""Goes through the decisions in a sidecar, and sees what has become of each in the label file.

A decision that the file also has needs nothing. If the file keeps no record, as in version 1, one that its labels
agree with is taken over. One that an edit has since overtaken passes its form and notes on. Any other has been undone
by an older copy of the file, and is `lost`: it counts for nothing until review has restored it.
"""

from collections.abc import Sequence
from dataclasses import replace

from annotate.labels.history import CHECKED, LISTENED, History, SpeakerLabels
from annotate.labels.spans import ACCEPTED, EDITED, PROPOSED, REJECTED, SILENCE, Span
from annotate.labels.tiers import merged, overlay, paint, under, without
from annotate.storage.sidecar import TierNotes

_SHORTEST_LOST_STRETCH = 0.5  # seconds


class Replay:
    """`labels` have been read with this `record`, which is the file's own if `has_record`."""

    def __init__(self, labels: SpeakerLabels, record: Sequence[Span], *, has_record: bool, is_older: bool) -> None:
        self._labels, self._has_record, self._is_older = labels, has_record, is_older
        self._spans, self._rejected = list(labels.spans), list(labels.rejected)
        self._recorded = {entry.place for entry in record if entry.status != PROPOSED}
        self._open_status = PROPOSED if labels.history.by_model else ""
        self._lost: list[Span] = []

    def run(self, notes: TierNotes) -> SpeakerLabels:
        stored, history = notes.history, self._labels.history
        for mark in notes.marks:
            self._follow(mark)
        still_open = (mark for mark in stored.lost if mark.status != LISTENED and not self._decisions_at(mark))
        lost_tokens = overlay([*still_open, *self._lost])
        if not self._has_record:
            checked = merged([*history.checked, *stored.checked], CHECKED)
            history = replace(history, checked=checked, listened=stored.listened)
            self._accept_within(stored.listened, lost_tokens)
        lost = sorted([*lost_tokens, *self._lost_listening(stored, history.listened)])
        checked, listened = without(history.checked, lost), without(history.listened, lost)
        history = replace(history, rejected=self._rejected, checked=checked, listened=listened, lost=lost)
        return replace(self._labels, spans=self._spans, history=history)

    def _lost_listening(self, stored: History, listened: Sequence[Span]) -> list[Span]:
        """The stretches that were listened through once, and are not among those `listened` to now."""
        earlier = [mark for mark in stored.lost if mark.status == LISTENED]
        if self._is_older or self._lost:
            earlier += stored.listened
        gone = (
            span for span in without(merged(earlier, LISTENED), listened) if span.duration >= _SHORTEST_LOST_STRETCH
        )
        return [Span(span.start, span.end, SILENCE, status=LISTENED) for span in gone]

    def _tokens_at(self, span: Span) -> list[Span]:
        return [token for token in under(self._spans, span) if self._labels.is_token(token)]

    def _decisions_at(self, span: Span) -> list[Span]:
        return [*(t for t in self._tokens_at(span) if t.status in (ACCEPTED, EDITED)), *under(self._rejected, span)]

    def _follow(self, mark: Span) -> None:
        tokens, decisions = self._tokens_at(mark), self._decisions_at(mark)
        same = [token for token in tokens if token.place == mark.place and token.label == mark.label]
        file_agrees = not tokens if mark.status == REJECTED else bool(same)
        if self._has_record and not self._is_older:
            if mark.status and not decisions:
                self._lost.append(mark)
        elif not self._has_record and file_agrees:
            self._put(mark if mark.status == REJECTED else replace(mark, start=same[0].start, end=same[0].end))
        elif edits := self._edits_since(mark, tokens, decisions):
            self._put(replace(edits[0], **(mark.details | edits[0].details)))
        elif not mark.status:  # only something written about a token that is still open
            for token in tokens[:1]:
                self._put(replace(token, **(mark.details | token.details)))
        elif not any(_is_same_decision(decision, mark) for decision in decisions):
            self._lost.append(mark)
            self._reopen(decisions)

    def _edits_since(self, mark: Span, tokens: Sequence[Span], decisions: Sequence[Span]) -> list[Span]:
        """What a person has done to this token in another program. It is newer than the mark."""
        if self._labels.history.by_model:
            return [decision for decision in decisions if decision.place not in self._recorded]
        return [replace(t, status=EDITED) for t in tokens if t.place != mark.place and t.place not in self._recorded]

    def _put(self, span: Span) -> None:
        if span.status == REJECTED:
            paint(self._rejected, span)
        else:
            paint(self._spans, replace(span, status=span.status or self._open_status))

    def _reopen(self, outdated: Sequence[Span]) -> None:
        """The older copy's own decisions here were changed later, so they no longer count."""
        for decision in outdated:
            if decision.status == REJECTED:
                self._rejected.remove(decision)
            else:
                self._put(replace(decision, status=""))

    def _accept_within(self, listened: Sequence[Span], lost: Sequence[Span]) -> None:
        """Whoever listened through a stretch accepted the proposals that lie wholly in it."""
        for token in [span for span in self._spans if self._labels.is_token(span) and not span.checked]:
            is_heard = not without([token], under(listened, token))
            if is_heard and not under(lost, token):
                self._put(replace(token, status=ACCEPTED))


def _is_same_decision(first: Span, second: Span) -> bool:
    def essence(span: Span) -> tuple[object, ...]:
        return span.place, span.label, span.status, span.reason, span.details

    return essence(first) == essence(second)

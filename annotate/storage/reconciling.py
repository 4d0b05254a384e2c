"""Works out who made each span of a tier, from the tier as it is now and from its ledger.

The label file has the last word. The sidecar adds the confidences, stands in where the file keeps no record, and
shows which decisions have vanished from the file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from annotate.labels.details import with_details
from annotate.labels.history import CHECKED, LISTENED, History, SpeakerLabels
from annotate.labels.record import apply_record
from annotate.labels.spans import ACCEPTED, EDITED, PROPOSED, REJECTED, SILENCE, Span
from annotate.labels.tiers import merged, overlay, paint, under, without
from annotate.storage.ledgers import Ledger
from annotate.storage.sidecar import TierNotes

# Of at least so many proposals, a person who edits leaves more than one in so many where it was.
_ENOUGH_TO_JUDGE = 10
_SHORTEST_LOST_STRETCH = 0.5  # seconds


def reconcile(
    plain: SpeakerLabels, ledger: Ledger, details: Mapping[str, Sequence[Span]], *, in_rows: bool, is_older: bool
) -> SpeakerLabels:
    """Give a tier's spans their statuses, details and confidences, and the tier its history.

    `details` holds the entries of its form, subtype and note tiers. `in_rows` says that the statuses were columns
    of a table, and `is_older` that the file is older than its sidecar.
    """
    notes = ledger.notes or TierNotes(History(), ())
    plain = replace(plain, history=History(by_model=ledger.by_model))
    record = _completed_record(plain, ledger.record, notes, in_rows=in_rows)
    if _has_nothing_to_compare(plain, ledger, notes):
        record = [replace(token, status=PROPOSED) for token in plain.tokens]
    labels = with_details(apply_record(plain, record), details)
    if ledger.notes:
        labels = _Replay(labels, record, has_record=ledger.record is not None, is_older=is_older).run(notes)
    return _with_candidates(labels, notes.history).settled()


def _has_nothing_to_compare(plain: SpeakerLabels, ledger: Ledger, notes: TierNotes) -> bool:
    """Whether the differences from the proposals say nothing about a person's work.

    That is so if the proposals are not known, or if the whole tier has been shifted or replaced.
    """
    if ledger.record is None and ledger.notes is None:
        return True
    marked = merged(notes.marks, CHECKED) if ledger.record is None else []
    spans = [span for span in plain.spans if not under(marked, span)]
    expected = min(len(ledger.proposed_places), len(spans if ledger.record else [*filter(plain.is_token, spans)]))
    return expected >= _ENOUGH_TO_JUDGE and ledger.matches(spans) < expected / _ENOUGH_TO_JUDGE


def _completed_record(
    plain: SpeakerLabels, record: Sequence[Span] | None, notes: TierNotes, *, in_rows: bool
) -> list[Span]:
    """The file's record, with the sidecar's proposals wherever it says nothing of them."""
    entries, proposals = list(record or ()), notes.history.proposals
    if in_rows and notes.history.by_model:  # a row that has been edited still says "proposed"
        known = {(span.place, plain.classify(span.label)) for span in (*proposals, *notes.marks)}
        entries = [
            entry
            for entry in entries
            if entry.status != PROPOSED
            or not plain.is_token(entry)
            or (entry.place, plain.classify(entry.label)) in known
        ]
    elif record is not None:  # a tier's record would itself show a token that has been deleted
        places = {token.place for token in plain.tokens}
        proposals = [token for token in proposals if token.place in places]
    accounted = merged(
        [*(e for e in entries if e.status != PROPOSED or plain.is_token(e)), *notes.history.lost], CHECKED
    )
    return sorted([*entries, *(token for token in proposals if not under(accounted, token))])


def _with_candidates(labels: SpeakerLabels, stored: History) -> SpeakerLabels:
    if not labels.history.by_model:
        return labels
    confidences = {(span.place, labels.classify(span.label)): span.confidence for span in stored.near_misses}
    confidences |= {(span.place, labels.classify(span.label)): span.confidence for span in stored.proposals}

    def confident(span: Span) -> Span:
        confidence = confidences.get((span.place, labels.classify(span.label))) if labels.is_token(span) else None
        return span if confidence is None else replace(span, confidence=confidence)

    spans = [confident(span) for span in labels.spans]
    proposals = stored.proposals if stored.by_model else [s for s in spans if labels.is_token(s) and not s.checked]
    return replace(
        labels, spans=spans, history=replace(labels.history, proposals=proposals, near_misses=stored.near_misses)
    )


class _Replay:
    """Goes through the sidecar's decisions, and sees what has become of each in the file."""

    def __init__(self, labels: SpeakerLabels, record: Sequence[Span], *, has_record: bool, is_older: bool) -> None:
        self._labels, self._has_record, self._is_older = labels, has_record, is_older
        self._spans, self._rejected = list(labels.spans), list(labels.rejected)
        self._recorded = {entry.place for entry in record if entry.status != PROPOSED}
        self._open_status = PROPOSED if labels.history.by_model else ""
        self._lost: list[Span] = []

    def run(self, notes: TierNotes) -> SpeakerLabels:
        stored = notes.history
        for mark in notes.marks:
            self._follow(mark)
        still_open = (mark for mark in stored.lost if mark.status != LISTENED and not self._decisions_at(mark))
        lost = overlay([*still_open, *self._lost])

        history = self._labels.history
        if not self._has_record:
            checked = merged([*history.checked, *stored.checked], CHECKED)
            history = replace(history, checked=checked, listened=stored.listened)
            self._accept_within(stored.listened, lost)
        lost_pages = [mark for mark in stored.lost if mark.status == LISTENED]
        if self._is_older or self._lost:
            lost_pages += stored.listened
        lost += [
            Span(span.start, span.end, SILENCE, status=LISTENED)
            for span in without(merged(lost_pages, LISTENED), history.listened)
            if span.duration >= _SHORTEST_LOST_STRETCH
        ]
        checked, listened = without(history.checked, lost), without(history.listened, lost)
        history = replace(history, rejected=self._rejected, checked=checked, listened=listened, lost=sorted(lost))
        return replace(self._labels, spans=self._spans, history=history)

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
        for token in self._labels.tokens:
            if self._tokens_at(token) == [token] and not token.checked:
                is_heard = not without([token], under(listened, token))
                if is_heard and not under(lost, token):
                    self._put(replace(token, status=ACCEPTED))


def _is_same_decision(first: Span, second: Span) -> bool:
    def essence(span: Span) -> tuple[object, ...]:
        return span.place, span.label, span.status, span.reason, span.details

    return essence(first) == essence(second)

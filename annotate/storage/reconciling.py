"""Works out who made each span of a tier, from the tier as it is now and from its ledger.

The label file has the last word. The sidecar adds the confidences, stands in where the file keeps no record, and
shows which decisions have vanished from the file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from annotate.formats.document import Statuses
from annotate.labels.details import with_details
from annotate.labels.forms import is_outdated
from annotate.labels.history import CHECKED, History, SpeakerLabels
from annotate.labels.record import IN_THE_TIER, apply_record
from annotate.labels.spans import EDITED, PROPOSED, Span
from annotate.labels.tiers import merged, under
from annotate.storage.ledgers import Ledger
from annotate.storage.replay import Replay
from annotate.storage.sidecar import TierNotes

# Of at least so many proposals, a person who edits leaves more than one in so many where it was.
_ENOUGH_TO_JUDGE = 10


def reconcile(
    plain: SpeakerLabels, ledger: Ledger, details: Mapping[str, Sequence[Span]], statuses: Statuses, *, is_older: bool
) -> SpeakerLabels:
    """Give a tier's spans their statuses, details and confidences, and the tier its history.

    `details` holds the entries of its form, subtype and note tiers. `statuses` says where the file keeps those,
    and `is_older` that it is older than its sidecar.
    """
    notes = ledger.notes or TierNotes(History(), ())
    plain = replace(plain, history=History(by_model=ledger.by_model))
    record = _completed_record(plain, ledger.record, notes, statuses)
    if _has_nothing_to_compare(plain, ledger, notes):
        # In a table, a person's decisions have moved along with their rows.
        kept = [] if statuses is Statuses.IN_TIERS else [e for e in ledger.record or () if e.status != PROPOSED]
        decided = {entry.place for entry in kept if entry.status in IN_THE_TIER}
        record = sorted([*kept, *(replace(t, status=PROPOSED) for t in plain.tokens if t.place not in decided)])
    labels = _without_outdated_forms(with_details(apply_record(plain, record), details), record)
    if ledger.notes:
        labels = Replay(labels, record, has_record=ledger.record is not None, is_older=is_older).run(notes)
    return _with_candidates(labels, notes.history).settled()


def _without_outdated_forms(labels: SpeakerLabels, record: Sequence[Span]) -> SpeakerLabels:
    """Whoever changes a token's label in Praat seldom changes the tier of forms too."""

    def current(span: Span) -> Span:
        before = {labels.classify(entry.label) for entry in under(record, span)} if span.status == EDITED else set()
        now = labels.classify(span.label)
        is_stale = now not in before and any(is_outdated(span.form, label, now) for label in before)
        return replace(span, form="") if is_stale else span

    return replace(labels, spans=list(map(current, labels.spans)))


def _has_nothing_to_compare(plain: SpeakerLabels, ledger: Ledger, notes: TierNotes) -> bool:
    """Whether the differences from the proposals say nothing about a person's work.

    That is so if the proposals are not known, or if the whole tier has been shifted or replaced.
    """
    if ledger.record is None and ledger.notes is None:
        return True
    spans = plain.spans
    if ledger.record is None:  # the sidecar knows only the tokens, and which of them review has changed
        marked = merged(notes.marks, CHECKED)
        spans = [token for token in plain.tokens if not under(marked, token)]
    expected = min(len(ledger.proposed_places), len(spans))
    return expected >= _ENOUGH_TO_JUDGE and ledger.matches(spans) < expected / _ENOUGH_TO_JUDGE


def _completed_record(
    plain: SpeakerLabels, record: Sequence[Span] | None, notes: TierNotes, statuses: Statuses
) -> list[Span]:
    """The file's record, with the sidecar's proposals wherever it says nothing of them."""
    entries, proposals = list(record or ()), notes.history.proposals
    if statuses is Statuses.WITH_RECORDS and {e.place for e in entries}.isdisjoint(t.place for t in proposals):
        return entries  # the speakers have been renamed, so these proposals are someone else's
    if statuses is not Statuses.IN_TIERS and notes.history.by_model:
        # An edited row without a record still says "proposed". The sidecar shows that it was not.
        known = set(map(plain.identity, (*proposals, *notes.marks)))
        edited = {e for e in entries if e.status == PROPOSED and plain.is_token(e) and plain.identity(e) not in known}
        entries = [entry for entry in entries if entry not in edited]
    elif record is not None:
        # A status tier would itself show a deleted token, so only those that are still there are wanted.
        places = {token.place for token in plain.tokens}
        proposals = [token for token in proposals if token.place in places]
    not_speech = (entry for entry in entries if entry.status != PROPOSED or plain.is_token(entry))
    accounted_for = merged([*not_speech, *notes.history.lost], CHECKED)
    return sorted([*entries, *(token for token in proposals if not under(accounted_for, token))])


def _with_candidates(labels: SpeakerLabels, stored: History) -> SpeakerLabels:
    """Add the sidecar's proposals and near misses, and give each token that is still one of them its confidence."""
    if not labels.history.by_model:
        return labels
    confidences = {labels.identity(span): span.confidence for span in (*stored.near_misses, *stored.proposals)}

    def with_confidence(span: Span) -> Span:
        confidence = confidences.get(labels.identity(span)) if labels.is_token(span) else None
        return span if confidence is None else replace(span, confidence=confidence)

    spans = list(map(with_confidence, labels.spans))
    # Without a sidecar, nothing shows that a form is still the model's. So it is kept as if it were a person's.
    open_tokens = [replace(span, form="") for span in spans if labels.is_token(span) and not span.checked]
    proposals = stored.proposals if stored.by_model else open_tokens
    history = replace(labels.history, proposals=proposals, near_misses=stored.near_misses)
    return replace(labels, spans=spans, history=history)

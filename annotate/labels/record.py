"""The record that a label file keeps of who made each label: the entries of a tier such as "A status".

    proposed: filler                 A model made it, and nobody has checked it.
    accepted: filler                 A person accepted it in review.
    edited: filler                   A person added or changed it in another program.
    rejected as cross-talk: filler   A person took it out. The reason is optional.
    checked                          A person changed the speech here.
    listened                         A person listened to all of this stretch.

An entry repeats the times and the label of what it is about. So when the speaker's tier no longer agrees with the
record, a person has edited it since, and the difference is their work.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from annotate.labels.history import CHECKED, LISTENED, History, SpeakerLabels, around
from annotate.labels.spans import ACCEPTED, EDITED, PROPOSED, REJECTED, SILENCE, SPEECH, Span
from annotate.labels.tiers import TOUCHING, join_units, merged, under, without

IN_THE_TIER = (PROPOSED, ACCEPTED, EDITED)  # the statuses of spans that the speaker's tier holds
_ENTRY = re.compile(
    rf"(?P<status>{'|'.join([*IN_THE_TIER, REJECTED, CHECKED, LISTENED])})"
    r"(?: as (?P<reason>[^:]+))?(?:: ?(?P<label>.*))?",
    re.DOTALL | re.IGNORECASE,
)


def entry_text(entry: Span) -> str:
    reason = f" as {entry.reason}" if entry.reason else ""
    label = f": {entry.label}" if entry.label else ""
    return entry.status + reason + label


def read_entry(written: Span) -> Span | None:
    """The entry that this span's text states, or None if the text is something else."""
    match = _ENTRY.fullmatch(written.label.strip())
    if match is None:
        return None
    status, reason = match["status"].lower(), match["reason"] or ""
    return Span(written.start, written.end, match["label"] or SILENCE, status=status, reason=reason)


def read_record(tier: Sequence[Span]) -> list[Span] | None:
    """The entries of a status tier, or None if most of its texts are no entries, and it is a user's own."""
    entries = [read_entry(span) for span in tier]
    if 2 * sum(entry is None for entry in entries) > len(entries):
        return None
    # An entry that a slip of the keys has made unclear must not turn a proposal into a person's work.
    return [
        entry
        if entry and (entry.label or entry.status != REJECTED)
        else Span(span.start, span.end, "", status=PROPOSED)
        for span, entry in zip(tier, entries, strict=True)
    ]


def stretch_entries(labels: SpeakerLabels) -> list[Span]:
    """The entries for the time that was checked or listened through, less what the decisions already imply."""
    history = labels.history
    checked = without(history.checked, [*history.listened, *map(around, labels.decided)])
    stretches = [(CHECKED, checked), (LISTENED, history.listened)]
    return sorted(Span(span.start, span.end, SILENCE, status=status) for status, spans in stretches for span in spans)


def write_record(labels: SpeakerLabels) -> list[Span]:
    """The record as a tier, with each entry's text as its label. It covers the speech too, so that edits to it show."""
    tokens = [*(token for token in labels.tokens if token.status), *labels.rejected]
    stretches = without(stretch_entries(labels), tokens)
    speech: list[Span] = []
    if labels.history.by_model:
        speech = without((span for span in labels.spans if not labels.is_token(span)), [*tokens, *stretches])
        speech = [span if span.status == PROPOSED else replace(span, status=PROPOSED) for span in speech]
    return sorted(Span(entry.start, entry.end, entry_text(entry)) for entry in (*tokens, *stretches, *speech))


def apply_record(labels: SpeakerLabels, record: Sequence[Span]) -> SpeakerLabels:
    """Give a tier's spans their statuses and their history, from the record and from how they differ from it."""
    entries = {entry.place: entry for entry in record if _is_about_a_token(entry, labels)}
    recorded_tokens = sorted(entries.values())
    by_model = labels.history.by_model or any(entry.status in (PROPOSED, CHECKED, LISTENED) for entry in record)

    spans = list(labels.spans)
    for position, span in enumerate(spans):
        if not labels.is_token(span):
            continue
        entry = entries.get(span.place)
        if entry and labels.classify(entry.label or span.label) == labels.classify(span.label):
            spans[position] = replace(span, status=entries.pop(span.place).status)
        elif by_model or under(recorded_tokens, span):
            spans[position] = replace(span, status=EDITED)

    unmatched = [entry for entry in entries.values() if entry.label]
    moved = [entry for entry in unmatched if under(labels.tokens, entry)]
    deleted = [replace(entry, status=REJECTED) for entry in unmatched if not under(labels.tokens, entry)]
    rejected = [entry for entry in record if entry.status == REJECTED]
    checked = [*(entry for entry in record if entry.status == CHECKED), *moved, *_changed_speech(labels, record)]
    history = History(by_model, sorted(rejected + deleted), merged(checked, CHECKED), _listened(record))
    return replace(labels, spans=spans, history=history if by_model else History(rejected=history.rejected))


def _is_about_a_token(entry: Span, labels: SpeakerLabels) -> bool:
    """A person who checks a token in Praat may well type "accepted" and leave the label out."""
    return entry.status in IN_THE_TIER and (not entry.label or labels.is_token(entry))


def _listened(record: Sequence[Span]) -> list[Span]:
    """In a tier, the entries of decided tokens interrupt a stretch that was listened through."""
    heard = sorted(entry for entry in record if entry.status in (LISTENED, ACCEPTED, EDITED, REJECTED))
    runs = (run for run in join_units(heard, TOUCHING) if any(entry.status == LISTENED for entry in run))
    return merged([*(entry for run in runs for entry in run), *(e for e in heard if e.status == LISTENED)], LISTENED)


def _changed_speech(labels: SpeakerLabels, record: Sequence[Span]) -> list[Span]:
    """The time in which speech has come or gone since the record was written."""

    def is_speech(span: Span) -> bool:
        return labels.classify(span.label) == SPEECH

    before = {entry.place: entry for entry in record if entry.status == PROPOSED and is_speech(entry)}
    now = {span.place: span for span in labels.spans if is_speech(span)}
    # Older .txt and .rttm files have no record of speech. And deleting all of it does not say that there was silence.
    if not before or not now:
        return []
    gone = [entry for place, entry in before.items() if place not in now]
    new = [span for place, span in now.items() if place not in before]
    explained = [entry for entry in record if entry.status != PROPOSED] if gone or new else []
    return [*without(gone, [*new, *explained]), *without(new, [*gone, *explained])]

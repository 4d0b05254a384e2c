"""Who made a speaker's labels, and how much of them a person has checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from annotate.labels.spans import ACCEPTED, EDITED, PROPOSED, Span, is_token
from annotate.labels.tiers import TOUCHING, merged, overlay, under, without

# Stretches of time that a person vouches for. In one that they listened through, no token can have been missed.
CHECKED, LISTENED = "checked", "listened"
# In the record of a run: how the recording was made, in words, and how many voices were told apart in a mix.
CONCLUSION, VOICES_FOUND = "conclusion", "voices_found"
CLOCKS = "clocks"  # there too, if a file was moved: the offset and the drift of each
TRANSCRIPT = "transcript"  # and the checksum of one, if its words were written beside the labels
HEARD_AROUND = 0.1  # seconds on each side of a token that a decision about it covers


@dataclass(frozen=True)
class History:
    """What is known about one speaker's tier besides its spans. The default is that of a person's own work."""

    by_model: bool = False
    rejected: Sequence[Span] = ()  # tokens that a person took out
    checked: Sequence[Span] = ()  # time in which a person changed the speech, or from which they moved a token
    listened: Sequence[Span] = ()
    proposals: Sequence[Span] = ()  # the tokens as the model made them
    near_misses: Sequence[Span] = ()  # candidates below the model's threshold
    lost: Sequence[Span] = ()  # decisions that were undone when an older copy replaced the file

    @property
    def is_blank(self) -> bool:
        return not any(vars(self).values())


@dataclass(frozen=True)
class Provenance:
    """How a recording's labels came about."""

    model: Mapping[str, str] = field(default_factory=dict)  # its name, kind and SHA-256; empty for a person's work
    run: Mapping[str, Any] = field(default_factory=dict)  # the options, the audio's checksums, and what was concluded
    histories: Mapping[str, History] = field(default_factory=dict)  # for each speaker
    revision: int = 0  # counts the saves of review, so that an older copy of the file can be told from a newer


def around(token: Span) -> Span:
    """The time that a person hears when they decide about this token."""
    return Span(round(max(token.start - HEARD_AROUND, 0), 6), round(token.end + HEARD_AROUND, 6), CHECKED)


@dataclass(frozen=True)
class SpeakerLabels:
    """One speaker's spans together with their history."""

    spans: Sequence[Span]
    history: History
    # A file may spell its labels in its own way. This gives the class that each one means.
    classify: Callable[[str], str] = field(default=str, compare=False)

    def is_token(self, span: Span) -> bool:
        return is_token(self.classify(span.label))

    def identity(self, span: Span) -> tuple[tuple[int, int], str]:
        """Its place and its class. Two spans that agree in these are the same label."""
        return span.place, self.classify(span.label)

    @cached_property
    def tokens(self) -> list[Span]:
        return [span for span in self.spans if self.is_token(span)]

    @cached_property
    def rejected(self) -> list[Span]:
        """The rejected tokens in whose place no other has been put."""
        return overlay(span for span in self.history.rejected if not under(self.tokens, span))

    @cached_property
    def decided(self) -> list[Span]:
        """The tokens that a person accepted, edited or rejected, in order."""
        return sorted([*(token for token in self.tokens if token.status in (ACCEPTED, EDITED)), *self.rejected])

    @cached_property
    def vouched(self) -> list[Span]:
        """The time in which a model's labels count as a person's. It never covers a token that awaits a decision."""
        heard = merged([*self.history.checked, *self.history.listened, *map(around, self.decided)], CHECKED)
        return without(heard, (token for token in self.tokens if not token.checked))

    def is_written_about(self, span: Span) -> bool:
        """Whether a person has given this span a detail, or changed the form that the model gave it."""
        return bool(span.subtype or span.note) or span.form not in (self._proposed_forms.get(span.place, ""), "")

    @cached_property
    def _proposed_forms(self) -> dict[tuple[int, int], str]:
        return {span.place: span.form for span in self.history.proposals}

    @property
    def untouched(self) -> bool:
        """Whether this is a model's output, with nothing of a person's in it."""
        history = self.history
        as_proposed = [token.place for token in self.tokens] == [token.place for token in history.proposals]
        has_work = bool(self.vouched or history.lost) or any(map(self.is_written_about, self.spans))
        return history.by_model and as_proposed and not has_work

    def settled(self) -> SpeakerLabels:
        """The same labels, with a status for every span if a model began them.

        A token without one was put there by a person. Speech is proposed until all of it lies in checked time.
        """
        if not self.history.by_model:
            return self
        spans = [
            replace(span, status=EDITED) if not span.status and self.is_token(span) else span for span in self.spans
        ]
        vouched = replace(self, spans=spans).vouched
        for position, span in enumerate(spans):
            if not self.is_token(span):
                status = ACCEPTED if _covers(vouched, span) else PROPOSED
                spans[position] = span if span.status == status else replace(span, status=status)
        return replace(self, spans=spans)


def _covers(stretches: Sequence[Span], span: Span) -> bool:
    return any(s.start < span.start + TOUCHING and s.end > span.end - TOUCHING for s in under(stretches, span))


def classified(labels: SpeakerLabels) -> SpeakerLabels:
    """The same labels, with classes in place of the file's own spellings."""

    def convert(spans: Sequence[Span]) -> Sequence[Span]:
        spellings = {span.label for span in spans}
        if all(labels.classify(label) == label for label in spellings if label):
            return spans
        renamed = (replace(span, label=labels.classify(span.label)) if span.label else span for span in spans)
        return [span for span in renamed if span.label or span.status == LISTENED]

    old = labels.history
    history = replace(old, rejected=convert(old.rejected), lost=convert(old.lost))
    history = replace(history, proposals=convert(old.proposals), near_misses=convert(old.near_misses))
    return SpeakerLabels(convert(labels.spans), history)


def joined(first: SpeakerLabels, second: SpeakerLabels) -> SpeakerLabels:
    """Two tiers of one speaker as one. Time counts as checked only where it does in each that a model made."""
    spans = overlay([*first.spans, *second.spans])
    a, b = first.history, second.history
    if not (a.by_model and b.by_model):
        return SpeakerLabels(spans, b if b.by_model else a).settled()
    history = History(
        by_model=True,
        rejected=overlay([*a.rejected, *b.rejected]),
        checked=without(first.vouched, without(first.vouched, second.vouched)),
        listened=without(a.listened, without(a.listened, b.listened)),
        proposals=overlay([*a.proposals, *b.proposals]),
        near_misses=overlay([*a.near_misses, *b.near_misses]),
    )
    return SpeakerLabels(spans, history).settled()

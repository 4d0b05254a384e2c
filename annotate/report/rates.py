"""How often each person says each token, for each minute of the recording and for each minute of their own talk.

Time that is marked ? counts as neither. A pooled rate is of those recordings for which its minutes are known.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from annotate.corpus.people import People, Person, person_of
from annotate.labels.labelling import Labelling
from annotate.labels.spans import UNSURE, is_token
from annotate.report.measures import Annotations, Row
from annotate.support.errors import counted

EVERYONE = "(all)"
RATES = ("tokens", "minutes", "talking_minutes", "per_minute", "per_talking_minute")
_OWN_COLUMNS = {"recording", "recordings", "speaker", "person", "label", "form", "share", "configuration", *RATES}

logger = logging.getLogger(__name__)


class Tally(NamedTuple):
    """One speaker in one recording."""

    recording: str
    speaker: str
    person: Person | None  # None if the table of speakers lacks them
    counts: Counter[tuple[str, str]]  # for each label and form
    minutes: float | None  # None if the recording's length is not known
    talking: float | None  # None if its speech is not marked

    def tokens(self, label: str, form: str | None) -> int:
        return sum(count for (own, said), count in self.counts.items() if own == label and form in (None, said))


def tallies(annotations: Annotations, people: People) -> list[Tally]:
    found = [_tally(name, labels, speaker, people) for name, labels in annotations.items() for speaker in labels.tiers]
    for notice in notices(found):
        logger.warning("%s", notice)
    return found


def _tally(name: str, labels: Labelling, speaker: str, people: People) -> Tally:
    spans = labels.tiers[speaker]
    unsure, labelled = (sum(s.duration for s in spans if not only or s.label == UNSURE) for only in (True, False))
    counts = Counter((span.label, span.form) for span in spans if is_token(span.label))
    minutes = None if labels.open_ended else round(max(labels.duration - labels.start - unsure, 0) / 60, 9)
    talking = round((labelled - unsure) / 60, 9) if labels.marks_speech else None
    return Tally(name, speaker, person_of(people, name, speaker), counts, minutes, talking)


def notices(found: Sequence[Tally]) -> Iterator[str]:
    """What the rates leave out."""
    if unlisted := [tally for tally in found if not tally.person and (tally.counts or tally.talking)]:
        yield (
            f"The table of speakers lacks {counted(len(unlisted), 'speaker')}, such as {unlisted[0].speaker} in "
            f"{unlisted[0].recording}, who are left out of the figures for people."
        )
    if open_ended := list(dict.fromkeys(tally.recording for tally in found if tally.minutes is None)):
        yield (
            f"The length of {counted(len(open_ended), 'recording')}, such as {open_ended[0]}, is not known without "
            "--audio, so the rates for each minute leave those out."
        )
    unmarked = list(dict.fromkeys(tally.recording for tally in found if tally.talking is None))
    if unmarked and any(tally.talking is not None for tally in found):
        yield (
            f"Speech is not marked in {counted(len(unmarked), 'recording')}, such as {unmarked[0]}, so the rates for "
            "each minute of talk leave those out."
        )


def _rates(group: Sequence[Tally], label: str, form: str | None = None) -> Row:
    """A recording's minutes count once, however many of the group speak in it."""
    by_recording: dict[str, float] = {}
    for tally in group:
        if tally.minutes is not None:
            by_recording[tally.recording] = max(tally.minutes, by_recording.get(tally.recording, 0))
    marked = [tally for tally in group if tally.talking is not None]
    minutes = sum(by_recording.values()) if by_recording else None
    talking = sum(tally.talking or 0 for tally in marked) if marked else None

    def tokens(some: Sequence[Tally]) -> int:
        return sum(tally.tokens(label, form) for tally in some)

    per_minute = tokens([tally for tally in group if tally.minutes is not None]) / minutes if minutes else None
    values = (tokens(group), minutes, talking, per_minute, tokens(marked) / talking if talking else None)
    return dict(zip(RATES, values, strict=True))


def _details(group: Sequence[Tally]) -> Row:
    """One that differs within the group lists its values. A column named like one of ours gets an underscore."""
    listed = [tally.person.details for tally in group if tally.person]
    values = {name: sorted({own.get(name, "") for own in listed} - {""}) for own in listed for name in own}
    return {f"{name}_" if name in _OWN_COLUMNS else name: " / ".join(own) for name, own in values.items()}


def _kinds(found: Sequence[Tally]) -> dict[str, list[str]]:
    """Each label, with its forms."""
    forms = defaultdict(list)
    for label, form in sorted({kind for tally in found for kind in tally.counts}):
        forms[label].append(form)
    return forms


def _groups(found: Sequence[Tally]) -> Iterator[tuple[str, list[Tally], Row]]:
    """Each person with their details, and then everyone."""
    groups: Mapping[str, list[Tally]] = defaultdict(list)
    for tally in found:
        if tally.person:
            groups[tally.person.id].append(tally)
    yield from ((person, group, _details(group)) for person, group in groups.items())
    yield EVERYONE, [tally for tally in found if tally.person], {}


def recording_rows(found: Sequence[Tally]) -> Iterator[Row]:
    labels = _kinds(found)
    for tally in found:
        who = {
            "recording": tally.recording,
            "speaker": tally.speaker,
            "person": tally.person.id if tally.person else "",
        }
        yield from (who | {"label": label} | _rates([tally], label) | _details([tally]) for label in labels)


def person_rows(found: Sequence[Tally]) -> Iterator[Row]:
    labels = _kinds(found)
    for person, group, details in _groups(found):
        recordings = len({tally.recording for tally in group})
        for label in labels:
            yield {"person": person, "label": label, "recordings": recordings} | _rates(group, label) | details


def form_rows(found: Sequence[Tally]) -> Iterator[Row]:
    """`share` is of the person's tokens of that label. The form is empty for tokens that have none."""
    kinds = _kinds(found)
    for person, group, details in _groups(found):
        for label, forms in kinds.items():
            total = sum(tally.tokens(label, None) for tally in group)
            for form in forms:
                rates = _rates(group, label, form)
                share = rates["tokens"] / total if total else None
                yield {"person": person, "label": label, "form": form, "share": share} | rates | details

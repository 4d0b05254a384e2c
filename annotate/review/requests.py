"""Carries out what the page asks for. Each decision says what the page showed, and is refused if that is not so.

{speaker, was, changes}       Change an item. With no `was`, add a token. A `status` among the changes is a verdict.
{heard, shown}                All of this stretch was listened to, with these tokens in it.
{speaker, give, to, shown}    Give this stretch, with these tokens in it, to another speaker.
{speaker, rename}             If that is another speaker's name, the two are merged.
{add}                         Add a speaker of this name.
{restore}                     Decide again what an older copy of the file undid.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from annotate.audio.stream import MAX_HOURS
from annotate.labels.forms import is_outdated
from annotate.labels.names import checked_names, fold
from annotate.labels.spans import ACCEPTED, DETAILS, REJECTED, Span
from annotate.labels.tiers import under
from annotate.review.decisions import REASONS, ConflictError, Lane
from annotate.review.excerpts import MOST_SECONDS
from annotate.review.handing_over import give, merge
from annotate.review.session import Lanes, Session
from annotate.support.errors import InputError

Json = dict[str, Any]

_LATEST = MAX_HOURS * 3600 + MOST_SECONDS


def stretch_of(fields: Json) -> Span:
    start, end = float(fields["start"]), float(fields["end"])
    if not 0 <= start < end <= _LATEST:
        raise InputError("a stretch must end after it starts, within the recording")
    return Span(start, end, "")


def carry_out(decision: Json, session: Session, tab: str, require_fit: Callable[[Sequence[str]], None]) -> None:
    """`require_fit` refuses a list of speakers who could not be told apart in the audio."""
    if "rename" in decision or "add" in decision:
        _change_speakers(decision, session, tab, require_fit)
    elif "restore" in decision:
        session.change(tab, lambda lanes: {speaker: lane.restore() for speaker, lane in lanes.items()})
    elif "heard" in decision:
        session.change(tab, lambda lanes: _hear(decision, lanes), {"page": decision["heard"]})
    elif "give" in decision:
        session.change(tab, lambda lanes: _give(decision, lanes), {"speaker": decision["speaker"], **decision["give"]})
    else:
        place = {"speaker": decision["speaker"], **(decision["was"] or decision["changes"])}
        session.change(tab, lambda lanes: _decide(decision, lanes, session), place)


def _lane(lanes: Lanes, speaker: str) -> Lane:
    if speaker not in lanes:
        raise ConflictError(f"the speaker {speaker} was renamed or removed elsewhere")
    return lanes[speaker]


def _decide(decision: Json, lanes: Lanes, session: Session) -> Lanes:
    """Only what the person changed is taken from the page, so that another tab's notes stay."""
    lane, changes, shown = _lane(lanes, decision["speaker"]), decision["changes"], decision["was"]
    was = lane.find(replace(stretch_of(shown), label=shown["label"], status=shown["status"])) if shown else None
    old = was or stretch_of(changes)
    times = stretch_of({"start": old.start, "end": old.end} | changes)
    texts: Json = {name: str(changes[name]).strip() for name in ("label", *DETAILS) if name in changes}
    verdict, reason = changes.get("status", "" if was else ACCEPTED), changes.get("reason", "")
    now = replace(old, start=times.start, end=times.end, status=verdict, reason=reason, **texts)
    if now.label not in (*session.choices, was and was.label) or reason not in ("", *REASONS):
        raise InputError("the label or the reason is not one of those on offer")
    if verdict not in ("", ACCEPTED, REJECTED) or (not was and verdict != ACCEPTED):
        raise InputError(f"{verdict!r} is no verdict for this token")

    old_class, new_class = (session.classes.get(span.label, "") for span in (old, now))
    if "form" not in changes and is_outdated(old.form, old_class, new_class):
        now = replace(now, form="")
    return {**lanes, decision["speaker"]: lane.decide(was, now)}


def _require_shown(shown: Sequence[Json], lanes: Lanes, stretch: Span) -> None:
    """Nobody can vouch for a token that they were not shown."""
    on_page = {(token["speaker"], stretch_of(token).place, token["label"]) for token in shown}
    for speaker, lane in lanes.items():
        for token in under(lane.labels.tokens, stretch):
            if (speaker, token.place, token.label) not in on_page:
                raise ConflictError(f"the token at {token.start:.2f} s was changed elsewhere")


def _hear(decision: Json, lanes: Lanes) -> Lanes:
    page = stretch_of(decision["heard"])
    _require_shown(decision["shown"], lanes, page)
    return {speaker: lane.hear(page) for speaker, lane in lanes.items()}


def _give(decision: Json, lanes: Lanes) -> Lanes:
    giver, taker, stretch = decision["speaker"], decision["to"], stretch_of(decision["give"])
    if giver == taker:
        raise InputError("choose another speaker")
    _require_shown(decision["shown"], {giver: _lane(lanes, giver)}, stretch)
    return {**lanes, **dict(zip((giver, taker), give(lanes[giver], _lane(lanes, taker), stretch), strict=True))}


def _change_speakers(decision: Json, session: Session, tab: str, require_fit: Callable[[Sequence[str]], None]) -> None:
    session.refresh()
    if "add" in decision:
        speakers = checked_names([*session.lanes, decision["add"]])
        require_fit(speakers)
        session.change_speakers(tab, lambda lanes: lanes, {}, speakers[-1:])
        return
    old, (new,) = decision["speaker"], checked_names([decision["rename"]])
    _lane(session.lanes, old)
    taker = next((speaker for speaker in session.lanes if speaker != old and fold(speaker) == fold(new)), None)
    if taker is None:
        require_fit([new if speaker == old else speaker for speaker in session.lanes])
        session.change_speakers(tab, lambda lanes: lanes, {old: new})
        return

    def merged(lanes: Lanes) -> Lanes:
        return {**lanes, **dict(zip((old, taker), merge(lanes[old], lanes[taker]), strict=True))}

    require_fit([speaker for speaker in session.lanes if speaker != old])
    session.change_speakers(tab, merged, {old: None})

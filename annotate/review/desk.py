"""What the page can ask for and do: the recordings under review, their labels and their sound. It knows no HTTP."""

import threading
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache, lru_cache
from typing import Any

from annotate.audio.tracks import MAX_HOURS
from annotate.corpus.pairing import Entry
from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.labels.spans import ACCEPTED, DETAILS, PROPOSED, REJECTED, Span
from annotate.labels.tiers import under
from annotate.review.decisions import REASONS, ConflictError, Lane
from annotate.review.excerpts import LEAST_SECONDS, MOST_SECONDS, excerpt
from annotate.review.session import Lanes, Session
from annotate.speakers.matching import match_speakers
from annotate.speakers.recording import Recording
from annotate.speakers.synchronising import as_labelled
from annotate.support.errors import InputError, naming

Json = dict[str, Any]

_WHOLE = Span(0, MAX_HOURS * 3600 + MOST_SECONDS, "")
_RECORDINGS_KEPT = 2
_REDRAWN_AROUND = 1  # seconds on each side of a change


class Desk:
    def __init__(self, entries: Sequence[Entry], scheme: Scheme) -> None:
        self._entries = entries
        self._labels_lock, self._audio_lock = threading.Lock(), threading.Lock()
        self._session = cache(lambda number: Session(entries[number].labels, scheme))
        self._decoded = lru_cache(_RECORDINGS_KEPT)(self._decode)
        self._first = next(filter(self._is_open, range(len(entries))), 0)
        self._channels(self._first)  # so that what is wrong with it shows on the terminal

    def _decode(self, number: int) -> Recording:
        recording = Recording.read(as_labelled(self._entries[number].source, self._session(number).provenance))
        excerpt(recording, 0, 0, 1)  # so that the first token does not wait for the kernels
        return recording

    def _recording(self, number: int) -> Recording:
        with self._audio_lock:
            return self._decoded(number)

    def _is_open(self, number: int) -> bool:
        lanes = self._session(number).lanes.values()
        return any(lane.labels.history.lost or any(item.status == PROPOSED for item in lane.items()) for lane in lanes)

    def _channels(self, number: int) -> dict[str, int]:
        recording, lanes = self._recording(number), self._session(number).lanes
        with naming(self._entries[number].labels):
            return match_speakers(Labelling({s: lane.labels.spans for s, lane in lanes.items()}, 0), recording)

    def recordings(self) -> Json:
        return {"names": [entry.source.name for entry in self._entries], "first": self._first, "reasons": list(REASONS)}

    def labels(self, number: int) -> Json:
        duration = self._recording(number).duration
        with self._labels_lock:
            session = self._session(number)
            session.refresh()
            channels = self._channels(number)
            speakers = [{"name": speaker, "channel": channels.get(speaker, 0)} for speaker in session.lanes]
            facts = {"duration": duration, "speakers": speakers, "classes": session.classes, "choices": session.choices}
            return _state(session, _WHOLE) | facts

    def sound(self, number: int, asked: Json) -> Json:
        stretch, recording = _stretch(asked), self._recording(number)
        end = min(max(stretch.end, stretch.start + LEAST_SECONDS), stretch.start + MOST_SECONDS)
        return excerpt(recording, int(asked["channel"]), stretch.start, end)

    def decide(self, number: int, sent: Json) -> Json:
        """Answers with the stretch that changed, or with all if the page has missed some other change."""
        with self._labels_lock:
            session = self._session(number)
            session.refresh()
            in_step, touched = sent["revision"] == session.revision, list[Span]()
            for decision in sent["decisions"]:
                if "undo" in decision:
                    session.undo(sent["tab"])
                elif "heard" in decision and not in_step:
                    raise ConflictError("the labels were changed elsewhere")
                else:
                    session.change(sent["tab"], lambda lanes: _apply(decision, lanes, session.choices))  # noqa: B023
                stretches = [_stretch(decision[key]) for key in ("heard", "was", "now") if decision.get(key)]
                in_step, touched = in_step and bool(stretches), touched + stretches
            if not in_step or not touched:
                return _state(session, _WHOLE)
            start, end = min(span.start for span in touched), max(span.end for span in touched)
            return _state(session, Span(start - _REDRAWN_AROUND, end + _REDRAWN_AROUND, ""))


def _stretch(fields: Json) -> Span:
    start, end = float(fields["start"]), float(fields["end"])
    if not 0 <= start < end <= _WHOLE.end:
        raise InputError("a stretch must end after it starts, within the recording")
    return Span(start, end, "")


def _item(fields: Json) -> Span:
    texts: Json = {name: str(fields[name]).strip() for name in ("label", "status", "reason", *DETAILS)}
    return replace(_stretch(fields), **texts)


def _apply(decision: Json, lanes: Lanes, choices: Sequence[str]) -> Lanes:
    if "heard" in decision:
        return {speaker: lane.hear(_stretch(decision["heard"])) for speaker, lane in lanes.items()}
    if "restore" in decision:
        return {speaker: lane.restore() for speaker, lane in lanes.items()}
    speaker, now = decision["speaker"], _item(decision["now"])
    was = _item(decision["was"]) if decision["was"] else None
    if now.label not in (*choices, was and was.label) or now.reason not in ("", *REASONS):
        raise InputError("the label or the reason is not one of those on offer")
    verdict = now.status if now.status in (ACCEPTED, REJECTED) else ""
    return {**lanes, speaker: lanes[speaker].decide(was, replace(now, status=verdict))}


def _state(session: Session, within: Span) -> Json:
    lanes = [_lane(speaker, lane, within) for speaker, lane in session.lanes.items()]
    lost = sum(len(lane.labels.history.lost) for lane in session.lanes.values())
    return {"revision": session.revision, "start": within.start, "end": within.end, "lanes": lanes, "lost": lost}


def _lane(speaker: str, lane: Lane, within: Span) -> Json:
    listened = lane.labels.history.listened
    return {
        "speaker": speaker,
        "spans": [span[:3] for span in under(lane.labels.spans, within)],
        "items": [asdict(item) for item in lane.items(within)],
        "heard": listened[0].end if listened and listened[0].start == 0 else 0,
    }

"""What the page can ask for and do: the recordings under review, their labels and their sound. It knows no HTTP."""

import logging
import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

from annotate.corpus.pairing import Entry
from annotate.labels.scheme import Scheme
from annotate.review import listening, states
from annotate.review.decisions import REASONS
from annotate.review.excerpts import LEAST_SECONDS, MOST_SECONDS, excerpt
from annotate.review.requests import Json, carry_out, stretch_of
from annotate.review.session import Session
from annotate.speakers.recording import Recording
from annotate.storage import sidecar
from annotate.support.errors import InputError, describe
from annotate.support.progress import with_progress

_RECORDINGS_KEPT = 4

logger = logging.getLogger(__name__)


class Desk:
    """Recordings are known by their number among the entries. One that cannot be opened stops no other."""

    def __init__(self, entries: Sequence[Entry], scheme: Scheme) -> None:
        self._entries, self._scheme = entries, scheme
        self._labels_lock, self._audio_lock = threading.RLock(), threading.Lock()
        self._sessions: dict[int, Session] = {}
        self._summaries: dict[int, tuple[object, Json]] = {}  # each with the stamps of the files that it is of
        self._durations: dict[int, float] = {}
        self._audio_problems: dict[int, str] = {}
        self._trails = defaultdict[str, list[int]](list)  # for each tab, the recording of each of its changes
        self._decoded = lru_cache(_RECORDINGS_KEPT)(self._decode)
        self._first = self._open_first()

    def recordings(self) -> Json:
        with self._labels_lock:
            summaries = [self._summary(number) for number in range(len(self._entries))]
        return {"recordings": summaries, "first": self._first, "reasons": list(REASONS)}

    def labels(self, number: int) -> Json:
        return self._state(number, self._recording(number))

    def sound(self, number: int, asked: Json) -> Json:
        stretch, recording = stretch_of(asked), self._recording(number)
        end = min(max(stretch.end, stretch.start + LEAST_SECONDS), stretch.start + MOST_SECONDS)
        return excerpt(recording, int(asked["channel"]), stretch.start, end)

    def decide(self, number: int, sent: Json) -> Json:
        """Carry out the decisions in order, up to one that is `refused`. Answers with the labels as they then are."""
        recording, tab, refused = self._recording(number), str(sent["tab"]), {}
        require_fit = partial(listening.require_fit, recording=recording)
        with self._labels_lock:
            self._summaries.pop(number, None)
            for position, decision in enumerate(sent["decisions"]):
                try:
                    carry_out(decision, self._session(number), tab, require_fit)
                except (InputError, OSError) as error:
                    refused = {"refused": {"position": position, "why": describe(error)}}
                    break
                self._trails[tab].append(number)
            return self._state(number, recording) | refused

    def undo(self, tab: str) -> Json:
        """Take back the tab's last change, in whichever recording. Answers with the `place` of what was undone."""
        with self._labels_lock:
            if not self._trails[tab]:
                raise InputError("there is nothing of this tab's to undo")
            number = self._trails[tab][-1]
            place = self._session(number).undo(tab)
            self._trails[tab].pop()
            self._summaries.pop(number, None)
            return {"recording": number, "place": place}

    def _state(self, number: int, recording: Recording) -> Json:
        with self._labels_lock:
            session = self._session(number)
            return states.state(session, recording.duration, listening.channels_of(session, recording))

    def _open_first(self) -> int:
        """The first recording with anything to decide, or else the first of all. Problems go to the terminal."""
        numbers = range(len(self._entries))
        summaries = [self._summary(n) for n in with_progress(numbers, "Reading the labels", len(numbers))]
        readable = [number for number in numbers if "problem" not in summaries[number]]
        first = None
        for number in sorted(readable, key=lambda n: not (summaries[n]["proposed"]["count"] or summaries[n]["lost"])):
            try:
                self.labels(number)
            except (InputError, OSError) as error:
                self._audio_problems[number] = describe(error)
            else:
                first = number
                break
        problems = [summary["problem"] for number in numbers if "problem" in (summary := self._summary(number))]
        if first is None:
            raise InputError(problems[0])
        for problem in problems:
            logger.warning("%s; it is passed over", problem)
        return first

    def _session(self, number: int) -> Session:
        """It agrees with the files as they are now."""
        with self._labels_lock:
            if number in self._sessions:
                self._sessions[number].refresh()
            else:
                self._sessions[number] = Session(self._entries[number].labels, self._scheme)
            return self._sessions[number]

    def _summary(self, number: int) -> Json:
        entry = self._entries[number]
        if number in self._audio_problems:
            return {"name": entry.source.name, "problem": self._audio_problems[number]}
        stamps = (_stamp(entry.labels), _stamp(sidecar.path_for(entry.labels)), self._durations.get(number))
        if self._summaries.get(number, (None,))[0] != stamps:
            try:
                summary = states.summary(self._session(number), self._durations.get(number))
            except (InputError, OSError) as error:
                summary = {"problem": describe(error)}
            self._summaries[number] = stamps, {"name": entry.source.name} | summary
        return self._summaries[number][1]

    def _decode(self, number: int) -> Recording:
        session = self._sessions[number]
        try:
            recording = listening.read_audio(self._entries[number].source, session)
            listening.channels_of(session, recording)
        except (InputError, OSError) as error:
            self._audio_problems[number] = describe(error)
            raise
        self._audio_problems.pop(number, None)
        self._durations[number] = recording.duration
        return recording

    def _recording(self, number: int) -> Recording:
        if number not in self._durations:
            self._session(number)
        with self._audio_lock:
            return self._decoded(number)


def _stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does."""
    return ((stat := path.stat()).st_mtime_ns, stat.st_size) if path.exists() else None

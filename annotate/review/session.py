"""One label file under review. Every change is on the disk before it is confirmed."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from annotate.labels.history import SpeakerLabels
from annotate.labels.scheme import ANY_OTHER, Scheme
from annotate.labels.spans import FEEDBACK, FILLER, SPEECH, is_token
from annotate.review.decisions import ConflictError, Lane
from annotate.review.revising import Reviser
from annotate.storage import sidecar
from annotate.storage.label_file import LabelFile
from annotate.support.errors import InputError
from annotate.support.writing import write_together

Lanes = Mapping[str, Lane]

_UNDO_STEPS = 200


class _Step(NamedTuple):
    tab: str
    before: Lanes


def _checksum(labels: bytes, notes: bytes) -> str:
    return hashlib.sha256(labels + b"\0" + notes).hexdigest()


class Session:
    """`lanes` holds each speaker's labels, and `revision` identifies the state of the files that they agree with."""

    def __init__(self, path: Path, scheme: Scheme) -> None:
        self.path, self._scheme, self._history = path, scheme, deque[_Step](maxlen=_UNDO_STEPS)
        self._load()

    def _on_disk(self) -> str:
        files = (self.path, sidecar.path_for(self.path))
        return _checksum(*(file.read_bytes() if file.exists() else b"" for file in files))

    def _load(self) -> None:
        revision = self._on_disk()
        file = LabelFile(self.path, self._scheme)
        self._reviser, self.provenance = Reviser(file), file.provenance
        speakers = self._reviser.speakers
        self.classes, speech = _spellings(speakers.values(), self._scheme)
        self.choices = [label for label, kind in self.classes.items() if is_token(kind)]
        self.lanes: Lanes = {speaker: Lane(labels, speech) for speaker, labels in speakers.items()}
        self.revision = revision
        self._history.clear()

    def refresh(self) -> None:
        """Take in what another program has saved."""
        if self._on_disk() != self.revision:
            self._load()

    def change(self, tab: str, edit: Callable[[Lanes], Lanes]) -> None:
        self.refresh()
        before = self.lanes
        self._save(edit(before))
        self._history.append(_Step(tab, before))

    def undo(self, tab: str) -> None:
        self.refresh()
        if not self._history or self._history[-1].tab != tab:
            raise InputError("there is nothing of this tab's to undo")
        self._save(self._history[-1].before)
        self._history.pop()

    def _save(self, lanes: Lanes) -> None:
        contents, notes = self._reviser.render({speaker: lane.labels for speaker, lane in lanes.items()})
        if self._on_disk() != self.revision:
            raise ConflictError("the file was saved elsewhere just now")
        self._reviser.keep_what_would_be_lost()
        # The labels go first: were the sidecar alone to be saved, they would pass for an older copy.
        write_together({self.path: contents, sidecar.path_for(self.path): notes})
        self.lanes, self.revision = lanes, _checksum(contents, notes)


def _spellings(speakers: Iterable[SpeakerLabels], scheme: Scheme) -> tuple[dict[str, str], str]:
    """The class of each label on offer, beginning with filler and feedback, and the file's label for speech.

    A class is spelled as the file most often spells it, or else as the scheme does.
    """
    counts = Counter(span.label for labels in speakers for span in labels.spans)
    classes = {label: scheme.classify(label) for label, _ in counts.most_common()}
    spelled: dict[str, str] = {}
    for label, kind in (*classes.items(), *scheme.labels.items()):
        if label != ANY_OTHER:
            spelled.setdefault(kind, label)
    usual = {spelled.get(kind, kind): kind for kind in (FILLER, FEEDBACK)}
    return usual | classes, spelled.get(SPEECH, "")

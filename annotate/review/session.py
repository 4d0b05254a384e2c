"""One label file under review. Every change is on the disk before it is confirmed."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from annotate.labels.history import SpeakerLabels
from annotate.labels.scheme import ANY_OTHER, Scheme
from annotate.labels.spans import FEEDBACK, FILLER, SPEECH, is_token
from annotate.review.decisions import ConflictError, Lane
from annotate.review.revising import Reviser
from annotate.storage import sidecar
from annotate.storage.label_file import LabelFile
from annotate.storage.renaming import with_speakers
from annotate.support.errors import InputError
from annotate.support.writing import write_together

Lanes = Mapping[str, Lane]

_UNDO_STEPS = 200


class _Files(NamedTuple):
    labels: bytes
    notes: bytes  # of the sidecar

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.labels + b"\0" + self.notes).hexdigest()


class _Step(NamedTuple):
    tab: str
    before: Lanes
    place: Any  # what the page is to show if it is undone
    files: _Files | None = None  # as they were, if the step changed which tiers there are


class Session:
    """`lanes` holds each speaker's labels, as they were on the disk at the last `refresh` or change."""

    def __init__(self, path: Path, scheme: Scheme) -> None:
        self.path, self._scheme, self._history = path, scheme, deque[_Step](maxlen=_UNDO_STEPS)
        self.lanes: Lanes = {}
        self._load()

    def refresh(self) -> None:
        """Take in what another program has saved. What was decided before that can no longer be undone."""
        if self._on_disk().checksum != self._checksum:
            self._load()
            self._history.clear()

    def change(self, tab: str, edit: Callable[[Lanes], Lanes], place: Any = None) -> None:
        self.refresh()
        before = self.lanes
        self._save(edit(before))
        self._history.append(_Step(tab, before, place))

    def change_speakers(
        self, tab: str, edit: Callable[[Lanes], Lanes], names: Mapping[str, str | None], added: Sequence[str] = ()
    ) -> None:
        """Make a change, then give some speakers new `names` or, for None, remove them, and add some others."""
        if self._scheme.tiers:
            raise InputError("speakers cannot be renamed while --tier chooses their tiers")
        self.refresh()
        before = self.lanes
        self._save(before)  # so that the file says all that is known, and has a sidecar to go back to
        files, tiers = self._on_disk(), {self._reviser.tier_name(speaker): new for speaker, new in names.items()}
        try:
            self._save(edit(before))
            self._write(_Files(*with_speakers(LabelFile(self.path, self._scheme), tiers, added)))
        except InputError:
            self._write(files)
            raise
        finally:
            self._load()
        self._history.append(_Step(tab, before, None, files))

    def undo(self, tab: str) -> Any:
        """Take back this tab's last change, unless something else has changed since. Returns its `place`."""
        self.refresh()
        if not self._history or self._history[-1].tab != tab:
            raise InputError("there is nothing of this tab's to undo")
        step = self._history[-1]
        if step.files:
            self._write(step.files)
            self._load()
        self._save(step.before)
        return self._history.pop().place

    def _on_disk(self) -> _Files:
        files = (self.path, sidecar.path_for(self.path))
        return _Files(*(file.read_bytes() if file.exists() else b"" for file in files))

    def _load(self) -> None:
        checksum = self._on_disk().checksum
        file = LabelFile(self.path, self._scheme)
        reviser = Reviser(file)
        classes, speech = _spellings(reviser.speakers.values(), self._scheme)
        self._reviser, self.provenance, self.duration = reviser, file.provenance, file.stated_duration
        self.origins = file.document.origins
        self.classes, self.choices = classes, [label for label, kind in classes.items() if is_token(kind)]
        self.lanes = {
            speaker: replace(self.lanes.get(speaker, Lane(labels, speech)), labels=labels, speech=speech)
            for speaker, labels in reviser.speakers.items()
        }
        self._checksum = checksum

    def _save(self, lanes: Lanes) -> None:
        files = _Files(*self._reviser.render({speaker: lane.labels for speaker, lane in lanes.items()}))
        self._write(files)
        self.lanes = lanes

    def _write(self, files: _Files) -> None:
        if self._on_disk().checksum != self._checksum:
            raise ConflictError("the file was saved elsewhere just now")
        self._reviser.keep_what_would_be_lost()
        # The labels go first: were the sidecar alone to be saved, they would pass for an older copy.
        write_together({self.path: files.labels, sidecar.path_for(self.path): files.notes})
        self._checksum = files.checksum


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

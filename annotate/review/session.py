"""One label file under review. Every change is on the disk before it is confirmed."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotate.formats.document import tidy
from annotate.formats.kinds import WRITTEN_SUFFIXES, writer
from annotate.labels.scheme import ANY_OTHER, Scheme
from annotate.labels.spans import FEEDBACK, FILLER, SPEECH, Provenance, Span, is_token
from annotate.review.decisions import ConflictError, Lane
from annotate.storage import sidecar
from annotate.storage.label_file import LabelFile, naming
from annotate.storage.saving import made_by_model
from annotate.support.errors import InputError
from annotate.support.files import write_together

Lanes = Mapping[str, Lane]

_UNDO_STEPS = 200


class _Step(NamedTuple):
    tab: str
    before: Lanes


def _revision(labels: bytes, notes: bytes) -> str:
    return hashlib.sha256(labels + b"\0" + notes).hexdigest()


class Session:
    def __init__(self, path: Path, scheme: Scheme) -> None:
        self.path, self._scheme, self._history = path, scheme, deque[_Step](maxlen=_UNDO_STEPS)
        self._load()

    def _on_disk(self) -> str:
        files = (self.path, sidecar.path_for(self.path))
        return _revision(*(file.read_bytes() if file.exists() else b"" for file in files))

    def _load(self) -> None:
        revision, file = self._on_disk(), LabelFile(self.path, self._scheme)
        if not self._scheme.tiers and file.document.rewrite and (added := made_by_model(file)):
            file.scheme = replace(
                self._scheme, tiers={file.document.tiers[place].name: s for s, place in added.items()}
            )
        provenance = file.annotation.provenance or Provenance({}, {}, {}, {})
        self._require_editable(file, provenance)
        with naming(self.path):
            tiers = {s: tidy(file.document.tiers[places[0]]) if places else [] for s, places in file.choice.items()}
        counts = Counter(span.label for spans in tiers.values() for span in spans)
        classes = {label: file.scheme.classify(label) for label, _ in counts.most_common()}
        spelled = {
            kind: label
            for label, kind in reversed([*classes.items(), *file.scheme.labels.items()])
            if label != ANY_OTHER
        }
        usual = [spelled.get(kind, kind) for kind in (FILLER, FEEDBACK)]
        speech = spelled.get(SPEECH, "")
        self.classes = dict(zip(usual, (FILLER, FEEDBACK), strict=True)) | classes
        self.choices = [label for label, kind in self.classes.items() if is_token(kind)]
        self.lanes: Lanes = {
            speaker: Lane(
                spans,
                provenance.marks.get(speaker, ()),
                [Span(*pair, SPEECH) for pair in provenance.checked[speaker]]
                if speaker in provenance.checked
                else None,
                sorted([*provenance.proposals.get(speaker, ()), *provenance.near_misses.get(speaker, ())]),
                self.classes,
                speech,
            )
            for speaker, spans in tiers.items()
        }
        self._file, self._provenance, self._as_read, self.revision = file, provenance, self.lanes, revision
        self._history.clear()

    def _require_editable(self, file: LabelFile, provenance: Provenance) -> None:
        if any(len(places) > 1 for places in file.choice.values()):
            raise InputError(f"{self.path}: review works on one tier for each speaker")
        if file.sidecar and (
            not file.annotation.provenance or len(provenance.checked) < len(file.sidecar.provenance.checked)
        ):
            raise InputError(f"{self.path}: its sidecar is about other tiers; review those, or a copy of the file")
        # A table is written anew each time, so it must hold nothing that we would not write.
        own = self.path.suffix.lower() in WRITTEN_SUFFIXES
        if not file.document.rewrite and not (
            own and writer(self.path)(file.annotation, self.path) == self.path.read_bytes()
        ):
            raise InputError(
                f"{self.path}: saving would lose its layout; review a TextGrid made of it with `chmm convert`"
            )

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
        file, annotation = self._file, self._file.annotation
        checked = {s: [span[:2] for span in lane.checked] for s, lane in lanes.items() if lane.checked is not None}
        provenance = replace(self._provenance, checked=checked, marks={s: lane.marks for s, lane in lanes.items()})
        names = {s: file.document.tiers[places[0]].name if places else s for s, places in file.choice.items()}
        # The labels go first: were the sidecar alone to be saved, it would vouch for a token just rejected.
        files = {}
        with naming(self.path):
            if not file.document.rewrite:
                tiers = {speaker: self._with_confidences(speaker, lane) for speaker, lane in lanes.items()}
                files[self.path] = writer(self.path)(replace(annotation, tiers=tiers, provenance=provenance), self.path)
            elif any(lane.spans != self.lanes[speaker].spans for speaker, lane in lanes.items()):
                changed = {
                    file.choice[s][0]: lane.spans for s, lane in lanes.items() if lane.spans != self._as_read[s].spans
                }
                files[self.path] = file.document.rewrite(changed, [])
        duration = 0 if annotation.open_ended else annotation.duration
        files[sidecar.path_for(self.path)] = sidecar.render(sidecar.Sidecar(provenance, names, duration))
        if self._on_disk() != self.revision:
            raise ConflictError("the file was saved elsewhere just now")
        labels = files.get(self.path) or self.path.read_bytes()
        write_together(files)
        self.lanes = lanes
        self.revision = _revision(labels, files[sidecar.path_for(self.path)])

    def _with_confidences(self, speaker: str, lane: Lane) -> list[Span]:
        proposed = {span[:3]: span.confidence for span in self._provenance.proposals.get(speaker, ())}
        return [span._replace(confidence=proposed.get(span[:3], span.confidence)) for span in lane.spans]

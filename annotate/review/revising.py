"""Chooses the tiers of a file to review, and renders the file and its sidecar with those tiers revised."""

from collections.abc import Mapping
from dataclasses import replace

from annotate.formats.kinds import WRITTEN_SUFFIXES, writer
from annotate.labels.history import SpeakerLabels
from annotate.storage import sidecar
from annotate.storage.editing import bring_up_to_date, recorded_positions
from annotate.storage.label_file import LabelFile
from annotate.storage.tier_choice import without_prefix
from annotate.support.backups import keep_backup
from annotate.support.errors import InputError, naming


class Reviser:
    """A TextGrid or an ELAN file is edited, and keeps its other tiers. A table is written anew each time."""

    def __init__(self, file: LabelFile) -> None:
        self._file, self._revision = file, file.provenance.revision
        # A sidecar that is damaged, or about other labels, is about to be replaced.
        self._needs_backup = not file.sidecar and sidecar.path_for(file.path).exists()
        if file.document.rewrite:
            self._positions = _positions_to_review(file)
            self.speakers = {speaker: file.tier_labels(position) for speaker, position in self._positions.items()}
        else:
            self._needs_backup |= _changes_layout(file)
            self.speakers = {speaker: file.labelling.of(speaker) for speaker in file.labelling.tiers}

    def render(self, speakers: Mapping[str, SpeakerLabels]) -> tuple[bytes, bytes]:
        """The contents of the label file and of its sidecar, as the next revision."""
        file = self._file
        self._revision += 1
        provenance = replace(file.provenance, revision=self._revision)
        with naming(file.path):
            if file.document.rewrite:
                changed = {self._positions[speaker]: labels for speaker, labels in speakers.items()}
                contents = file.document.rewrite(bring_up_to_date(file, changed, self._revision))
                everyone = {position: file.tier_labels(position) for position in recorded_positions(file)} | changed
                by_tier = {file.ledger_name(position): labels for position, labels in everyone.items()}
            else:
                tiers = {speaker: labels.spans for speaker, labels in speakers.items()}
                histories = {speaker: labels.history for speaker, labels in speakers.items()}
                revised = replace(file.labelling, tiers=tiers, provenance=replace(provenance, histories=histories))
                contents, by_tier = writer(file.path)(revised, file.path), dict(speakers)
        notes = dict(file.sidecar.tiers) if file.sidecar else {}
        notes |= {name: sidecar.notes_on(labels) for name, labels in by_tier.items()}
        return contents, sidecar.render(sidecar.Sidecar(provenance, notes, file.stated_duration or 0))

    def tier_name(self, speaker: str) -> str:
        document = self._file.document
        return document.tiers[self._positions[speaker]].name.strip() if document.rewrite else speaker

    def keep_what_would_be_lost(self) -> None:
        """Call this before saving. It does anything only the first time."""
        if self._needs_backup:
            keep_backup(self._file.path, [(sidecar.path_for(self._file.path), sidecar.ENDING)])
            self._needs_backup = False


def _positions_to_review(file: LabelFile) -> dict[str, int]:
    """The tiers that the user chose, or else those that chmm added to the file, or else the speakers'."""
    tiers, added = file.document.tiers, file.made_by_model
    if not file.scheme.tiers and set(added) - set(file.chosen_positions):
        return {without_prefix(tiers[position].name): position for position in added}
    if any(len(positions) > 1 for positions in file.choice.values()):
        raise InputError(f"{file.path}: review works on one tier for each speaker")
    for (position,) in file.choice.values():
        if position in file.ledgers and position not in recorded_positions(file):
            raise InputError(
                f"{file.path}: tier {tiers[position].name!r} is a copy of {file.ledger_name(position)!r}; review that"
            )
    return {speaker: positions[0] for speaker, positions in file.choice.items()}


def _changes_layout(file: LabelFile) -> bool:
    """Whether saving would change the table even without a decision. One that is not chmm's own is refused."""
    path = file.path
    if path.suffix.lower() in WRITTEN_SUFFIXES:
        if writer(path)(file.labelling, path) == path.read_bytes():
            return False
        is_mapped = bool(file.scheme.tiers or file.scheme.labels)
        holds_more = file.document.has_other_columns or bool(file.unused_tiers)
        if (file.about or file.sidecar) and not is_mapped and not holds_more:
            return True
    raise InputError(f"{path}: saving would lose its layout; review a TextGrid made of it with `chmm convert`")

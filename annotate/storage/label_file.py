"""A label file and its sidecar, read together."""

import csv
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, reduce
from pathlib import Path

from annotate.formats.document import labelled, tidy
from annotate.formats.kinds import reader
from annotate.labels.about import MAX_LABEL_HOURS, About, read_about
from annotate.labels.details import owners, with_details
from annotate.labels.history import History, Provenance, SpeakerLabels, classified, joined
from annotate.labels.labelling import Labelling
from annotate.labels.names import ABOUT_TIER, ADDED_PREFIX, fold, layer_name
from annotate.labels.scheme import Scheme
from annotate.labels.spans import DETAILS, Span
from annotate.labels.tiers import overlay
from annotate.storage import sidecar
from annotate.storage.ledgers import Ledger, assign_ledgers, gather_ledgers
from annotate.storage.reconciling import reconcile
from annotate.storage.tier_choice import Choice, candidate_positions, choose_tiers, holds_classes
from annotate.support.errors import InputError, counted, naming
from annotate.support.files import require_readable

_CHARACTERS_QUOTED = 80

logger = logging.getLogger(__name__)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name before what is wrong with it, including numbers and texts that Python cannot convert."""
    with naming(path):
        try:
            yield
        except InputError:
            raise
        except (ValueError, OverflowError, RecursionError, csv.Error) as error:
            raise InputError(f"holds a value that cannot be read ({str(error)[:_CHARACTERS_QUOTED]})") from error


class LabelFile:
    """`document` has the tiers as they were written, and `labelling` the speakers' labels as the scheme reads them."""

    def __init__(self, path: Path, scheme: Scheme | None = None) -> None:
        self.path, self.scheme = path, scheme or Scheme()
        require_readable(path)
        read = reader(path)
        with reading(path):
            self.document = read(path)
            if not abs(self.document.end or 0) <= MAX_LABEL_HOURS * 3600:
                raise InputError(f"its length is not within the limit of {MAX_LABEL_HOURS} hours")
            self.about_position, self.about = self._find_about()
        self.sidecar = self._read_sidecar()
        with reading(path):
            self._all_ledgers = gather_ledgers(self.document, self.about, self.sidecar)
            self.ledgers = assign_ledgers(self.document, candidate_positions(self.document), self._all_ledgers)
        self._classify = cache(self.scheme.classify)
        self._tier_labels: dict[int, SpeakerLabels] = {}

    def _find_about(self) -> tuple[int | None, About | None]:
        for position, tier in enumerate(self.document.tiers):
            texts = (span.label for span in tier.spans) if fold(tier.name) == ABOUT_TIER else ()
            if about := next(filter(None, map(read_about, texts)), None):
                return position, about
        return None, None

    def _read_sidecar(self) -> sidecar.Sidecar | None:
        """None if there is none, or if it was written for other labels that once had this name."""
        path = sidecar.path_for(self.path)
        if not path.exists():
            return None
        try:
            stored = sidecar.read(path)
        except sidecar.DamagedSidecarError as error:
            if not self.about:
                raise InputError(f"{error}; delete it if a person checked all of its labels") from error
            logger.warning("%s, so the confidences and the near misses are missing", error)
            return None
        if not self.about or not self.about.model:
            return stored
        is_of_this_run = (self.about.model, self.about.run) == (stored.provenance.model, stored.provenance.run)
        return stored if is_of_this_run else None

    @property
    def provenance(self) -> Provenance:
        """The model, the run and the revision, without any speaker's history."""
        stored = self.sidecar.provenance if self.sidecar else Provenance()
        if not self.about:
            return stored
        return Provenance(self.about.model, self.about.run, revision=max(self.about.revision, stored.revision))

    @property
    def stated_duration(self) -> float | None:
        stated = (self.document.end, self.about and self.about.duration, self.sidecar and self.sidecar.duration)
        return next((seconds for seconds in stated if isinstance(seconds, float | int) and seconds), None)

    @cached_property
    def choice(self) -> Choice:
        """For each speaker, the positions of their tiers."""
        if self.about:
            listed = self.about.speakers
        else:
            listed = (
                [name for name, notes in self.sidecar.tiers.items() if notes.history.by_model] if self.sidecar else []
            )
        present = {fold(tier.name) for tier in self.document.tiers}
        renamed = [position for position, ledger in self.ledgers.items() if fold(ledger.name) not in present]
        with naming(self.path):
            return choose_tiers(self.document, self.scheme, listed, renamed)

    @property
    def made_by_model(self) -> list[int]:
        """The positions of the tiers that chmm put in the file. A copy that the user made of one is the user's."""
        names = {fold(self.document.tiers[position].name) for position in self.ledgers}
        recorded = {fold(ledger.name) for ledger in self._all_ledgers}
        return [
            position
            for position, ledger in self.ledgers.items()
            if (fold(self.document.tiers[position].name) in recorded or fold(ledger.name) not in names)
            and self.tier_labels(position).history.by_model
        ]

    def ledger_name(self, position: int) -> str:
        """The name that a tier's further layers begin with: its own, unless it has been renamed since."""
        return (self.ledgers[position] if position in self.ledgers else self.document.tiers[position]).name.strip()

    def layer_position(self, position: int, layer: str) -> int | None:
        """Where the file has this layer, such as "form", of the tier at `position`."""
        names = [fold(tier.name) for tier in self.document.tiers]
        wanted = (fold(layer_name(name, layer)) for name in (self.ledger_name(position), names[position]))
        return next((names.index(name) for name in wanted if name in names), None)

    def _detail_entries(self, position: int) -> dict[str, list[Span]]:
        places = {name: self.layer_position(position, name) for name in DETAILS}
        return {name: labelled(self.document.tiers[place]) for name, place in places.items() if place is not None}

    def tier_labels(self, position: int) -> SpeakerLabels:
        """One tier with its statuses, details and history. Its labels are spelled as the file spells them."""
        if position not in self._tier_labels:
            with reading(self.path):
                plain = SpeakerLabels(tidy(self.document.tiers[position]), History(), self._classify)
                self._tier_labels[position] = self._reconciled(plain, self.ledgers.get(position), position)
        return self._tier_labels[position]

    def silent_speaker(self, name: str) -> SpeakerLabels:
        """A speaker for whom a table has no rows."""
        ledger = next((ledger for ledger in self._all_ledgers if fold(ledger.name) == fold(name)), None)
        with reading(self.path):
            return self._reconciled(SpeakerLabels([], History(), self._classify), ledger, None)

    def _reconciled(self, plain: SpeakerLabels, ledger: Ledger | None, position: int | None) -> SpeakerLabels:
        details = {} if position is None else self._detail_entries(position)
        if not ledger:
            return with_details(plain, details)
        revision = self.about.revision if self.about else 0
        is_older = bool(self.sidecar and revision < self.sidecar.provenance.revision)
        return reconcile(plain, ledger, details, in_rows=self.document.statuses_in_rows, is_older=is_older)

    def absorbed_layers(self, position: int) -> list[int | None]:
        """The further tiers of which `tier_labels` holds every entry."""
        details = self._detail_entries(position).items()
        absorbed = [
            self.layer_position(position, n)
            for n, entries in details
            if all(owners(self.tier_labels(position), entries))
        ]
        return [*absorbed, self.ledgers[position].position] if position in self.ledgers else absorbed

    @property
    def unused_tiers(self) -> list[str]:
        """The names of the tiers that hold any label which `labelling` does not."""
        used = {self.about_position, *(ledger.position for ledger in self._all_ledgers)}
        for position in (position for positions in self.choice.values() for position in positions):
            used |= {position, *(() if self._holds_words else self.absorbed_layers(position))}
        unused = (tier for position, tier in enumerate(self.document.tiers) if position not in used)
        return [tier.name for tier in unused if any(span.label.strip() for span in tier.spans)]

    @cached_property
    def _holds_words(self) -> bool:
        """A file with nothing but chmm's own classes does not, and may be the other side of a comparison."""
        if not self.scheme.words:
            return False
        tiers = (self.document.tiers[position] for positions in self.choice.values() for position in positions)
        labels = {span.label.strip() for tier in tiers for span in tier.spans} - {""}
        return not all(map(self.scheme.knows, labels))

    @cached_property
    def labelling(self) -> Labelling:
        speakers = self._from_words() if self._holds_words else self._from_classes()
        self._tell_left_out()
        if lost := sum(len(own.history.lost) for own in speakers.values()):
            logger.warning(
                "%s: an older copy has been saved over it, which undid %s; they count as unchecked until "
                "`chmm review` has offered them again",
                self.path,
                counted(lost, "decision"),
            )
        histories = {speaker: own.history for speaker, own in speakers.items() if not own.history.is_blank}
        provenance = replace(self.provenance, histories=histories)
        if not any(history.by_model for history in histories.values()):  # the model made other tiers of the file
            provenance = replace(provenance, model={}, run={})
        tiers = {speaker: own.spans for speaker, own in speakers.items()}
        duration = max([self.stated_duration or 0.0, *(spans[-1].end for spans in tiers.values() if spans)])
        forms = {
            speaker: entries
            for speaker, positions in self.choice.items()
            if (entries := sorted(e for position in positions for e in self._detail_entries(position).get("form", ())))
        }
        return Labelling(
            tiers, duration, provenance, self.document.media, not self.stated_duration, written_forms=forms
        )

    def _from_words(self) -> dict[str, SpeakerLabels]:
        word_list = self.scheme.word_list
        assert word_list
        with reading(self.path):
            words = {
                speaker: overlay(span for position in positions for span in tidy(self.document.tiers[position]))
                for speaker, positions in self.choice.items()
            }
        return {speaker: SpeakerLabels(spans, History()) for speaker, spans in word_list.derive(words).items()}

    def _from_classes(self) -> dict[str, SpeakerLabels]:
        speakers = {}
        for speaker, positions in self.choice.items():
            parts = [self.tier_labels(position) for position in positions] or [self.silent_speaker(speaker)]
            with naming(self.path):
                speakers[speaker] = reduce(joined, map(classified, parts))
        return speakers

    def _tell_left_out(self) -> None:
        """Nobody who looks like a speaker is dropped without a word, unless the user chose the tiers."""
        if self.scheme.tiers:
            return
        chosen = {position for positions in self.choice.values() for position in positions}
        for position in candidate_positions(self.document):
            tier = self.document.tiers[position]
            if position in chosen or tier.name.startswith(ADDED_PREFIX):
                continue
            if self.document.by_speaker or holds_classes(tier, self.scheme):
                logger.warning("%s: %r is not read as a speaker; --tier maps tiers to speakers", self.path, tier.name)

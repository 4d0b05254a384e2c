"""A label file and its sidecar, read together: each tier with all that is on record about it."""

import csv
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from annotate.formats.document import Document, labelled, tidy
from annotate.formats.kinds import reader
from annotate.labels.about import MAX_LABEL_HOURS, About, read_about
from annotate.labels.details import owners, with_details
from annotate.labels.history import History, Provenance, SpeakerLabels
from annotate.labels.names import ABOUT_TIER, fold, layer_name
from annotate.labels.scheme import Scheme
from annotate.labels.spans import DETAILS, Span
from annotate.storage import sidecar
from annotate.storage.ledgers import Ledger, assign_ledgers, gather_ledgers
from annotate.storage.reconciling import reconcile
from annotate.storage.tier_choice import candidate_positions
from annotate.support.errors import InputError, naming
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


def read_document(path: Path, scheme: Scheme) -> Document:
    require_readable(path)
    read = reader(path)
    with reading(path):
        return read(path, scheme.encoding)


class RecordedFile:
    """Tiers are known here by their positions in `document`. `LabelFile` goes on to say whose they are."""

    def __init__(self, path: Path, scheme: Scheme | None = None, document: Document | None = None) -> None:
        """With a `document`, nothing is read, and `path` only names it in messages."""
        self.path, self.scheme = path, scheme or Scheme()
        self.document = document or read_document(path, self.scheme)
        with reading(path):
            if not abs(self.document.end or 0) <= MAX_LABEL_HOURS * 3600:
                raise InputError(f"its length is not within the limit of {MAX_LABEL_HOURS} hours")
            self.about_position, self.about = self._find_about()
        self.sidecar = None if document else self._read_sidecar()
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
        """The recording's length in seconds, if the file or its sidecar says."""
        if self.document.end:
            return self.document.end
        if self.about and self.about.duration:
            return self.about.duration
        return self.sidecar.duration if self.sidecar and self.sidecar.duration else None

    def is_renamed(self, position: int) -> bool:
        """Whether the tier at `position` has a ledger under a name that no tier has any more."""
        present = {fold(tier.name) for tier in self.document.tiers}
        return position in self.ledgers and fold(self.ledgers[position].name) not in present

    @property
    def made_by_model(self) -> list[int]:
        """The positions of the tiers that chmm put in the file. A copy that the user made of one is the user's."""
        recorded = {fold(ledger.name) for ledger in self._all_ledgers}
        originals = (p for p in self.ledgers if fold(self.document.tiers[p].name) in recorded or self.is_renamed(p))
        return [position for position in originals if self.tier_labels(position).history.by_model]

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
        return reconcile(plain, ledger, details, self.document.statuses, is_older=is_older)

    def absorbed_layers(self, position: int) -> list[int | None]:
        """The positions of the further tiers of which `tier_labels` holds every entry."""
        absorbed = [self.ledgers[position].position] if position in self.ledgers else []
        for name, entries in self._detail_entries(position).items():
            if all(owners(self.tier_labels(position), entries)):
                absorbed.append(self.layer_position(position, name))
        return absorbed

"""A label file and its sidecar, read together."""

import csv
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from annotate.formats.document import MAX_LABEL_HOURS
from annotate.formats.kinds import reader
from annotate.labels.scheme import Scheme, fold
from annotate.labels.spans import Annotation, Provenance, Span
from annotate.storage import sidecar
from annotate.storage.tier_choice import Choice, choose_tiers, speaker_tiers, unused_tiers
from annotate.support.errors import InputError
from annotate.support.files import require_readable

Value = TypeVar("Value")

logger = logging.getLogger(__name__)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before what is wrong with it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error
    except (ValueError, OverflowError, RecursionError, csv.Error) as error:
        raise InputError(f"{path}: holds a value that cannot be read ({str(error)[:80]})") from error


class LabelFile:
    def __init__(self, path: Path, scheme: Scheme | None = None) -> None:
        self.path, self.scheme = path, scheme or Scheme()
        require_readable(path)
        read = reader(path)
        with naming(path):
            self.document = read(path)
            if not -1e9 < (self.document.end or 0) <= MAX_LABEL_HOURS * 3600:
                raise InputError(f"its length is not within the limit of {MAX_LABEL_HOURS} hours")
        notes = sidecar.path_for(path)
        self.sidecar = sidecar.read(notes) if notes.exists() else None

    @cached_property
    def choice(self) -> Choice:
        with naming(self.path):
            choice = choose_tiers(self.document, self.scheme.tiers)
        # A table has no rows for a speaker who said nothing.
        silent = self.sidecar.tiers if self.sidecar and self.document.by_speaker and not self.scheme.tiers else ()
        return {speaker: [] for speaker in silent} | choice

    @property
    def unused_tiers(self) -> list[str]:
        return unused_tiers(self.document, self.choice)

    @cached_property
    def annotation(self) -> Annotation:
        choice, _ = self.choice, self.scheme.word_list
        with naming(self.path):
            tiers = speaker_tiers(self.document, choice, self.scheme)
        if self.document.by_speaker and self.unused_tiers and not self.scheme.tiers:
            logger.warning("%s: the rows of %r are left out; --tier maps them", self.path, self.unused_tiers[0])
        provenance = self._provenance()
        for speaker, proposals in provenance.proposals.items() if provenance else ():
            confidences = {(span.place, span.label): span.confidence for span in proposals}
            tiers[speaker] = [
                Span(*span[:3], confidences.get((span.place, span.label), span.confidence)) for span in tiers[speaker]
            ]
        stated = self.document.end or (self.sidecar and self.sidecar.duration)
        duration = max([stated or 0.0, *(spans[-1].end for spans in tiers.values() if spans)])
        return Annotation(tiers, duration, provenance, self.document.media, open_ended=not stated)

    def _provenance(self) -> Provenance | None:
        """The sidecar's, for the speakers whose tiers it is about. A person's own tiers may share the file."""
        if not self.sidecar:
            return None
        stored, names = self.sidecar.provenance, [fold(tier.name) for tier in self.document.tiers]
        about = {fold(name): speaker for speaker, name in self.sidecar.tiers.items()}
        # If its tier was renamed, the labels are still a model's.
        renamed = [speaker for name, speaker in about.items() if name not in names]
        sources = {speaker: speaker if speaker in renamed else renamed[0] for speaker in self.choice if renamed}
        sources |= {s: about[names[p]] for s, places in self.choice.items() for p in places if names[p] in about}

        def moved(parts: Mapping[str, Value]) -> dict[str, Value]:
            return {speaker: parts[source] for speaker, source in sources.items() if source in parts}

        parts = moved(stored.proposals), moved(stored.near_misses), moved(stored.checked), moved(stored.marks)
        return Provenance(stored.model, *parts) if sources else None

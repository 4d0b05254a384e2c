"""Finds what a file and its sidecar say about each tier, even after tiers have been renamed, swapped or copied."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from annotate.formats.document import Document, Tier, labelled
from annotate.labels.about import About
from annotate.labels.names import ADDED_PREFIX, STATUS, fold, layer_of
from annotate.labels.record import read_record
from annotate.labels.spans import PROPOSED, Span
from annotate.storage.sidecar import Sidecar, TierNotes


@dataclass(eq=False)
class Ledger:
    """All that is on record under one tier's name."""

    name: str
    record: list[Span] | None = None  # the entries of its status tier, if the file has one
    position: int | None = None  # of the status tier
    notes: TierNotes | None = None  # from the sidecar
    by_model: bool = False  # as the tier "chmm" or the sidecar has it

    @property
    def was_added(self) -> bool:
        """Whether its tier was put beside a user's tier of the same name."""
        return self.name.startswith(ADDED_PREFIX)

    @cached_property
    def proposed_places(self) -> set[tuple[int, int]]:
        if self.record is not None:
            return {entry.place for entry in self.record if entry.status == PROPOSED}
        return {token.place for token in self.notes.history.proposals} if self.notes else set()

    def matches(self, spans: Sequence[Span]) -> int:
        """How many of these spans are exactly where a proposal of this ledger is."""
        return sum(span.place in self.proposed_places for span in spans)


def gather_ledgers(document: Document, about: About | None, sidecar: Sidecar | None) -> list[Ledger]:
    """One for each name that a status tier, the tier "chmm" or the sidecar speaks of."""
    ledgers: dict[str, Ledger] = {}

    def ledger(name: str) -> Ledger:
        return ledgers.setdefault(fold(name), Ledger(name))

    for position, tier in enumerate(document.tiers):
        if layer_of(tier.name) == STATUS and (record := read_record(labelled(tier))) is not None:
            own = ledger(tier.name.strip()[: -len(f" {STATUS}")].rstrip())
            own.record, own.position = record, position
    for name in about.by_model if about else ():
        ledger(name).by_model = True
    for name, notes in sidecar.tiers.items() if sidecar else ():
        ledger(name).notes = notes
        ledger(name).by_model |= notes.history.by_model
    return list(ledgers.values())


def assign_ledgers(document: Document, positions: Sequence[int], ledgers: Sequence[Ledger]) -> dict[int, Ledger]:
    """The ledger of each of the tiers at `positions` that has one."""
    if not ledgers:
        return {}
    present = {fold(tier.name) for tier in document.tiers}
    orphans = [ledger for ledger in ledgers if fold(ledger.name) not in present]
    found = {position: _ledger_of(document.tiers[position], ledgers, orphans) for position in positions}
    assigned = {position: ledger for position, ledger in found.items() if ledger}
    if document.by_speaker:  # there, an orphan is a speaker who has no rows
        return assigned
    # A renamed tier for which nothing was proposed has no spans to be known by, so it is known by its turn.
    blank = [ledger for ledger in orphans if ledger.by_model and not ledger.proposed_places and not ledger.was_added]
    unassigned = [position for position in positions if position not in assigned]
    return assigned | dict(zip(unassigned, blank, strict=False))


def _ledger_of(tier: Tier, ledgers: Sequence[Ledger], orphans: Sequence[Ledger]) -> Ledger | None:
    """The ledger of the tier's own name, unless its spans are plainly another ledger's proposals.

    `orphans` are the ledgers whose tier is no longer there under their name.
    """
    spans = [span for span in tier.spans if span.label and 0 <= span.start < span.end < math.inf]
    named = next((ledger for ledger in ledgers if fold(ledger.name) == fold(tier.name)), None)
    own_matches = named.matches(spans) if named else 0
    if named and 2 * own_matches >= len(spans):
        return named
    best = max(ledgers, key=lambda ledger: ledger.matches(spans))
    best_matches = best.matches(spans)
    is_copied_or_swapped = 2 * best_matches >= min(len(spans), len(best.proposed_places))
    is_renamed = named is None and best in orphans
    return best if best_matches > own_matches and (is_copied_or_swapped or is_renamed) else named

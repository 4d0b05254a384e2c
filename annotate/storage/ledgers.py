"""Finds what a file and its sidecar say about each tier, even after tiers have been renamed, swapped or copied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from annotate.formats.document import Document, labelled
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

    @cached_property
    def proposed_places(self) -> set[tuple[int, int]]:
        if self.record is not None:
            return {entry.place for entry in self.record if entry.status == PROPOSED}
        return {token.place for token in self.notes.history.proposals} if self.notes else set()

    def matches(self, spans: Sequence[Span]) -> int:
        """How many of these spans are exactly where a proposal of this ledger is."""
        return sum(span.place in self.proposed_places for span in spans)


def gather_ledgers(document: Document, about: About | None, sidecar: Sidecar | None) -> list[Ledger]:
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
    """The ledger of each of the tiers at `positions` that has one.

    A tier has the ledger of its own name, unless its spans are plainly another ledger's proposals.
    """
    by_name = {fold(ledger.name): ledger for ledger in ledgers}
    present = {fold(tier.name) for tier in document.tiers}
    orphans = [ledger for ledger in ledgers if fold(ledger.name) not in present]
    assigned: dict[int, Ledger] = {}
    for position in positions if ledgers else ():
        tier = document.tiers[position]
        spans = [span for span in tier.spans if span.label and 0 <= span.start < span.end < float("inf")]
        named = by_name.get(fold(tier.name))
        own_matches = named.matches(spans) if named else 0
        is_plainly_own = 2 * own_matches >= len(spans)
        best = named if named and is_plainly_own else max(ledgers, key=lambda ledger: ledger.matches(spans))
        matches = own_matches if best is named else best.matches(spans)
        is_copy = 2 * matches >= min(len(spans), len(best.proposed_places))
        is_renamed = not named and best in orphans
        if matches > own_matches and (is_copy or is_renamed):
            assigned[position] = best
        elif named:
            assigned[position] = named

    # A renamed tier for which nothing was proposed can only be known by its place. In a table, it would have no rows.
    blank = [o for o in orphans if o.by_model and not o.proposed_places and not o.name.startswith(ADDED_PREFIX)]
    if not document.by_speaker:
        assigned |= dict(zip((position for position in positions if position not in assigned), blank, strict=False))
    return assigned

"""Changes some speakers' tiers within a TextGrid or an ELAN file, along with the further tiers that belong to them."""

from collections.abc import Mapping, Sequence

from annotate.formats.document import Edit, Tier, labelled
from annotate.formats.further_tiers import about_spans
from annotate.labels.about import About
from annotate.labels.details import detail_tier, updated_detail_tier
from annotate.labels.history import TRANSCRIPT, SpeakerLabels
from annotate.labels.names import ABOUT_TIER, STATUS, WORDS, fold, layer_name
from annotate.labels.record import write_record
from annotate.labels.spans import DETAILS, Span
from annotate.storage.label_file import LabelFile
from annotate.storage.ledgers import Ledger
from annotate.support.errors import InputError


class Editor:
    """Gathers an `Edit` of a file. A tier that ends up as it was is not touched."""

    def __init__(self, file: LabelFile) -> None:
        self._file = file
        self._changed: dict[int, Sequence[Span] | None] = {}
        self._added: list[Tier] = []

    @property
    def edit(self) -> Edit:
        return Edit(self._changed, self._added)

    def change_speaker(self, position: int, labels: SpeakerLabels) -> None:
        """Put these labels in the tier at `position`, and bring its details and its statuses up to date."""
        file = self._file
        before, name = file.tier_labels(position), file.ledger_name(position)
        self._change(position, labels.spans)
        for detail in DETAILS:
            place = file.layer_position(position, detail)
            if place is not None:
                entries = labelled(file.document.tiers[place])
                self._change(place, updated_detail_tier(entries, before, labels, detail))
            elif spans := detail_tier(labels, detail):
                self.add(Tier(layer_name(name, detail), spans))
        record = write_record(labels)
        place = file.ledgers[position].position if position in file.ledgers else None
        if place is not None:
            self._change(place, record)
        elif record or labels.history.by_model:
            self.add(Tier(layer_name(name, STATUS), record))

    def replace_tiers(self, old: Sequence[int], new: Sequence[Tier]) -> None:
        """Remove the tiers at the `old` positions and add the `new`. One whose name stays keeps its place."""
        places = {fold(self._file.document.tiers[position].name): position for position in old}
        self._changed |= dict.fromkeys(old)
        for tier in new:
            if fold(tier.name) in places:
                self._changed[places[fold(tier.name)]] = tier.spans
            else:
                self.add(tier)

    def set_about(self, about: About) -> None:
        file = self._file
        kept = (span.end for tier in file.document.tiers for span in tier.spans[-1:])
        end = file.document.end or about.duration or max(kept, default=0)
        spans = about_spans(about, max(file.document.origins.zero, file.document.start), end)
        if file.about_position is None:
            self.add(Tier(ABOUT_TIER, spans))
        else:
            self._changed[file.about_position] = spans

    def add(self, tier: Tier) -> None:
        if any(fold(other.name) == fold(tier.name) for other in self._file.document.tiers):
            raise InputError(f"chmm needs a tier named {tier.name!r}, and the file has its own; rename that one")
        self._added.append(tier)

    def _change(self, position: int, spans: Sequence[Span]) -> None:
        tier = self._file.document.tiers[position]
        old = labelled(tier)
        if [(span.place, span.label) for span in spans] == [(span.place, span.label) for span in old]:
            return
        if len(old) < sum(bool(span.label.strip()) for span in tier.spans):
            raise InputError(f"tier {tier.name!r} has a label without a length, or before 0 s, which saving would lose")
        self._changed[position] = spans


def own_layers(file: LabelFile, position: int) -> list[int]:
    """The positions of the detail tiers and the status tier that belong to a speaker's tier."""
    places = [file.layer_position(position, detail) for detail in DETAILS]
    places.append(file.ledgers[position].position if position in file.ledgers else None)
    return [place for place in places if place is not None]


def own_words(file: LabelFile, position: int) -> list[int]:
    """The position of the tier of words that chmm wrote for a speaker's tier, if it did."""
    place = file.layer_position(position, WORDS) if TRANSCRIPT in file.provenance.run else None
    return [] if place is None else [place]


def bring_up_to_date(file: LabelFile, changed: Mapping[int, SpeakerLabels], revision: int) -> Edit:
    """The edit that saves the `changed` tiers, and makes the file itself say all that its sidecar knows."""
    editor = Editor(file)
    tiers = {position: file.tier_labels(position) for position in recorded_positions(file)} | dict(changed)
    for position, labels in tiers.items():
        editor.change_speaker(position, labels)
    by_model = [file.ledger_name(position) for position, labels in tiers.items() if labels.history.by_model]
    speakers = file.about.speakers if file.about else by_model
    provenance = file.provenance
    editor.set_about(About(speakers, by_model, file.stated_duration, provenance.model, provenance.run, revision))
    return editor.edit


def recorded_positions(file: LabelFile) -> list[int]:
    """The tiers that have a ledger. Of a tier and the user's copy of it, which share one, only the original counts."""
    owners: dict[Ledger, int] = {}
    for position, ledger in file.ledgers.items():
        if ledger not in owners or fold(ledger.name) == fold(file.document.tiers[position].name):
            owners[ledger] = position
    return sorted(owners.values())

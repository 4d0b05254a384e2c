"""The tiers that follow the speakers' own, and hold what a plain label cannot."""

from annotate.formats.document import Tier
from annotate.labels.about import About, about_labelling
from annotate.labels.details import detail_tier
from annotate.labels.labelling import Labelling
from annotate.labels.names import ABOUT_TIER, STATUS, layer_name
from annotate.labels.record import write_record
from annotate.labels.spans import DETAILS, Span

_SHORTEST_ABOUT = 0.01  # seconds; a span without a length would be dropped


def about_spans(about: About, start: float, end: float) -> list[Span]:
    return [Span(start, max(end, start + _SHORTEST_ABOUT), about.text())]


def further_tiers(labelling: Labelling, start: float = 0) -> list[Tier]:
    """Forms, subtypes and notes where there are any, the labelling's other tiers, the statuses, and "chmm".

    `start` is the earliest time that the file can hold.
    """
    speakers = {speaker: labelling.of(speaker) for speaker in labelling.tiers}
    details = (Tier(layer_name(s, name), detail_tier(own, name)) for name in DETAILS for s, own in speakers.items())
    tiers = [tier for tier in details if tier.spans]
    tiers += [Tier(name, spans) for name, spans in labelling.other_tiers.items()]
    for speaker, own in speakers.items():
        record = write_record(own)
        if record or own.history.by_model:
            tiers.append(Tier(layer_name(speaker, STATUS), record))
    if about := about_labelling(labelling):
        tiers.append(Tier(ABOUT_TIER, about_spans(about, start, labelling.duration)))
    return tiers


def all_tiers(labelling: Labelling, start: float = 0) -> list[Tier]:
    speakers = [Tier(speaker, spans) for speaker, spans in labelling.tiers.items()]
    return speakers + further_tiers(labelling, start)

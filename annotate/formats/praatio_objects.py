"""Tiers to and from praatio's objects."""

from praatio.textgrid import IntervalTier, Textgrid

from annotate.formats.document import Document, Tier
from annotate.formats.further_tiers import all_tiers
from annotate.labels.labelling import Labelling
from annotate.labels.spans import Span


def to_document(textgrid: Textgrid) -> Document:
    tiers = [
        Tier(tier.name, [Span(*entry) for entry in tier.entries], number)
        for number, tier in enumerate(textgrid.tiers, 1)
        if isinstance(tier, IntervalTier)
    ]
    return Document(tiers, textgrid.maxTimestamp)


def from_labelling(labelling: Labelling) -> Textgrid:
    tiers = all_tiers(labelling)
    end = max([labelling.duration, *(tier.spans[-1].end for tier in tiers if tier.spans)])
    textgrid = Textgrid(0, end)
    for tier in tiers:
        textgrid.addTier(IntervalTier(tier.name, [span[:3] for span in tier.spans], 0, end))
    return textgrid

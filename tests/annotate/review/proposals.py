"""A model's labels for the example's audio, which the tests of review share."""

import pympi

from annotate import Annotation, Span
from annotate.formats.document import Edit, labelled
from annotate.labels.history import History, Provenance
from annotate.storage.label_file import LabelFile


def token(start, end, label, confidence, **details):
    return Span(start, end, label, confidence, status="proposed", **details)


def proposed(tiers, near_misses=(), duration=11.53):
    """The near misses are the last speaker's."""
    tokens = {name: [span for span in spans if span.label != "speech"] for name, spans in tiers.items()}
    histories = {name: History(by_model=True, proposals=own) for name, own in tokens.items()}
    histories[[*tiers][-1]] = History(by_model=True, proposals=tokens[[*tiers][-1]], near_misses=near_misses)
    return Annotation(
        {name: sorted(spans) for name, spans in tiers.items()}, duration, Provenance({"name": "x"}, histories=histories)
    )


TOKENS = {"A": [token(1, 1.5, "filler", 0.9), token(4.2, 4.6, "filler", 0.5)], "B": [token(3.3, 3.8, "feedback", 0.7)]}
PROPOSED = proposed(
    {"A": [*TOKENS["A"], Span(0.5, 1, "speech"), Span(1.5, 3, "speech")], "B": TOKENS["B"]},
    near_misses=[Span(6.3, 6.6, "feedback", 0.1)],
)


def triples(path, speaker="A"):
    return [span[:3] for span in Annotation.load(path).tiers[speaker]]


def edit_elsewhere(path, speaker, edit):
    """Change one speaker's tier and nothing else, as a person does in Praat or ELAN."""
    document = LabelFile(path).document
    position = [tier.name for tier in document.tiers].index(speaker)
    path.write_bytes(document.rewrite(Edit({position: sorted(edit(labelled(document.tiers[position])))}, [])))


def add_dependent_tier(path):
    """In an ELAN file, the tier "parts" divides B's token, which therefore cannot move."""
    document = pympi.Eaf(str(path))
    document.constraints["Included_In"] = ""
    document.add_linguistic_type("part", constraints="Included_In")
    document.add_tier("parts", "part", parent="B")
    document.add_annotation("parts", 3300, 3500, "m")
    document.to_file(str(path))

"""Reads the XML release of the HCRC Map Task. The giver is speaker A, and the follower B."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from annotate.audio.source import Source
from annotate.labels.spans import Span
from annotate.storage.recorded_file import reading
from annotate.support.errors import InputError
from annotate.turns.transcripts import Transcript
from chmm.turns import RATE

TEST_QUADS, TUNING_QUADS = ("q4", "q7"), ("q1", "q2")
_SHORTEST_WORD = 0.025
_GIVER = ".g.timed-units.xml"


def timed_units(folder: Path) -> list[Path]:
    """The givers' files, if this is a release, the folder above one, or its Data folder."""
    return sorted(path for depth in ("", "Data/", "*/Data/") for path in folder.glob(f"{depth}timed-units/*{_GIVER}"))


def _root(path: Path) -> Element:
    try:
        return ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: its XML is damaged or cut short ({error})") from error


def _last_target(element: Element) -> str:
    """The id at the end of what an element points to, as in href="file#id(first)..id(last)"."""
    return "".join(re.findall(r"id\(([^)]*)\)", " ".join(child.get("href", "") for child in element))[-1:])


def _tags(data: Path, name: str, words: dict[str, Span]) -> Iterator[Span]:
    tokens = data / "tokens" / f"{name}.tokens.xml"
    through = {token.get("id"): _last_target(token) for token in _root(tokens)} if tokens.exists() else {}
    for tagged in _root(data / "pos" / f"{name}.pos.xml").iter("tw"):
        target = _last_target(tagged)
        if word := words.get(through.get(target, target)):
            yield replace(word, label=tagged.get("tag", ""))


def _speaker(path: Path) -> tuple[dict[str, list[Span]], float]:
    elements, name = list(_root(path)), path.name.removesuffix(".timed-units.xml")
    with reading(path):
        spans = [
            Span(float(e.get("start", "")), float(e.get("end", "")), e.text or e.get("type", "")) for e in elements
        ]
    pairs = list(zip(elements, spans, strict=True))
    words = {e.get("id", ""): span for e, span in pairs if e.tag == "tu" and span.duration >= _SHORTEST_WORD}
    layers = {
        "activity": [*words.values()],
        "words": [*words.values()],
        "noises": [s for e, s in pairs if e.tag == "noi"],
    }
    if (path.parents[1] / "pos" / f"{name}.pos.xml").exists():
        layers["pos"] = list(_tags(path.parents[1], name, words))
    return layers, max((span.end for span in spans), default=0)


def read_dialogue(giver: Path) -> Transcript:
    name = giver.name.removesuffix(_GIVER)
    (a, a_end), (b, b_end) = _speaker(giver), _speaker(giver.with_name(f"{name}.f.timed-units.xml"))
    audio = next(giver.parents[1].glob(f"signals/**/{name}.mix.wav"), None)
    layers = {layer: (a[layer], b[layer]) for layer in a if layer in b}
    return Transcript(name, int(max(a_end, b_end) / (1 / RATE)), layers, Source(name, audio) if audio else None)

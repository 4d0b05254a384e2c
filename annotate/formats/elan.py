"""Reads ELAN's .eaf files, as plain XML: pympi-ling ignores the media offset and drops what it does not know."""

from functools import partial
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from annotate.formats.document import Document, Tier
from annotate.formats.elan_media import read_media
from annotate.formats.elan_writing import rewrite
from annotate.labels.spans import Span
from annotate.support.errors import InputError

Times = dict[str, tuple[float, float]]  # for each annotation's id, in milliseconds


def read(path: Path, encoding: str | None) -> Document:
    """XML states its own encoding."""
    data = path.read_bytes()
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"its XML is damaged or cut short ({error})") from error
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError("is not an ELAN annotation document")
    origins = read_media(root, path.parent)
    try:
        times, origin = _times(root), round(origins.zero * 1000)
        tiers = [
            Tier(tier.get("TIER_ID", ""), [_span(item, times, origin) for item in tier.iterfind("ANNOTATION/*")])
            for tier in root.iterfind("TIER")
        ]
    except KeyError as error:
        raise InputError(f"an annotation needs {error}, which is missing or has no time") from error
    return Document(tiers, None, origins, list(origins.by_file), partial(rewrite, data, tiers, origin))


def _span(item: Element, times: Times, origin: int) -> Span:
    start, end = times[item.attrib["ANNOTATION_ID"]]
    return Span((start + origin) / 1000, (end + origin) / 1000, item.findtext("ANNOTATION_VALUE", ""))


def _times(root: Element) -> Times:
    stated = root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    slots = {slot.attrib["TIME_SLOT_ID"]: float(slot.attrib["TIME_VALUE"]) for slot in stated}
    times: Times = {}
    for tier in _parents_first(root):
        links = {
            item.attrib["ANNOTATION_ID"]: (item.attrib["TIME_SLOT_REF1"], item.attrib["TIME_SLOT_REF2"])
            for item in tier.iter("ALIGNABLE_ANNOTATION")
        }
        _spread_unaligned(dict(links.values()), slots)
        times |= {name: (slots[first], slots[last]) for name, (first, last) in links.items()}
        children: dict[str, list[Element]] = {}
        for item in tier.iter("REF_ANNOTATION"):
            children.setdefault(item.attrib["ANNOTATION_REF"], []).append(item)
        for parent, siblings in children.items():
            times.update(zip(_in_order(siblings), pairwise(_evenly(*times[parent], len(siblings))), strict=True))
    return times


def _in_order(siblings: list[Element]) -> list[str]:
    """Their ids, as each names the one before it. Some scripts leave that out, and then the file's order counts."""
    following = {item.get("PREVIOUS_ANNOTATION"): item.attrib["ANNOTATION_ID"] for item in siblings}
    chain, name = [], None
    while name := following.pop(name, None):
        chain.append(name)
    return chain if len(chain) == len(siblings) else [item.attrib["ANNOTATION_ID"] for item in siblings]


def _parents_first(root: Element) -> list[Element]:
    tiers = [tier for tier in root.iterfind("TIER") if not tier.get("PARENT_REF")]
    waiting: dict[str | None, list[Element]] = {}
    for tier in root.iterfind("TIER[@PARENT_REF]"):
        waiting.setdefault(tier.get("PARENT_REF") or None, []).append(tier)
    for tier in tiers:
        tiers += waiting.pop(tier.get("TIER_ID", ""), [])
    return tiers


def _evenly(start: float, end: float, parts: int) -> list[float]:
    return [start + (end - start) * part / parts for part in range(parts + 1)]


def _spread_unaligned(following: dict[str, str], slots: dict[str, float]) -> None:
    """As ELAN shows them: slots without a time divide the stretch between their timed neighbours evenly."""
    for first in [slot for slot, after in following.items() if slot in slots and after not in slots]:
        chain = [first, following.pop(first)]
        while chain[-1] not in slots:
            chain.append(following.pop(chain[-1]))
        slots.update(zip(chain[1:-1], _evenly(slots[first], slots[chain[-1]], len(chain) - 1)[1:], strict=False))

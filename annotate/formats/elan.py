"""Reads ELAN's .eaf files, as plain XML: pympi-ling ignores the media offset and drops what it does not know."""

from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from annotate.formats.document import Document, Tier
from annotate.formats.elan_writing import media_origin, rewrite
from annotate.labels.spans import Span
from annotate.support.errors import InputError

Times = dict[str, tuple[float, float]]  # for each annotation's id, in milliseconds


def read(path: Path) -> Document:
    data = path.read_bytes()
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"its XML is damaged or cut short ({error})") from error
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError("is not an ELAN annotation document")
    try:
        times, origin = _times(root), media_origin(root)
        tiers = [
            Tier(tier.get("TIER_ID", ""), [_span(item, times, origin) for item in tier.iterfind("ANNOTATION/*")])
            for tier in root.iterfind("TIER")
        ]
    except KeyError as error:
        raise InputError(f"an annotation needs {error}, which is missing or has no time") from error
    media = [found for item in root.iterfind("HEADER/MEDIA_DESCRIPTOR") for found in _media(item, path.parent)[:1]]
    return Document(tiers, start=max(origin, 0) / 1000, media=media, rewrite=partial(rewrite, data, tiers))


def _span(item: Element, times: Times, origin: int) -> Span:
    start, end = times[item.attrib["ANNOTATION_ID"]]
    return Span((start + origin) / 1000, (end + origin) / 1000, item.findtext("ANNOTATION_VALUE", ""))


def _media(descriptor: Element, folder: Path) -> list[Path]:
    """Always from the file's folder, since its absolute links are to the machine that it was made on."""
    links = (Path(unquote(urlparse(descriptor.get(key, "")).path)) for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
    return [folder / (link.name if link.anchor else link) for link in links if link.name]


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
        children: dict[str, dict[str | None, str]] = {}
        for item in tier.iter("REF_ANNOTATION"):
            siblings = children.setdefault(item.attrib["ANNOTATION_REF"], {})
            siblings[item.get("PREVIOUS_ANNOTATION")] = item.attrib["ANNOTATION_ID"]
        for parent, following in children.items():
            name = None
            for part in pairwise(_evenly(*times[parent], len(following))):
                times[name := following[name]] = part
    return times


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

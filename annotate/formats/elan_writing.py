"""Writes ELAN files, and changes some tiers of one while all else in it stays."""

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from annotate.formats.document import Edit, Tier
from annotate.formats.elan_media import media_link
from annotate.formats.further_tiers import all_tiers
from annotate.labels.labelling import Labelling
from annotate.labels.spans import Span
from annotate.labels.tiers import overlapping
from annotate.support.errors import InputError

_TYPE = "chmm"
_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

logger = logging.getLogger(__name__)


def render(labelling: Labelling, path: Path) -> bytes:
    date = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    for media in labelling.media:
        link = media_link(media, labelling.origins.of(media), path.parent)
        if _NOT_IN_XML.search(link.attrib["MEDIA_URL"]):
            logger.warning("%s is not linked to %a, as XML cannot hold that name", path, str(media))
        else:
            header.append(link)
    origin = round(labelling.origins.zero * 1000) if len(header) else 0
    return rewrite(ElementTree.tostring(root), [], origin, Edit({}, all_tiers(labelling, labelling.origins.zero)))


def rewrite(original: bytes, tiers: Sequence[Tier], origin: int, edit: Edit) -> bytes:
    """The edited file. `tiers` were read from the `original`, whose own clock starts at `origin` milliseconds."""
    editor = _Editor(ElementTree.fromstring(original), origin)
    elements = editor.root.findall("TIER")
    for position, spans in edit.changed.items():
        editor.fill(elements[position], tiers[position].spans, spans or [])
        if spans is None:
            editor.remove(elements[position])
    for position, name in edit.renamed.items():
        editor.rename(elements[position], name)
    for tier in edit.added:
        editor.fill(editor.new_tier(tier.name), [], tier.spans)
    return editor.finish()


def _text(label: str) -> str:
    if _NOT_IN_XML.search(label):
        raise InputError(f"an ELAN file cannot hold the control characters in {label!r}")
    return label


def _tied(tier: Element, span: Span) -> InputError:
    return InputError(f"tier {tier.get('TIER_ID')!r} is tied to another at {span.start:g} s; make this change in ELAN")


class _Editor:
    def __init__(self, root: Element, origin: int) -> None:
        self.root, self._origin = root, origin
        if (slots := root.find("TIME_ORDER")) is None:
            root.insert(self._place_after("LICENSE", "HEADER"), slots := Element("TIME_ORDER"))
        self._slots = slots
        self._slot_numbers = self._unused_numbers("TIME_SLOT_ID")
        self._annotation_numbers = self._unused_numbers("ANNOTATION_ID")
        self._referenced = {item.get("ANNOTATION_REF") for item in root.iter("REF_ANNOTATION")}

    def _unused_numbers(self, key: str) -> Iterator[int]:
        names = " ".join(item.get(key, "") for item in self.root.iter())
        return count(max(map(int, re.findall(r"\d{1,18}", names)), default=0) + 1)

    def _place_after(self, *tags: str) -> int:
        return max((place + 1 for place, child in enumerate(self.root) if child.tag in tags), default=0)

    def new_tier(self, name: str) -> Element:
        tier = Element("TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=_text(name))
        self.root.insert(self._place_after("TIME_ORDER", "TIER"), tier)
        if self.root.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{_TYPE}']") is None:
            kind = Element(
                "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true"
            )
            self.root.insert(self._place_after("TIER", "LINGUISTIC_TYPE"), kind)
        return tier

    def rename(self, tier: Element, name: str) -> None:
        for child in self._children(tier):
            child.set("PARENT_REF", name)
        tier.set("TIER_ID", _text(name))

    def remove(self, tier: Element) -> None:
        """A tier that others name as their parent has to stay, though it is empty."""
        if not self._children(tier):
            self.root.remove(tier)

    def _children(self, tier: Element) -> list[Element]:
        return [child for child in self.root.iterfind("TIER") if child.get("PARENT_REF") == tier.get("TIER_ID")]

    def fill(self, tier: Element, old: Sequence[Span], new: Sequence[Span]) -> None:
        """An annotation that stays, or only moves, keeps its id, since other tiers may hang on it."""
        loose = {span.place: (span, item) for span, item in zip(old, tier.findall("ANNOTATION"), strict=True)}
        items = [loose.pop(span.place)[1] if span.place in loose else None for span in new]
        blank, is_tied = [], self._is_tied(tier)
        for span, item in loose.values():
            near = range(len(new))[overlapping(new, span.start, span.end)]
            if not near and not span.label.strip():
                blank.append(item)
                continue
            heirs = [place for place in near if items[place] is None and new[place].label == span.label.strip()]
            would_orphan = not heirs and item[0].get("ANNOTATION_ID") in self._referenced
            if is_tied or would_orphan:
                raise _tied(tier, span)
            if heirs:
                items[heirs[0]] = self._timed(item, new[heirs[0]])
        if None in items and tier.get("PARENT_REF"):
            raise _tied(tier, new[items.index(None)])
        tier[:] = [self._labelled(item, span) for item, span in zip(items, new, strict=True)] + blank

    def _is_tied(self, tier: Element) -> bool:
        """Whether its times must agree with those of another tier."""
        has_timed_child = any(child.find("*/ALIGNABLE_ANNOTATION") is not None for child in self._children(tier))
        return bool(tier.get("PARENT_REF")) or has_timed_child

    def _timed(self, item: Element, span: Span) -> Element:
        if span.place[0] < self._origin:
            raise InputError(f"its media starts at {self._origin / 1000:g} s, so it cannot hold a label before that")
        for key, time in zip(("TIME_SLOT_REF1", "TIME_SLOT_REF2"), span.place, strict=True):
            item[0].set(key, name := f"ts{next(self._slot_numbers)}")
            SubElement(self._slots, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time - self._origin))
        return item

    def _labelled(self, item: Element | None, span: Span) -> Element:
        if item is None:
            item = Element("ANNOTATION")
            SubElement(item, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{next(self._annotation_numbers)}")
            self._timed(item, span)
        if item[0].findtext("ANNOTATION_VALUE", "").strip() != span.label:
            item[0].attrib.pop("CVE_REF", None)  # the vocabulary's entry for the old label
            item[0][:] = [Element("ANNOTATION_VALUE")]
            item[0][0].text = _text(span.label)
        return item

    def finish(self) -> bytes:
        used = {item.get(key) for item in self.root.iter("ALIGNABLE_ANNOTATION") for key in item.attrib}
        self._slots[:] = [slot for slot in self._slots if slot.get("TIME_SLOT_ID") in used]
        if all(slot.get("TIME_VALUE") for slot in self._slots):  # the place of an unaligned slot has a meaning
            self._slots[:] = sorted(self._slots, key=lambda slot: float(slot.attrib["TIME_VALUE"]))
        for last in self.root.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
            last.text = str(next(self._annotation_numbers) - 1)  # ELAN numbers its next annotation from this
        ElementTree.indent(self.root, "    ")
        # ElementTree leaves a carriage return in a text as it is, and a reader would take it for a line feed.
        return ElementTree.tostring(self.root, "UTF-8", xml_declaration=True).replace(b"\r", b"&#13;")

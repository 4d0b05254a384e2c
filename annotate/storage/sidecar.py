"""`<label file>.json`: what a plain label file cannot hold."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from annotate.labels.spans import SPEAKERS, Mark, Provenance, Span
from annotate.support.errors import InputError

FORMAT = "chmm-sidecar"
VERSION = 1


class Sidecar(NamedTuple):
    provenance: Provenance
    tiers: Mapping[str, str]  # for each speaker, the name of the tier that this is about
    duration: float


def path_for(label_file: Path) -> Path:
    return label_file.with_name(f"{label_file.name}.json")


def render(sidecar: Sidecar) -> bytes:
    def plain(tiers: Mapping[str, Any]) -> dict[str, list[dict[str, object]]]:
        return {speaker: [item._asdict() for item in items] for speaker, items in tiers.items()}

    provenance = sidecar.provenance
    stored = {"format": FORMAT, "version": VERSION, "tiers": sidecar.tiers, "duration": sidecar.duration}
    stored |= {"model": provenance.model, "checked": provenance.checked}
    stored |= {name: plain(getattr(provenance, name)) for name in ("proposals", "near_misses", "marks")}
    return json.dumps(stored).encode()


def _number(value: Any) -> float:
    if not math.isfinite(value) or not 0 <= value < 1e7:
        raise ValueError("a number is out of range")
    return float(value)


def _span(stored: dict[str, Any]) -> Span:
    return Span(_number(stored["start"]), _number(stored["end"]), str(stored["label"]), _number(stored["confidence"]))


def _mark(stored: dict[str, Any]) -> Mark:
    return Mark(_number(stored["start"]), _number(stored["end"]), *(str(stored[name]) for name in Mark._fields[2:]))


def read(path: Path) -> Sidecar:
    try:
        stored = json.loads(path.read_bytes())

        def each(name: str, convert: Any) -> dict[str, list[Any]]:
            return {who: sorted(map(convert, stored[name][who])) for who in SPEAKERS if who in stored[name].keys()}  # noqa: SIM118

        if stored["format"] == FORMAT and stored["version"] == VERSION:
            checked = each("checked", lambda pair: (_number(pair[0]), _number(pair[1])))
            proposals, near_misses = each("proposals", _span), each("near_misses", _span)
            provenance = Provenance(dict(stored["model"]), proposals, near_misses, checked, each("marks", _mark))
            tiers = {who: str(stored["tiers"][who]) for who in SPEAKERS if who in stored["tiers"]}
            return Sidecar(provenance, tiers, _number(stored["duration"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(f"{path}: the sidecar is damaged; delete it if a person checked all of its labels") from error
    raise InputError(f"{path}: is not a sidecar of version {VERSION}; a newer chmm may read it")

"""`<label file>.json`: what a plain label file cannot hold."""

import json
from pathlib import Path

from annotate.errors import InputError
from annotate.labels import Provenance, Span, Tiers

FORMAT = "chmm-sidecar"
VERSION = 1


def path_for(label_file: Path) -> Path:
    return label_file.with_name(f"{label_file.name}.json")


def dumps(provenance: Provenance) -> str:
    def plain(tiers: Tiers) -> dict[str, list[dict[str, object]]]:
        return {speaker: [span._asdict() for span in spans] for speaker, spans in tiers.items()}

    return json.dumps(
        {
            "format": FORMAT,
            "version": VERSION,
            "model": provenance.model,
            "proposals": plain(provenance.proposals),
            "near_misses": plain(provenance.near_misses),
            "checked": provenance.checked,
        },
        ensure_ascii=False,
    )


def read(path: Path) -> Provenance:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] == FORMAT and stored["version"] == VERSION:
            proposals, near_misses = (
                {
                    speaker: [
                        Span(float(s["start"]), float(s["end"]), s["label"], float(s["confidence"])) for s in spans
                    ]
                    for speaker, spans in stored[key].items()
                }
                for key in ("proposals", "near_misses")
            )
            checked = {who: [(float(a), float(b)) for a, b in pairs] for who, pairs in stored["checked"].items()}
            return Provenance(dict(stored["model"]), proposals, near_misses, checked)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: the sidecar is damaged; delete it if a person checked all of its labels") from error
    raise InputError(f"{path}: is not a sidecar of version {VERSION}; a newer chmm may read it")

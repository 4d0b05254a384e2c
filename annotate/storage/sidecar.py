"""`<label file>.json`: the confidences and near misses that a label file does not hold.

It also repeats a person's decisions, which the label file has too. That copy shows when an older label file has been
saved over a newer one. In version 1 it was the only copy.
"""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from annotate.labels.history import CHECKED, LISTENED, History, Provenance, SpeakerLabels, around
from annotate.labels.names import ADDED_PREFIX
from annotate.labels.spans import DETAILS, PROPOSED, Span
from annotate.labels.tiers import under, without
from annotate.support.errors import InputError
from annotate.support.files import require_whole

FORMAT = "chmm-sidecar"
VERSION = 2
ENDING = ".json"
_LARGEST_NUMBER = 1e7
_SHORTEST_PAGE = 1.0  # seconds; checked time that no decision explains, and is this long, was listened through


class DamagedSidecarError(InputError):
    """The file cannot be read as a sidecar of any version."""


class TierNotes(NamedTuple):
    """What the sidecar knows of one tier."""

    history: History  # without its rejected tokens, which are among the marks
    marks: Sequence[Span]  # each token that a person has decided on, moved or written about


class Sidecar(NamedTuple):
    provenance: Provenance  # without the histories
    tiers: Mapping[str, TierNotes]  # by the tier's name
    duration: float  # 0 if it is not known
    untouched_sha256: str = ""  # of the label file, if it was written with nothing but a model's output

    @property
    def holds_decisions(self) -> bool:
        return any(
            marks or history.listened or history.lost or any(span.note or span.subtype for span in history.near_misses)
            for history, marks in self.tiers.values()
        )


def path_for(label_file: Path) -> Path:
    """Beside the label file or, if that is a link without a sidecar of its own, beside what it links to."""
    own, of_target = Path(f"{label_file}{ENDING}"), Path(f"{label_file.resolve()}{ENDING}")
    return of_target if not own.exists() and of_target.exists() else own


def notes_on(labels: SpeakerLabels) -> TierNotes:
    history = labels.history
    proposed = {token.place for token in history.proposals}

    def is_marked(token: Span) -> bool:
        is_decided = token.place not in proposed if token.status == PROPOSED else bool(token.status)
        return is_decided or labels.is_written_about(token)

    marks = sorted([*filter(is_marked, labels.tokens), *labels.rejected])
    return TierNotes(replace(history, rejected=(), checked=labels.vouched if history.by_model else ()), marks)


def render(sidecar: Sidecar) -> bytes:
    provenance = sidecar.provenance
    stored: dict[str, Any] = {"format": FORMAT, "version": VERSION, "duration": sidecar.duration}
    stored |= {"model": provenance.model, "run": provenance.run, "revision": provenance.revision}
    stored |= {"untouched_sha256": sidecar.untouched_sha256}
    stored |= {name: {} for name in ("tiers", "checked", "listened", "proposals", "near_misses", "marks", "lost")}
    for name, (history, marks) in sidecar.tiers.items():
        speaker = name if name.removeprefix(ADDED_PREFIX) in sidecar.tiers else name.removeprefix(ADDED_PREFIX)
        stored["tiers"][speaker] = name
        stored["marks"][speaker] = [_stored_mark(mark) for mark in marks]
        stored["lost"][speaker] = [_stored_mark(mark) for mark in history.lost]
        if history.by_model:
            stored["checked"][speaker] = [span[:2] for span in history.checked]
            stored["listened"][speaker] = [span[:2] for span in history.listened]
            stored["proposals"][speaker] = [_stored_candidate(span) for span in history.proposals]
            stored["near_misses"][speaker] = [_stored_candidate(span) for span in history.near_misses]
    return json.dumps(stored, default=float).encode()


def _stored_candidate(span: Span) -> dict[str, Any]:
    return {"start": span.start, "end": span.end, "label": span.label, "confidence": span.confidence} | span.details


def _stored_mark(span: Span) -> dict[str, Any]:
    verdict = "" if span.status == PROPOSED else span.status
    stored = {"start": span.start, "end": span.end, "label": span.label, "verdict": verdict, "reason": span.reason}
    return stored | {name: getattr(span, name) for name in DETAILS}


def read(path: Path) -> Sidecar:
    require_whole(path)
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError("another format")
        if stored["version"] in (1, VERSION):
            provenance = Provenance(dict(stored["model"]), dict(stored.get("run", {})))
            return Sidecar(
                replace(provenance, revision=int(stored.get("revision", 0))),
                {str(name): _read_tier(stored, speaker) for speaker, name in stored["tiers"].items()},
                _number(stored["duration"]),
                str(stored.get("untouched_sha256", "")),
            )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise DamagedSidecarError(f"{path}: the sidecar is damaged") from error
    raise InputError(f"{path}: is not a sidecar of version {VERSION}; a newer chmm may read it")


def _read_tier(stored: dict[str, Any], speaker: str) -> TierNotes:
    def each(field: str, convert: Callable[[Any], Span]) -> list[Span]:
        return sorted(map(convert, stored.get(field, {}).get(speaker, ())))

    marks = each("marks", _read_mark)
    vouched = each("checked", lambda pair: _stretch(pair[0], pair[1], CHECKED))
    # What was heard around a decision follows from the decision, and has to go if that turns out to be lost.
    checked = without(vouched, (around(mark) for mark in marks if mark.status))
    if stored["version"] == 1:  # it did not tell listening through from deciding on tokens
        pages = [span for span in checked if span.duration >= _SHORTEST_PAGE]
        listened = [replace(span, label=LISTENED) for span in vouched if under(pages, span)]
    else:
        listened = each("listened", lambda pair: _stretch(pair[0], pair[1], LISTENED))
    history = History(
        by_model=speaker in stored["checked"],
        checked=checked,
        listened=listened,
        proposals=each("proposals", _read_candidate),
        near_misses=each("near_misses", _read_candidate),
        lost=each("lost", _read_mark),
    )
    return TierNotes(history, marks)


def _number(value: Any) -> float:
    if not math.isfinite(value) or not 0 <= value < _LARGEST_NUMBER:
        raise ValueError("a number is out of range")
    return float(value)


def _stretch(start: Any, end: Any, label: Any) -> Span:
    if _number(end) < _number(start):
        raise ValueError("a stretch ends before it starts")
    return Span(float(start), float(end), str(label))


def _read_candidate(stored: dict[str, Any]) -> Span:
    confidence = None if stored["confidence"] is None else _number(stored["confidence"])
    details: dict[str, Any] = {name: str(stored[name]) for name in DETAILS if name in stored}
    span = _stretch(stored["start"], stored["end"], stored["label"])
    return replace(span, confidence=confidence, status=PROPOSED, **details)


def _read_mark(stored: dict[str, Any]) -> Span:
    texts: dict[str, Any] = {name: str(stored[name]) for name in (*DETAILS, "reason")}
    return replace(_stretch(stored["start"], stored["end"], stored["label"]), status=str(stored["verdict"]), **texts)

"""What the page is told: all of one recording's labels, and a summary of each recording."""

from annotate.labels.history import LISTENED
from annotate.labels.spans import DETAILS, PROPOSED, Span
from annotate.labels.tiers import without
from annotate.review.decisions import NEAR_MISS
from annotate.review.requests import Json
from annotate.review.session import Session

_ITEM_FIELDS = ("start", "end", "label", "confidence", "status", "reason", *DETAILS)
_SHORTEST_GAP = 0.05  # seconds; less than this is rounding


def unheard(session: Session, duration: float) -> list[Span]:
    """The stretches that have not been listened through for every speaker."""
    whole = [Span(0, duration, LISTENED)]
    heard = whole
    for lane in session.lanes.values():
        heard = without(heard, without(whole, lane.listened))
    return [gap for gap in without(whole, heard) if gap.duration > _SHORTEST_GAP]


def state(session: Session, duration: float, channels: dict[str, int]) -> Json:
    speakers, items = [], []
    for name, lane in session.lanes.items():
        talk = [span[:3] for span in lane.labels.spans if not lane.labels.is_token(span)]
        speakers.append({"name": name, "channel": channels[name], "talk": talk})
        items += [{"speaker": name} | {key: getattr(item, key) for key in _ITEM_FIELDS} for item in lane.items()]
    return {
        "duration": duration,
        "speakers": speakers,
        "items": sorted(items, key=lambda item: item["start"]),
        "unheard": [gap[:2] for gap in unheard(session, duration)],
        "lost": _lost(session),
        "classes": list(session.classes.items()),
        "choices": session.choices,
    }


def summary(session: Session, duration: float | None) -> Json:
    """Without the audio's `duration`, it goes by the label file's."""
    items = [item for lane in session.lanes.values() for item in lane.items()]
    duration = duration or session.duration or max((item.end for item in items), default=0)

    def of_status(status: str) -> Json:
        confidences = [1 if item.confidence is None else item.confidence for item in items if item.status == status]
        return {"count": len(confidences), "leastConfidence": min(confidences, default=None)}

    return {
        "decided": sum(item.status not in (PROPOSED, NEAR_MISS) for item in items),
        "proposed": of_status(PROPOSED),
        "nearMisses": of_status(NEAR_MISS),
        "duration": duration,
        "unheard": sum(gap.duration for gap in unheard(session, duration)),
        "lost": _lost(session),
    }


def _lost(session: Session) -> int:
    return sum(len(lane.labels.history.lost) for lane in session.lanes.values())

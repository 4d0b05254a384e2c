"""The JSON of Whisper, WhisperX and the Montreal Forced Aligner, as tiers of words."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from annotate.formats.document import Document, Tier, by_speaker
from annotate.labels.names import words_tier
from annotate.labels.spans import Span


def is_whispers(stored: dict[str, Any]) -> bool:
    return isinstance(stored.get("segments"), list)


def is_aligners(stored: dict[str, Any]) -> bool:
    tiers = stored.get("tiers")
    return isinstance(tiers, dict) and any(isinstance(tier, dict) and "entries" in tier for tier in tiers.values())


def read_aligners(stored: dict[str, Any]) -> Document:
    """The tiers are those of its TextGrid."""
    tiers = [
        Tier(name, [Span(float(start), float(end), str(label)) for start, end, label in tier["entries"]])
        for name, tier in stored["tiers"].items()
    ]
    return Document(tiers, float(stored["end"]) if "end" in stored else None)


def read_whispers(stored: dict[str, Any]) -> Document:
    rows = (row for segment in stored["segments"] for row in _rows(segment))
    return Document(by_speaker(rows), by_speaker=True)


def _rows(segment: dict[str, Any]) -> Iterator[tuple[str, Span]]:
    """Its words, or its whole text if they are not timed."""
    words = segment.get("words") or [segment]
    for word, (start, end) in zip(words, _times(words, float(segment["start"]), float(segment["end"])), strict=True):
        speaker = word.get("speaker", segment.get("speaker"))
        text = word["word"] if "word" in word else word["text"]
        yield words_tier("" if speaker is None else str(speaker)), Span(start, end, text.strip())


def _times(words: Sequence[dict[str, Any]], start: float, end: float) -> list[tuple[float, float]]:
    """WhisperX gives a numeral no times. Such words share the time between their neighbours."""
    times: list[tuple[float, float]] = []
    for is_timed, group in groupby(words, lambda word: None not in (word.get("start"), word.get("end"))):
        run = list(group)
        if is_timed:
            times += [(float(word["start"]), float(word["end"])) for word in run]
            continue
        following = words[len(times) + len(run) :][:1]
        earlier = times[-1][1] if times else start
        first = earlier if run[0].get("start") is None else float(run[0]["start"])
        step = max((float(following[0]["start"]) if following else end) - first, 0) / len(run)
        times += [(round(first + n * step, 6), round(first + (n + 1) * step, 6)) for n in range(len(run))]
    return times

"""Which recordings get the specialist of a corpus. Other speakers in its setting should, and other speech should not.

That choice needs no labels and no head, so nothing is fitted. Long recordings are cut into clips of 30 s. A
long recording has a steadier profile, so each source's clips are also judged joined into one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from annotate import Detector
from annotate.audio.source import Source
from annotate.corpus.pairing import labelled_recordings
from annotate.detection.network_scorer import Embedding, NetworkScorer
from annotate.detection.specialists import Specialist
from annotate.learning.anchors import find_kinds
from annotate.speakers.recording import Recording
from recipes.tables import print_header, print_row

_SECONDS = 30
_CLIPS = 20  # at most, of each long file
_PARLIAMENT_CLIPS = 100

type Clip = list[Embedding]


class _Case(NamedTuple):
    name: str
    corpus: Sequence[Clip]
    new_sources: Sequence[Sequence[Clip]]  # of the same kinds of speech
    own_kinds: Sequence[str]


def _clips(scorer: NetworkScorer, path: Path) -> list[Clip]:
    """Clips from all over a long file, which do not overlap."""
    info = soundfile.info(path)
    length = _SECONDS * info.samplerate
    starts = np.linspace(0, info.frames - length, min(_CLIPS, info.frames // length)).astype(int)
    excerpts = (soundfile.read(path, length, start, dtype="float32")[0] for start in starts)
    return [scorer.extract(Recording.read(Source.given(samples, rate=info.samplerate))) for samples in excerpts]


def _read(scorer: NetworkScorer, data: Path) -> dict[str, dict[str, list[Clip]]]:
    """The clips of each source of each kind of speech."""

    def whole(folder: str, count: int | None = None) -> list[Clip]:
        entries = labelled_recordings(data / folder)
        every = len(entries) // count if count else 1
        return [scorer.extract(Recording.read(entry.source)) for entry in entries[::every]]

    def cut(*patterns: str) -> dict[str, list[Clip]]:
        return {path.stem: _clips(scorer, path) for pattern in patterns for path in sorted(data.glob(pattern))}

    return {
        "parliament": {"train": whole("train/parliament", _PARLIAMENT_CLIPS), "dev": whole("dev/parliament")},
        "calls": cut("train/calls/garage_*.flac"),
        "monologue": cut("train/unlabelled/*.opus"),
        "native": cut("train/banks/read-native.opus"),
        "learners": cut("train/banks/read-learners.opus"),
        "meetings": {"dev": whole("dev/meetings")},
    }


def _cases(speech: Mapping[str, Mapping[str, list[Clip]]]) -> Iterator[_Case]:
    croatian, serbian = speech["parliament"].values()
    (native,), (learners,) = speech["native"].values(), speech["learners"].values()
    (call, other_call), (talk, other_talk) = speech["calls"].values(), speech["monologue"].values()
    for count in (_PARLIAMENT_CLIPS, 10):
        yield _Case(f"{count} Croatian parliament clips", croatian[:count], [serbian], ["parliament"])
    yield _Case("Read English, native", native[::2], [native[1::2]], ["native"])
    yield _Case("Read English, learners", learners[::2], [learners[1::2]], ["learners"])
    yield _Case("One call", call, [other_call], ["calls"])
    yield _Case("The other call", other_call, [call], ["calls"])
    yield _Case("One speaker's monologue", talk, [other_talk], ["monologue"])
    yield _Case("The other speaker's", other_talk, [talk], ["monologue"])
    yield _Case(
        "Parliament, a call and learners",
        [*croatian[:25], *call, *learners[::2]],
        [serbian, other_call, learners[1::2]],
        ["parliament", "calls", "learners"],
    )


def _count_taken(scorer: NetworkScorer, sources: Sequence[Sequence[Clip]]) -> list[str]:
    """How many of the clips get the scorer's specialist, and how many of the sources do with their clips joined."""
    apart = [clip for clips in sources for clip in clips]
    joined = [[channel for clip in clips for channel in clip] for clips in sources]
    return [f"{sum(scorer.choose_head(one) > 0 for one in group)} of {len(group)}" for group in (apart, joined)]


def print_reach(data: Path) -> None:
    scorer = Detector.load().scorer
    assert isinstance(scorer, NetworkScorer)
    speech = _read(scorer, data)
    print_header("Corpus", "New speech of its kind", "Joined", "Other kinds", "Joined")
    for case in _cases(speech):
        gated = replace(scorer, specialists=(Specialist(scorer.head, find_kinds(scorer.anchors, case.corpus)),))
        others = [clips for kind in speech if kind not in case.own_kinds for clips in speech[kind].values()]
        print_row(case.name, *_count_taken(gated, case.new_sources), *_count_taken(gated, others))

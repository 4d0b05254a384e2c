"""Feeds a recording's two speakers through the causal listener, as if they were heard live."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby, zip_longest

import numpy as np

from annotate.audio.decoding import open_audio
from annotate.audio.source import Audio, Source
from annotate.audio.tracks import Place, checked_blocks, locate_channels
from annotate.speakers.crosstalk import same_mix
from annotate.support.errors import InputError, counted
from annotate.support.progress import with_progress
from annotate.turns.transcripts import PAIR
from annotate.turns.voice import ACOUSTIC, Listener
from chmm.turns import RATE, Conversation
from chmm.turns.conversation import ACTIVITY, concatenate
from cqt_f0 import find_activity

_CHUNK_SECONDS = 10
_TWO_SPEAKERS = "turn-taking needs each speaker on a channel of their own; give a stereo file, or --partner"

Chunks = Iterator[list[np.ndarray]]


def _in_seconds(blocks: Chunks, rate: int) -> Iterator[np.ndarray]:
    """The same samples in chunks (channels, samples) that last equally long at any rate."""
    pending, size = [], _CHUNK_SECONDS * rate
    for rows in blocks:
        pending.append(np.array(rows))
        while sum(part.shape[1] for part in pending) >= size:
            joined = np.hstack(pending)
            pending = [joined[:, size:]]
            yield joined[:, :size]
    yield np.hstack(pending)


def _places(source: Source) -> list[tuple[Audio, Place]]:
    """Where each of the two speakers' channels is."""
    places = []
    for audio, channels in source.parts():
        with open_audio(audio) as stream:
            places += [(audio, place) for place in locate_channels(audio, stream, channels)]
    if len(places) != len(PAIR):
        advice = _TWO_SPEAKERS if len(places) < len(PAIR) else "turn-taking is for two, so choose with --channels"
        raise InputError(f"{source.audio}: gives {counted(len(places), 'channel')}; {advice}")
    return places


def _in_step(sources: Sequence[Iterator[np.ndarray]], rates: Sequence[int]) -> Chunks:
    """Equally long chunks of both speakers. A file that ends first goes on as silence."""
    for parts in zip_longest(*sources, fillvalue=np.empty((1, 0), np.float32)):
        rows = [row for part in parts for row in part]
        frames = max(len(row) * RATE // rate for row, rate in zip(rows, rates, strict=True))
        sizes = [-(-frames * rate // RATE) for rate in rates]
        yield [np.pad(row[:size], (0, max(size - len(row), 0))) for row, size in zip(rows, sizes, strict=True)]


@contextmanager
def _open_speakers(source: Source) -> Iterator[tuple[list[int], Chunks]]:
    with ExitStack() as stack:
        rates, sources = [], []
        for (audio, index), places in groupby(_places(source), lambda pair: (pair[0], pair[1].stream)):
            stream, chosen = stack.enter_context(open_audio(audio, index)), [place.channel for _, place in places]
            rates += [stream.rate] * len(chosen)
            sources.append(_in_seconds(checked_blocks(audio, stream, chosen), stream.rate))
        yield rates, _in_step(sources, rates)


def listen_to(source: Source) -> Conversation:
    """Who speaks in each 50 ms, and the acoustic features."""
    with _open_speakers(source) as (rates, chunks):
        heard = concatenate(list(map(Listener(rates).push, with_progress(chunks, "Listening", None))))
    powers = 10 ** (heard.feature(ACOUSTIC)[..., 0] / 10)
    if heard.feature(ACTIVITY).any() and same_mix(list(map(find_activity, powers))):
        raise InputError(f"{source.audio}: both channels carry the same mix; {_TWO_SPEAKERS}")
    return heard

"""Puts the tracks of separate recorders on the first one's clock, and says what was done."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import soxr

from annotate.audio.source import Audio, Source
from annotate.audio.stream import BLOCK_SAMPLES
from annotate.audio.tracks import Track
from annotate.labels.history import CLOCKS, Provenance
from annotate.labels.origins import Origins
from annotate.speakers.clocks import SAME_LENGTH, TOGETHER, Clock, find_clocks
from annotate.speakers.sound import Sound
from chmm.runtime import parallel_map
from cqt_f0 import HOP, SAMPLE_RATE

logger = logging.getLogger(__name__)


def synchronise(source: Source, tracks: Sequence[Track]) -> tuple[list[Track], list[Clock]]:
    """Each file's one track on the clock of the first, and the clock that it was recorded by.

    The offsets that a label file states count where the files share no sound.
    """
    files = [source.audio, *source.partners]
    found = find_clocks(parallel_map(lambda track: Sound.of(track).activity, tracks))
    for position, offset in enumerate(source.offsets):
        if offset != source.offsets[0] and found[position] in (None, TOGETHER):
            found[position] = Clock(offset - source.offsets[0], 0)
    for file, track, clock in zip(files, tracks, found, strict=True):
        if clock is None and abs(track.seconds - tracks[0].seconds) > SAME_LENGTH:
            logger.warning(
                "%s: lasts %.1f s and %s %.1f s; no shared sound was found, so they are taken to start together",
                *(file, track.seconds, files[0], tracks[0].seconds),
            )
        elif clock not in (None, TOGETHER):
            logger.info("%s: %s", file, _describe(clock, files[0]))
    clocks = [clock or TOGETHER for clock in found]
    return parallel_map(lambda pair: _moved(*pair), list(zip(tracks, clocks, strict=True))), clocks


def record_of(clocks: Sequence[Clock]) -> dict[str, Any]:
    """What a label file stores of the files' clocks: nothing, unless one was moved."""
    if all(clock == TOGETHER for clock in clocks):
        return {}
    return {CLOCKS: [{"offset": round(clock.offset, 3), "drift": round(clock.drift, 7)} for clock in clocks]}


def as_labelled(source: Source, provenance: Provenance, origins: Origins) -> Source:
    """The source, to be read so that it fits these labels: with the model's channels, voices and clocks."""
    run = provenance.run
    offsets = [origins.offset(file) for file in source.files]
    if len(set(offsets)) == 1 and len(run.get(CLOCKS, ())) == len(offsets):
        offsets = [offsets[0] + clock["offset"] for clock in run[CLOCKS]]
    was_not_moved = bool(provenance.model) and CLOCKS not in run and len(set(offsets)) <= 1
    return source._replace(
        channels=source.channels or run.get("channels", ()),
        voices=source.voices or run.get("voices"),
        started_together=source.started_together or was_not_moved,
        offsets=offsets,
    )


def on_the_labels_clock(source: Source, tracks: Sequence[Track]) -> list[Track]:
    """From the first file's clock, which differs if the labels are timed by another recording of an ELAN file."""
    return [_moved(track, Clock(source.offsets[0], 0)) if source.offsets else track for track in tracks]


def _describe(clock: Clock, first: Audio) -> str:
    start = f"{abs(clock.offset):.2f} s {'after' if clock.offset > 0 else 'before'}" if clock.offset else "with"
    pace = f"runs {abs(clock.drift) * 1e6:.0f} ppm {'fast' if clock.drift > 0 else 'slow'}"
    left_out = ", so what came before is left out" if clock.offset < 0 else ""
    return (
        f"starts {start} {first} and {pace if clock.drift else 'keeps pace'}; times are on that file's clock{left_out}"
    )


def _moved(track: Track, clock: Clock) -> Track:
    """The track as a recorder that kept the first one's time would have it."""
    if clock == TOGETHER:
        return track
    seconds, missed = track.seconds / (1 + clock.drift) + clock.offset, round(clock.offset * SAMPLE_RATE)
    moved = Track(seconds, track.memory, missed=max(missed, 0))
    moved.seconds = seconds
    moved.recorded = slice(max(track.recorded.start + math.ceil(missed / HOP), 0), None)

    resampler = soxr.ResampleStream(SAMPLE_RATE * (1 + clock.drift), SAMPLE_RATE, 1)
    too_early = max(round(-missed * (1 + clock.drift)), 0)
    for start in range(too_early, len(track), BLOCK_SAMPLES):
        is_last = start + BLOCK_SAMPLES >= len(track)
        moved.append(resampler.resample_chunk(track[start : start + BLOCK_SAMPLES], last=is_last))
    return moved

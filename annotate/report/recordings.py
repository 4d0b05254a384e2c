"""Finds the audio for some labels, and each speaker's track in it."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotate.audio.source import AudioLike, Partners, Source
from annotate.corpus.finding import find_sources, pair_names, with_partners
from annotate.corpus.label_sets import label_files
from annotate.corpus.pairing import sources_by_name
from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.speakers.matching import match_speakers
from annotate.speakers.recording import Recording
from annotate.speakers.synchronising import as_labelled
from annotate.support.errors import InputError, naming
from cqt_f0 import Signal


class Heard(NamedTuple):
    tracks: Mapping[str, Signal]  # for each speaker. Those in a mix have the same one
    duration: float


def hear(source: Source, labels: Labelling) -> Heard:
    recording = Recording.read(as_labelled(source, labels.provenance, labels.origins))
    with naming(source.name):
        channels = match_speakers(labels, recording)
    last = max((token.start for speaker in labels.tiers for token in labels.tokens(speaker)), default=0)
    if last > recording.duration:
        raise InputError(f"{source.audio}: ends at {recording.duration:g} s, before the token at {last:g} s")
    return Heard({name: recording.speakers[channel].track for name, channel in channels.items()}, recording.duration)


def sources_for(
    names: Collection[str], labels: Path, audio: AudioLike, scheme: Scheme, rate: float | None, partner: Partners
) -> dict[str, Source]:
    """For each of the recordings whose labels are at `labels`, which is a file or a folder."""
    is_folder = isinstance(audio, str | os.PathLike) and Path(audio).is_dir()
    if labels.is_dir() != is_folder or (is_folder and partner):
        raise InputError(f"{labels}: give the audio for a label file, or for a folder the folder and no --partner")
    files = label_files(labels, scheme, quietly=True)
    if isinstance(audio, str | os.PathLike) and is_folder:
        sources = _in_folder(names, Path(audio), scheme)
    else:
        given = Source.given(audio, rate=rate, partner=partner, channels=scheme.channels, names=scheme.names)
        ((name, own),) = files.items()
        is_one_speakers = len(own) == 1 and name.endswith(tuple(scheme.pair))
        sources = {name: given if is_one_speakers else with_partners(given, scheme.pair)}
    # Each speaker's own labels are timed by their own audio, so that must stay where it is.
    return {name: source._replace(started_together=len(files[name]) > 1) for name, source in sources.items()}


def _in_folder(names: Collection[str], folder: Path, scheme: Scheme) -> dict[str, Source]:
    named = sources_by_name(find_sources(folder, replace(scheme, voices=None)).sources)
    pairs = pair_names(names, named)
    for name in names:
        if name not in pairs:
            raise InputError(f"{folder}: has no recording named {name}; if each speaker has a file, pass --pair")
        if len(fitting := named[pairs[name]]) > 1:
            raise InputError(f"{name}: fits both {fitting[0].files[0].name} and {fitting[1].files[0].name}; move one")
    return {name: named[pairs[name]][0] for name in names}

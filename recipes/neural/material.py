"""Turns labelled audio into the network's inputs and targets, under many recording conditions."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import librosa
import numpy as np
import soxr

from annotate.detection.network_inputs import listen
from annotate.labels.spans import SILENCE, SPEECH, Span
from annotate.speakers.recording import Recording
from annotate.storage.annotation import Annotation
from cqt_f0.activity import moving_mean
from recipes.neural.targets import allowed, targets_of
from recipes.simulator import RATE, acoustics, sounds
from recipes.simulator.staging import SPEECH_LEVEL, Dialogue
from recipes.splicing.reshaping import pick
from recipes.splicing.stock import Stock
from recipes.splicing.surroundings import Surroundings

_MIXED, _WITH_BACKGROUND = 0.3, 0.25  # shares of the recordings
_MADE_NOISES = (sounds.tone, sounds.tone, sounds.rumble, sounds.knock, sounds.laugh, sounds.cough)


class Material(NamedTuple):
    inputs: np.ndarray  # float16 (frames, bands + 1)
    targets: np.ndarray  # uint8 (frames,)


@cache
def mel_bands() -> np.ndarray:
    """Whisper's."""
    return np.ascontiguousarray(librosa.filters.mel(sr=RATE, n_fft=400, n_mels=80).T)


def join(parts: Iterable[Material]) -> Material:
    inputs, targets = zip(*parts, strict=True)
    return Material(np.concatenate(inputs), np.concatenate(targets))


def _recording(*tracks: np.ndarray) -> Recording:
    return Recording.of_tracks([np.ascontiguousarray(track, np.float32) for track in tracks], len(tracks[0]) / RATE)


def _heard(recording: Recording, targets: list[np.ndarray]) -> list[Material]:
    return [
        Material(channel.inputs(slice(None), mel_bands()).astype(np.float16), wanted[channel.heard])
        for channel, wanted in zip(listen(recording), targets, strict=True)
        if len(channel.heard)
    ]


def _labelled(recording: Recording, annotation: Annotation) -> list[Material]:
    return _heard(recording, [targets_of(spans, recording.frames) for spans in annotation.tiers.values()])


def record(
    dialogue: Dialogue, surroundings: Surroundings, rng: np.random.Generator, *, mixed: bool
) -> tuple[Recording, Annotation]:
    """A dry dialogue as somebody might have recorded it, on two channels or on one, and its labels."""
    behind = None
    if rng.random() < _WITH_BACKGROUND:
        behind = surroundings.background(len(dialogue.samples), rng, lone_talker=not mixed)
    dialogue = surroundings.around(dialogue, behind, rng)
    if mixed:
        samples, annotation = acoustics.mix_down(dialogue, rng)
        return _recording(samples), annotation
    return _recording(*acoustics.record(dialogue, rng).T), acoustics.reference(dialogue)


def from_dialogue(dialogue: Dialogue, surroundings: Surroundings, rng: np.random.Generator) -> list[Material]:
    return _labelled(*record(dialogue, surroundings, rng, mixed=rng.random() < _MIXED))


def _degrade(samples: np.ndarray, surroundings: Surroundings, rng: np.random.Generator) -> np.ndarray:
    """From speech at `SPEECH_LEVEL`."""
    if rng.random() < _WITH_BACKGROUND:
        samples = samples + surroundings.background(len(samples), rng)
    room = acoustics.room_response(rng.uniform(0.15, 0.6), rng.uniform(6, 30), rng)
    return acoustics.transmit(acoustics.convolve(samples, room), rng)


def from_monologue(
    samples: np.ndarray, tokens: list[Span], versions: int, surroundings: Surroundings, rng: np.random.Generator
) -> list[Material]:
    """Real speech in which only tokens are marked: as it is, then degraded and at other speeds."""
    clean = _recording(samples)
    activity = clean.speakers[0].activity
    targets = np.full(clean.frames, allowed(SILENCE) | allowed(SPEECH), np.uint8)
    targets[activity.speaking & (moving_mean(activity.power, 5) > activity.level / 50)] = allowed(SPEECH)
    targets[moving_mean(activity.speaking.astype(np.float32), 5) == 0] = allowed(SILENCE)
    for span in tokens:
        targets[span.frames] = allowed(span.label, span.form)
    material = _heard(clean, [targets])
    samples = samples * np.float32(2 * SPEECH_LEVEL / activity.level**0.5)
    for speed in rng.uniform(0.85, 1.15, versions):
        changed = _recording(_degrade(soxr.resample(samples, RATE * speed, RATE), surroundings, rng))
        source_frames = np.minimum(np.round(np.arange(changed.frames) * speed).astype(int), clean.frames - 1)
        material += _heard(changed, [targets[source_frames]])
    return material


def cut(samples: np.ndarray, spans: list[Span], *, seconds: int) -> list[tuple[np.ndarray, list[Span]]]:
    """A long monologue in pieces, so that each can get its own conditions."""
    return [
        (
            samples[start * RATE :][: seconds * RATE],
            [replace(s, start=s.start - start, end=s.end - start) for s in spans],
        )
        for start in range(0, len(samples) // RATE - 1, seconds)
    ]


def from_loose_sounds(stock: Stock, surroundings: Surroundings, rng: np.random.Generator) -> list[Material]:
    """Tokens, words and noises with no talk around them, so that a cough is as loud as speech would be."""
    pieces, spans, time, noise_share = [], [], 0.0, rng.choice([0.2, 0.6, 1])
    for _ in range(16):
        if rng.random() < noise_share:
            samples = surroundings.noise(rng) if rng.random() < 0.85 else pick(_MADE_NOISES, rng)(rng)
        else:
            samples, label, form, _ = pick(stock.sounds, rng)
            spans.append(Span(time, time + len(samples) / RATE, label, form=form))
        gain = np.float32(SPEECH_LEVEL * acoustics.decibels(-9, 3, rng))
        pieces.append(np.pad(samples * gain, (0, int(rng.integers(RATE // 4, RATE)))))
        time += len(pieces[-1]) / RATE
    joined = np.concatenate(pieces)
    recording = _recording(_degrade(joined, surroundings, rng) if rng.random() < 0.8 else joined)
    return _labelled(recording, Annotation({"A": spans}, time))

"""Turns labelled audio into the network's inputs and targets, under many recording conditions.

A target is the set of labels that a frame may have, as bits, since real corpora leave some of them open.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import librosa
import numpy as np
import soxr

from annotate.detection.network_inputs import listen
from annotate.labels.spans import FEEDBACK, FILLER, SILENCE, SPEECH, UNSURE, Span
from annotate.speakers.recording import Recording
from annotate.storage.annotation import Annotation
from cqt_f0.activity import moving_mean
from recipes.simulator import RATE, acoustics, responses, sounds
from recipes.simulator.clips import read_clips
from recipes.simulator.staging import SPEECH_LEVEL, Dialogue

LABELS = (SILENCE, SPEECH, FEEDBACK, FILLER)
BIT = {label: 1 << number for number, label in enumerate(LABELS)}
BIT[UNSURE] = sum(BIT.values())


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


def _targets(spans: Iterable[Span], frames: int) -> np.ndarray:
    targets = np.full(frames, BIT[SILENCE], np.uint8)
    for span in spans:
        targets[span.frames] = BIT[span.label]
    return targets


def _heard(recording: Recording, targets: list[np.ndarray]) -> list[Material]:
    return [
        Material(channel.inputs(slice(None), mel_bands()).astype(np.float16), wanted[channel.heard])
        for channel, wanted in zip(listen(recording), targets, strict=True)
        if len(channel.heard)
    ]


def _labelled(recording: Recording, annotation: Annotation) -> list[Material]:
    return _heard(recording, [_targets(spans, recording.frames) for spans in annotation.tiers.values()])


def from_dialogue(path: Path, rng: np.random.Generator) -> list[Material]:
    dialogue = Dialogue.load(path)
    return _labelled(_recording(*acoustics.record(dialogue, rng).T), acoustics.reference(dialogue))


def from_mix(path: Path, rng: np.random.Generator) -> list[Material]:
    samples, annotation = acoustics.mix_down(Dialogue.load(path), rng)
    return _labelled(_recording(samples), annotation)


def _degrade(samples: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    room = acoustics.room_response(rng.uniform(0.15, 0.6), rng.uniform(6, 30), rng)
    return acoustics.transmit(acoustics.convolve(samples, room) * np.float32(2 * SPEECH_LEVEL / level**0.5), rng)


def from_monologue(samples: np.ndarray, tokens: list[Span], versions: int, rng: np.random.Generator) -> list[Material]:
    """Real speech in which only tokens are marked: as it is, then degraded and at other speeds."""
    clean = _recording(samples)
    activity = clean.speakers[0].activity
    targets = np.full(clean.frames, BIT[SILENCE] | BIT[SPEECH], np.uint8)
    targets[activity.speaking & (moving_mean(activity.power, 5) > activity.level / 50)] = BIT[SPEECH]
    targets[moving_mean(activity.speaking.astype(np.float32), 5) == 0] = BIT[SILENCE]
    for span in tokens:
        targets[span.frames] = BIT[span.label]
    material = _heard(clean, [targets])
    for speed in rng.uniform(0.85, 1.15, versions):
        changed = _recording(_degrade(soxr.resample(samples, RATE * speed, RATE), activity.level, rng))
        source_frames = np.minimum(np.round(np.arange(changed.frames) * speed).astype(int), clean.frames - 1)
        material += _heard(changed, [targets[source_frames]])
    return material


def cut(samples: np.ndarray, spans: list[Span], *, seconds: int) -> list[tuple[np.ndarray, list[Span]]]:
    """A long monologue in pieces, so that each can get its own conditions."""
    return [
        (samples[start * RATE :][: seconds * RATE], [Span(s.start - start, s.end - start, s.label) for s in spans])
        for start in range(0, len(samples) // RATE - 1, seconds)
    ]


def from_clips(folder: Path, more_vowels: list[np.ndarray], rng: np.random.Generator) -> list[Material]:
    """A dozen real fillers, words and reshaped responses, with pauses between."""
    clips, (hums, vowels) = read_clips(folder), responses.steady_sounds(folder)

    def pick[Choice](choices: list[Choice]) -> Choice:
        return choices[rng.integers(len(choices))]

    makers = (
        lambda: pick(clips[FILLER]),
        lambda: pick(clips[SPEECH]),
        lambda: responses.hesitate(pick(pick([vowels, more_vowels])), rng),
        lambda: responses.respond(pick(pick([vowels, more_vowels])), syllables=2, rng=rng),
        lambda: responses.respond(pick(hums), syllables=2, rng=rng),
        lambda: responses.respond(pick(hums), syllables=1, rng=rng),
    )
    pieces, spans, time = [], [], 0.0
    for choice in rng.choice(len(makers), 12, p=[0.2, 0.25, 0.1, 0.18, 0.2, 0.07]):
        clip = makers[choice]()
        pieces.append(np.pad(clip.samples * acoustics.decibels(-9, 3, rng), (0, int(rng.integers(RATE // 4, RATE)))))
        spans.append(Span(time + clip.words[0].start, time + clip.words[0].end, clip.words[0].label))
        time += len(pieces[-1]) / RATE
    return _labelled(_recording(_degrade(np.concatenate(pieces), 4, rng)), Annotation({"A": spans}, time))


def from_nothing(rng: np.random.Generator) -> list[Material]:
    """No speech at all, so that these sounds are brought up to the level of speech."""
    makers = (
        sounds.tone,
        sounds.tone,
        sounds.rumble,
        sounds.rumble,
        sounds.knock,
        sounds.breath,
        sounds.laugh,
        sounds.cough,
    )
    pieces = [makers[choice](rng) for choice in rng.integers(len(makers), size=6)]
    pieces += [make(int(rng.integers(RATE // 5, 2 * RATE)), rng) for make in (sounds.hum, sounds.coloured_noise)]
    spaced = [np.pad(pieces[i] * acoustics.decibels(-12, 0, rng), rng.integers(RATE // 4)) for i in rng.permutation(8)]
    samples = np.concatenate(spaced)
    recording = _recording(_degrade(samples, 4, rng) if rng.random() < 0.5 else samples)
    return _heard(recording, [_targets([], recording.frames)])

"""Records a dry dialogue: bodies and furniture, a room, cross-talk, microphones, noise and perhaps a telephone."""

from itertools import permutations

import numpy as np
import soxr
from scipy import fft, ndimage, signal

from annotate.labels.spans import FILLER, FRAME_RATE, UNSURE, Span, frame_mask, is_token
from annotate.labels.tiers import overlay
from annotate.labels.words import join_words
from annotate.storage.annotation import Annotation
from recipes.simulator import RATE, sounds
from recipes.simulator.forms import form_of
from recipes.simulator.script import Word
from recipes.simulator.staging import SPEECH_LEVEL, Dialogue

# The sound, how many a minute, and its range in dB from the speech
_INCIDENTS = (
    (sounds.breath, 6, (-32, -12)),
    (sounds.knock, 6, (-28, 2)),
    (sounds.rumble, 6, (-30, -2)),
    (sounds.laugh, 1.5, (-14, 3)),
    (sounds.cough, 0.8, (-12, 5)),
    (sounds.tone, 0.6, (-25, 3)),
)


def decibels(low: float, high: float, rng: np.random.Generator) -> float:
    return 10 ** (rng.uniform(low, high) / 20)


def spans(words: list[Word]) -> list[Span]:
    """The words as a tier. Fillers stay apart however close they are, as a human annotator keeps them."""
    said = [Span(round(word.start, 3), round(word.end, 3), word.label, form=form_of(word)) for word in words]
    tier = [span for span in join_words(said) if span.label != FILLER]
    return overlay(tier + [span for span in said if span.label == FILLER])


def reference(dialogue: Dialogue) -> Annotation:
    return Annotation(dict(zip("AB", map(spans, dialogue.words), strict=True)), len(dialogue.samples) / RATE)


def add_incidents(track: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Breaths, laughs and the like, in the pauses of a dry track. They are labelled as silence."""
    track, liveliness = track.copy(), rng.uniform(0, 2.5)
    for make, per_minute, levels in _INCIDENTS:
        for _ in range(rng.poisson(liveliness * per_minute * len(track) / RATE / 60)):
            sound = make(rng)[: len(track)] * (SPEECH_LEVEL * decibels(*levels, rng))
            start = rng.integers(len(track) - len(sound) + 1)
            place = track[start : start + len(sound)]
            if make in (sounds.knock, sounds.rumble) or np.abs(place).max() < SPEECH_LEVEL / 10:
                place += sound
    return track


def room_response(reverberation: float, direct_to_reverberant: float, rng: np.random.Generator) -> np.ndarray:
    """The direct sound, then a tail that falls 60 dB in `reverberation` seconds and loses its treble first."""
    times = np.arange(round(reverberation * RATE)) / RATE
    noise = rng.standard_normal(len(times)) * (times > 0.003)
    bass = signal.lfilter(*signal.butter(1, 1500, fs=RATE), noise)
    tail = bass * 10 ** (-3 * times / reverberation) + (noise - bass) * 10 ** (-5 * times / reverberation)
    response = tail / np.linalg.norm(tail) * 10 ** (-direct_to_reverberant / 20)
    response[0] = 1
    return (response / np.linalg.norm(response)).astype(np.float32)


def microphone_response(rng: np.random.Generator, *, telephone: bool) -> np.ndarray:
    hertz = np.linspace(0, RATE / 2, 257)
    octaves = np.log2(np.maximum(hertz, 10) / 1000)
    gains = 10 ** ((np.interp(octaves, np.arange(-4, 4), rng.normal(0, 3, 8)) + rng.uniform(-2.5, 1.5) * octaves) / 20)
    low, high = rng.uniform([100, 3300], [350, 3900]) if telephone else rng.uniform([20, 5000], [140, 12000])
    gains /= np.sqrt((1 + (low / np.maximum(hertz, 10)) ** 6) * (1 + (hertz / high) ** 24))
    return np.roll(fft.irfft(gains / gains[8:48].mean()), 128)[:257].astype(np.float32) * np.hanning(257).astype(
        np.float32
    )


def convolve(track: np.ndarray, response: np.ndarray, *, delay: int = 0) -> np.ndarray:
    return signal.oaconvolve(track, response)[delay : delay + len(track)]


def suppress_noise(track: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The gate of a phone or a conferencing program, which turns pauses down or off."""
    power = ndimage.uniform_filter1d(np.square(track), RATE // 50)
    opens = power > (SPEECH_LEVEL * decibels(-34, -24, rng)) ** 2
    held = ndimage.maximum_filter1d(opens, round(RATE * rng.uniform(0.02, 0.3))).astype(np.float32)
    return track * np.maximum(ndimage.uniform_filter1d(held, RATE // 100), decibels(-60, -15, rng))


def transmit(track: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Microphone, background noise, and a third of the time a telephone line."""
    telephone = rng.random() < 0.35
    noise = decibels(-20, -3, rng) if rng.random() < 0.2 else decibels(-70, -20, rng)
    track = track + sounds.coloured_noise(len(track), rng) * (SPEECH_LEVEL * noise)
    if rng.random() < 0.15:
        track = track + sounds.hum(len(track), rng) * (SPEECH_LEVEL * decibels(-45, -15, rng))
    track = convolve(track, microphone_response(rng, telephone=telephone), delay=128)
    if rng.random() < 0.15:
        ceiling = SPEECH_LEVEL * rng.uniform(2, 6)
        track = np.tanh(track / ceiling) * ceiling
    if rng.random() < (0.5 if telephone else 0.1):
        track = suppress_noise(track, rng)
    if telephone:
        narrow = np.clip(soxr.resample(track, RATE, 8000), -1, 1)
        companded = np.round(np.log1p(255 * np.abs(narrow)) / np.log(256) * 127) / 127  # G.711 mu-law
        narrow = np.sign(narrow) * np.expm1(companded * np.log(256)) / 255
        track = np.resize(soxr.resample(narrow, 8000, RATE), len(track))
    return track.astype(np.float32)


def mix_down(dialogue: Dialogue, rng: np.random.Generator) -> tuple[np.ndarray, Annotation]:
    """Both voices in one channel, one perhaps far fainter. A token that the other voice mostly covers becomes ?."""
    reverberation, gains = rng.uniform(0.15, 0.7), rng.permutation([1, decibels(-20, 0, rng)])
    voices = [
        convolve(add_incidents(track, rng), room_response(reverberation, rng.uniform(2, 25), rng)) * np.float32(gain)
        for track, gain in zip(dialogue.samples.T, gains, strict=True)
    ]
    truth = reference(dialogue)
    heard = []
    for own, other in permutations(truth.tiers.values()):
        covered = frame_mask(other, round(truth.duration * FRAME_RATE))
        for span in own:
            is_lost = is_token(span.label) and covered[span.frames].mean() > 0.5
            heard.append(Span(span.start, span.end, UNSURE) if is_lost else span)
    return transmit(voices[0] + voices[1], rng), Annotation({"A": overlay(heard)}, truth.duration)


def record(dialogue: Dialogue, rng: np.random.Generator, *, crosstalk_share: float = 0.5) -> np.ndarray:
    """Two channels (samples, 2), as a real recording of the dialogue might have them."""
    reverberation = rng.uniform(0.15, 0.7)
    voices = [add_incidents(track, rng) for track in dialogue.samples.T]
    leak = decibels(-28, -11, rng) if rng.random() < crosstalk_share else 0
    channels = []
    for own, other in (voices, voices[::-1]):
        heard = convolve(own, room_response(reverberation, rng.uniform(6, 30), rng))
        if leak:
            path = np.pad(room_response(reverberation, rng.uniform(-3, 12), rng), (int(rng.integers(30, 120)), 0))
            heard = heard + convolve(other, path) * (leak * decibels(-2, 2, rng))
        channels.append(transmit(heard, rng) * decibels(-6, 6, rng))
    return np.clip(np.column_stack(channels), -1, 1)

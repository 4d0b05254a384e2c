"""Speaks one person's units in one voice, with the transcript's timing, and finds where each word fell."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import soxr
from scipy import signal

from recipes.simulator import RATE, prosody
from recipes.simulator.lexicon import SONORANTS, pronounce
from recipes.simulator.script import Unit, Word
from recipes.simulator.voices import Voice

# The networks babble when asked for a longer sound than this, so overlap-add supplies the rest.
_LONGEST_SOUND = 0.14
_PAUSE = 0.2
_SWALLOWED = 0.02  # of the speech power; now and then an engine leaves a token out
_WORDS_PER_CALL = 40
_TOKENS = ("filler", "feedback")


@dataclass(frozen=True)
class Utterance:
    samples: np.ndarray
    words: list[Word]  # timed from the first sample


@dataclass(frozen=True)
class _Plan:
    word: Word
    phonemes: str
    symbols: slice  # its place in the text sent to the engine
    held: bool

    @property
    def hummed(self) -> bool:
        return set(self.phonemes) <= set("mhˈ")


def audible_span(samples: np.ndarray, *, below_peak: float = 32) -> tuple[float, float]:
    """Seconds from the first to the last 10 ms that is within `below_peak` dB of the loudest."""
    hop = RATE // 100
    power = np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-below_peak / 10))
    return loud[0] / 100, (loud[-1] + 1) / 100


def deliver(units: list[Unit], voice: Voice, language: str, rng: np.random.Generator) -> list[Utterance]:
    """Several units go to the engine at once, because it speaks a lone short word badly."""
    utterances: list[Utterance] = []
    batch: list[Unit] = []
    for unit in units:
        if batch and sum(map(len, batch)) + len(unit) > _WORDS_PER_CALL:
            utterances += _speak(batch, voice, language, rng)
            batch = []
        batch.append(unit[:_WORDS_PER_CALL])
    return utterances + _speak(batch, voice, language, rng)


def _compose(units: list[Unit], voice: Voice, language: str, rng: np.random.Generator) -> tuple[str, list[list[_Plan]]]:
    text, plans = " ", []
    for unit in units:
        plan = []
        for word in unit:
            held = word.label == "speech" and len(word.text) <= 4 and word.end - word.start > 0.36
            phonemes = pronounce(word, language, held=held, rng=rng)[:16]
            # A held lone vowel is a filler to any ear, whatever word was meant.
            heard = replace(word, label="?") if held and len(phonemes.strip("ˈˌː")) == 1 else word
            plan.append(_Plan(heard, phonemes, slice(len(text), len(text) + len(phonemes)), held))
            if word is unit[-1]:
                ending = str(rng.choice([". ", ". ", ", ", "? "]))
            else:
                ending = ", " if word.label != "speech" and rng.random() < (0.25 if voice.brisk else 0.6) else " "
            text += phonemes + ending
        plans.append(plan)
    return text, plans


def _retime(plan: _Plan, natural: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Symbol durations for one word. The transcript's word times include some silence, so they are only a guide."""
    written = plan.word.end - plan.word.start
    if plan.word.label == "filler":
        wanted = np.clip(written * rng.uniform(0.6, 1.1), rng.uniform(0.15, 0.28), rng.uniform(0.5, 0.9))
        shares = np.array([0.0, 1.0, rng.uniform(0.5, 1.3)])[: len(natural)]
        return np.maximum(0.025, (wanted - 0.025) * shares / shares.sum())
    if plan.word.label == "feedback":
        wanted = np.clip(written * rng.uniform(0.8, 1.4), rng.uniform(0.18, 0.3), rng.uniform(0.45, 0.7))
        shares = np.array([1.0 if symbol == "m" else 0.3 for symbol in plan.phonemes]) if plan.hummed else natural
        return shares * wanted / shares.sum()
    durations = natural * np.clip(written / natural.sum(), 0.7, 1.15)
    holdable = [i for i, symbol in enumerate(plan.phonemes) if symbol in SONORANTS][-2:]
    if plan.held and holdable:
        durations[holdable] += np.clip(written - durations.sum(), 0, rng.uniform(0.1, 0.4)) / len(holdable)
    return durations


def _speak(units: list[Unit], voice: Voice, language: str, rng: np.random.Generator) -> list[Utterance]:
    text, plans = _compose(units, voice, language, rng)
    engine = voice.engine
    natural = engine.durations(text, rng).astype(float)
    wanted = np.minimum(natural, 0.04)
    wanted[0] = max(natural[0], 0.1)
    for plan in plans:
        for word in plan:
            own = natural[word.symbols]
            as_read = voice.brisk and word.word.label != "filler" and not word.held and not word.hummed
            wanted[word.symbols] = own * rng.uniform(0.6, 1.1) if as_read else _retime(word, own, rng)
        wanted[plan[-1].symbols.stop : plan[-1].symbols.stop + 2] = _PAUSE / 2

    # Playing the sound faster or slower moves its formants; the engine makes up for the change in tempo.
    step = engine.step / voice.formant_shift
    steps = np.maximum(1, np.round(np.minimum(wanted, np.maximum(natural, _LONGEST_SOUND)) / step)).astype(np.int64)
    samples = soxr.resample(engine.speak(text, steps, rng), engine.rate * voice.formant_shift, RATE)
    stretches = np.where(wanted > (steps + 1) * step, wanted / (steps * step), 1)
    edges = np.r_[0, np.cumsum(steps * step)]
    contours = []
    for plan in plans:
        for word in plan:
            start, end = edges[word.symbols.start] - 0.03, edges[word.symbols.stop] + 0.03
            # Plain words get these melodies too, or the melody alone would give the label away.
            if word.word.label == "filler" or word.held:
                contours.append(prosody.hesitation(start, end, voice.manner, rng))
            elif (word.word.label == "feedback" or len(plan) == 1) and rng.random() < (0.3 if voice.brisk else 0.8):
                contours.append(prosody.response(start, end, voice.manner, rng))
    samples = prosody.reshape(samples, edges, stretches, contours, voice.manner, rng)
    samples /= np.sqrt(np.mean(np.square(samples))) + 1e-6
    edges = np.r_[0, np.cumsum(steps * step * stretches)]
    return [_cut(samples, edges, plan, rng) for plan in plans]


def _cut(samples: np.ndarray, edges: np.ndarray, plan: list[_Plan], rng: np.random.Generator) -> Utterance:
    origin = max(0, edges[plan[0].symbols.start] - 0.08)
    piece = samples[round(origin * RATE) : round((edges[plan[-1].symbols.stop] + 0.12) * RATE)].copy()
    piece *= signal.windows.tukey(len(piece), 0.04 * RATE / len(piece))
    inner = [(edges[a.symbols.stop] + edges[b.symbols.start]) / 2 - origin for a, b in itertools.pairwise(plan)]
    bounds = [0, *inner, len(piece) / RATE]
    gains, words = np.ones(len(piece)), []
    for word, start, end in zip(plan, bounds, bounds[1:], strict=False):
        span = slice(round(start * RATE), round(end * RATE))
        swallowed = word.word.label in _TOKENS and np.mean(np.square(piece[span])) < _SWALLOWED
        if word.hummed:
            piece[span] = close_lips(piece[span], rng)
        gains[span] = 10 ** (rng.uniform(*((-7, 1) if word.word.label in _TOKENS else (-4, 2))) / 20)
        first, last = audible_span(piece[span])
        words.append(Word(start + first, start + last, word.phonemes, "?" if swallowed else word.word.label))
    smoothing = signal.windows.hann(RATE // 20)
    return Utterance(piece * signal.fftconvolve(gains, smoothing / smoothing.sum(), "same"), words)


def close_lips(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The engines tend to open a hum with a vowel. A nasal murmur has little above its first resonance."""
    murmur = signal.sosfiltfilt(signal.butter(2, rng.uniform(350, 600), fs=RATE, output="sos"), samples)
    return murmur + samples * rng.uniform(0.05, 0.3)

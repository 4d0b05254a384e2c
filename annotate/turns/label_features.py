"""The turn-taking features that come from a transcript, at 50 ms. None of them looks ahead of a word's end."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from annotate.labels.names import fold
from annotate.labels.spans import FEEDBACK, FILLER, Span
from annotate.labels.words import WordList, plain
from annotate.support.errors import InputError, import_extra
from annotate.turns.transcripts import Layer, Transcript
from chmm.dyad import Dyad
from chmm.turns import RATE

WORD_DELAY = 2  # frames, which a recogniser would need
NOISES = ("inbreath", "outbreath", "breath", "lipsmack", "laugh")  # any other is a sixth kind
_TAGGER_CONTEXT = 2  # words before the one in question


def activity(transcript: Transcript, frames: int) -> Dyad:
    return _for_both(covered, transcript.layers["activity"], frames)


def words(transcript: Transcript, frames: int) -> Dyad:
    return _for_both(_announced, _layer(transcript, "words", "words"), frames)


def parts_of_speech(transcript: Transcript, frames: int) -> Dyad:
    layer = transcript.layers.get("pos") or [_tagged(own) for own in _layer(transcript, "words", "pos")]
    return _for_both(_announced, layer, frames)


def tokens(transcript: Transcript, frames: int) -> Dyad:
    layer = transcript.layers.get("tokens") or [_token_words(own) for own in _layer(transcript, "words", "tokens")]
    return _for_both(_announced, layer, frames)


def noises(transcript: Transcript, frames: int) -> Dyad:
    return _for_both(_noise_kinds, _layer(transcript, "noises", "noises"), frames)


def role(transcript: Transcript, frames: int) -> Dyad:
    return Dyad(np.ones(frames, bool), np.zeros(frames, bool), RATE)


def _layer(transcript: Transcript, layer: str, feature: str) -> Layer:
    if layer not in transcript.layers:
        tiers = " and ".join(f"'{speaker} {layer}'" for speaker in transcript.speakers)
        raise InputError(f"{transcript.name}: the feature {feature} needs tiers named {tiers}; add them")
    return transcript.layers[layer]


def _for_both(convert: Callable[[Sequence[Span], int], np.ndarray], layer: Layer, frames: int) -> Dyad:
    a, b = (convert(spans, frames) for spans in layer)
    return Dyad(a, b, RATE)


def nearest_frames(times: Sequence[float]) -> np.ndarray:
    """The frame boundary nearest to each time. Of two that are equally near, it is the earlier."""
    below = np.floor(np.multiply(times, RATE))
    next_is_nearer = np.abs((below + 1) / RATE - times) < np.abs(below / RATE - times)
    return (below + next_is_nearer).astype(int)


def covered(spans: Sequence[Span], frames: int) -> np.ndarray:
    """(frames,): whether any of the spans, which may overlap, covers each frame."""
    steps = np.zeros(frames + 1, int)
    np.add.at(steps, nearest_frames([span.start for span in spans]).clip(0, frames), 1)
    np.add.at(steps, nearest_frames([span.end for span in spans]).clip(0, frames), -1)
    return np.cumsum(steps[:-1]) > 0


def _announced(spans: Sequence[Span], frames: int) -> np.ndarray:
    """(frames,) of text: each label for one frame, shortly after its end."""
    texts, at = np.full(frames + 1, "", object), nearest_frames([span.end for span in spans]) + WORD_DELAY
    texts[at.clip(max=frames)] = [plain(span.label) or span.label for span in spans]
    return texts[:-1]


@cache
def _english() -> WordList:
    return WordList.load("en")


@cache
def _tag(context: tuple[str, ...]) -> str:
    """The last word's part of speech. The tagger learned from written text, and takes interjections for nouns."""
    tag, word, english = (
        import_extra("textblob.en", "tags").parser.find_tags(list(context))[-1][1],
        context[-1],
        _english(),
    )
    is_response = word in english.feedback or word in english.doubtful
    is_interjection = word in english.fillers or (is_response and tag.startswith("NN"))
    return "UH" if is_interjection else tag


def _tagged(spoken: Sequence[Span]) -> list[Span]:
    """The tagger is shown no word after the one in question."""
    texts = [plain(word.label) or word.label for word in spoken]
    contexts = (tuple(texts[max(position - _TAGGER_CONTEXT, 0) : position + 1]) for position in range(len(texts)))
    return [replace(word, label=_tag(context)) for word, context in zip(spoken, contexts, strict=True)]


def _token_words(spoken: Sequence[Span]) -> list[Span]:
    """By the word alone: whether it really was feedback depends on what follows."""
    kinds = dict.fromkeys(_english().fillers, FILLER) | dict.fromkeys(_english().feedback, FEEDBACK)
    return [replace(word, label=kinds[plain(word.label)]) for word in spoken if plain(word.label) in kinds]


def _noise_kinds(spans: Sequence[Span], frames: int) -> np.ndarray:
    """(frames, 6): whether each kind of noise is heard."""
    by_kind: dict[str, list[Span]] = {kind: [] for kind in (*NOISES, "other")}
    for span in spans:
        by_kind.get(fold(span.label), by_kind["other"]).append(span)
    return np.column_stack([covered(own, frames) for own in by_kind.values()])

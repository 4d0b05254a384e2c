"""A dialogue's labels, in layers, and the features that they give."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotate.corpus.finding import Source
from annotate.formats.document import tidy
from annotate.labels.scheme import Scheme, fold
from annotate.labels.spans import FEEDBACK, FILLER, SPEAKERS, UNSURE, Span, is_token
from annotate.labels.words import WordList, is_word, plain
from annotate.storage.label_file import LabelFile, naming
from annotate.support.errors import InputError, import_extra
from chmm.dyad import Dyad
from chmm.turns import RATE

WORD_DELAY = 2  # frames, which a recogniser would need
NOISES = ("inbreath", "outbreath", "breath", "lipsmack", "laugh")  # any other is a sixth kind
_LAYERS = ("words", "pos", "phones", "noises")
_TAGGER_CONTEXT = 2

Layer = Sequence[Sequence[Span]]  # for each speaker


class Transcript(NamedTuple):
    name: str
    frames: int
    layers: Mapping[str, Layer]  # "activity", and any of words, pos, tokens, noises and phones
    source: Source | None = None


def read_transcript(path: Path, scheme: Scheme, source: Source | None = None) -> Transcript:
    """A speaker's other layers are tiers named like theirs: "A words" or "A - words" beside "A"."""
    file = LabelFile(path, scheme)
    names = [re.sub(r"[\W_]+", " ", fold(tier.name)) for tier in file.document.tiers]
    if not scheme.tiers and not {"a", "b"} & set(names) and "a words" in names:
        file.scheme = Scheme({f"{s}*words": s for s in SPEAKERS}, words=scheme.words or "en")
    annotation = file.annotation
    if not all(annotation.tiers.get(speaker) for speaker in SPEAKERS):
        raise InputError(
            f"{path}: has labels for only one speaker, and turn-taking needs two; --tier NAME=B maps a tier"
        )
    layers: dict[str, Layer] = {"activity": [annotation.tiers[speaker] for speaker in SPEAKERS]}
    layers["tokens"] = [[span for span in spans if is_token(span.label)] for spans in layers["activity"]]
    own = [file.choice[speaker][0] for speaker in SPEAKERS]
    with naming(path):
        for layer in _LAYERS:
            wanted = [f"{names[place].removesuffix(' words')} {layer}" for place in own]
            if set(wanted) <= set(names):
                layers[layer] = [tidy(file.document.tiers[names.index(name)]) for name in wanted]
        if file.scheme.words:
            layers.setdefault("words", [tidy(file.document.tiers[place]) for place in own])
    if "words" in layers:
        layers["words"] = [[word for word in words if is_word(word.label)] for words in layers["words"]]
        if file.scheme.words:
            layers["activity"] = layers["words"]
        elif not annotation.marks_speech:
            layers["activity"] = [[*a, *b] for a, b in zip(layers["activity"], layers["words"], strict=True)]
    elif {span.label for spans in layers["activity"] for span in spans} <= {FILLER, FEEDBACK, UNSURE}:
        raise InputError(f"{path}: marks only tokens, and turn-taking needs all speech; `chmm annotate` marks it")
    return Transcript(str(path), int(annotation.duration * RATE + 1e-6), layers, source)


def nearest_frames(times: Sequence[float]) -> np.ndarray:
    """Of two equally near, the earlier."""
    below = np.floor(np.multiply(times, RATE))
    return (below + (np.abs((below + 1) / RATE - times) < np.abs(below / RATE - times))).astype(int)


def covered(spans: Sequence[Span], frames: int) -> np.ndarray:
    steps = np.zeros(frames + 1, int)
    np.add.at(steps, nearest_frames([span.start for span in spans]).clip(0, frames), 1)
    np.add.at(steps, nearest_frames([span.end for span in spans]).clip(0, frames), -1)
    return np.cumsum(steps[:-1]) > 0


def _announced(spans: Sequence[Span], frames: int) -> np.ndarray:
    """Each label for one frame, shortly after its end."""
    texts, at = np.full(frames + 1, "", object), nearest_frames([span.end for span in spans]) + WORD_DELAY
    texts[at.clip(max=frames)] = [plain(span.label) or span.label for span in spans]
    return texts[:-1]


@cache
def _english() -> WordList:
    return WordList.load("en")


@cache
def _tag(words: tuple[str, ...]) -> str:
    """The tagger learned from written text, and takes interjections for nouns."""
    tag, english = import_extra("textblob.en", "tags").parser.find_tags(list(words))[-1][1], _english()
    responds = tag.startswith("NN") and (words[-1] in english.feedback or words[-1] in english.doubtful)
    return "UH" if responds or words[-1] in english.fillers else tag


def _tagged(words: Sequence[Span]) -> list[Span]:
    """The tagger is shown no word after the one in question."""
    texts = [plain(word.label) or word.label for word in words]
    return [w._replace(label=_tag(tuple(texts[max(n - _TAGGER_CONTEXT, 0) : n + 1]))) for n, w in enumerate(words)]


def _token_words(words: Sequence[Span]) -> list[Span]:
    """By the word alone: whether it really was feedback depends on what follows."""
    kinds = dict.fromkeys(_english().fillers, FILLER) | dict.fromkeys(_english().feedback, FEEDBACK)
    return [word._replace(label=kinds[plain(word.label)]) for word in words if plain(word.label) in kinds]


def _noises(spans: Sequence[Span], frames: int) -> np.ndarray:
    kinds = [NOISES.index(fold(span.label)) if fold(span.label) in NOISES else len(NOISES) for span in spans]
    parts = ([span for span, own in zip(spans, kinds, strict=True) if own == kind] for kind in range(len(NOISES) + 1))
    return np.column_stack([covered(part, frames) for part in parts])


def label_feature(transcript: Transcript, group: str, frames: int) -> Dyad:
    layers = transcript.layers
    if group == "role":
        return Dyad(np.ones(frames, bool), np.zeros(frames, bool), RATE)
    derive = {"pos": _tagged, "tokens": _token_words}.get(group)
    if group not in layers and not (derive and "words" in layers):
        tier = "noises" if group == "noises" else "words"
        raise InputError(
            f"{transcript.name}: the feature {group} needs tiers named 'A {tier}' and 'B {tier}'; add them"
        )
    layer = layers[group] if group in layers or not derive else map(derive, layers["words"])
    a, b = ({"activity": covered, "noises": _noises}.get(group, _announced)(spans, frames) for spans in layer)
    return Dyad(a, b, RATE)

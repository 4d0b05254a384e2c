"""A dialogue's labels, in the layers that turn-taking features are made from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotate.audio.source import Source
from annotate.formats.document import Document, tidy
from annotate.labels.labelling import Labelling
from annotate.labels.names import LETTERS, fold
from annotate.labels.scheme import Scheme
from annotate.labels.spans import FEEDBACK, FILLER, UNSURE, Span
from annotate.labels.words import is_word
from annotate.storage.label_file import LabelFile
from annotate.storage.recorded_file import reading
from annotate.support.errors import InputError
from chmm.turns import RATE

PAIR = LETTERS[:2]  # turn-taking is predicted for two speakers
_FURTHER_LAYERS = ("words", "pos", "noises")
_ROUNDING = 1e-6  # of a frame

Layer = Sequence[Sequence[Span]]  # for each of the two speakers


class Transcript(NamedTuple):
    name: str
    frames: int  # of 50 ms
    layers: Mapping[str, Layer]  # "activity", and any of words, pos, tokens and noises
    source: Source | None = None
    speakers: Sequence[str] = PAIR

    def swapped(self) -> Transcript:
        layers = {name: layer[::-1] for name, layer in self.layers.items()}
        return self._replace(layers=layers, speakers=self.speakers[::-1])


def read_transcript(path: Path, scheme: Scheme, source: Source | None = None) -> Transcript:
    """A speaker's other layers are tiers named like theirs: "A words" or "A - words" beside "A"."""
    file = LabelFile(path, scheme)
    names = _plain_names(file.document)
    has_only_word_tiers = not {"a", "b"} & set(names) and "a words" in names
    if has_only_word_tiers and not scheme.tiers:
        file = LabelFile(path, replace(scheme, tiers={f"{s}*words": s for s in PAIR}, words=scheme.words or "en"))
    labelling = file.labelling
    speakers = _two_speakers(labelling, path)
    layers: dict[str, Layer] = {
        "activity": [labelling.tiers[speaker] for speaker in speakers],
        "tokens": [labelling.tokens(speaker) for speaker in speakers],
        **_further_layers(file, [file.choice[speaker][0] for speaker in speakers]),
    }
    if "words" in layers and file.scheme.words:
        layers["activity"] = layers["words"]
    elif "words" in layers and not labelling.marks_speech:
        layers["activity"] = [[*a, *b] for a, b in zip(layers["activity"], layers["words"], strict=True)]
    elif {span.label for spans in layers["activity"] for span in spans} <= {FILLER, FEEDBACK, UNSURE}:
        raise InputError(f"{path}: marks only tokens, and turn-taking needs all speech; `chmm annotate` marks it")
    return Transcript(str(path), int(labelling.duration * RATE + _ROUNDING), layers, source, speakers)


def _plain_names(document: Document) -> list[str]:
    return [re.sub(r"[\W_]+", " ", fold(tier.name)) for tier in document.tiers]


def _two_speakers(labelling: Labelling, path: Path) -> list[str]:
    talking = [speaker for speaker, spans in labelling.tiers.items() if spans]
    if len(talking) < len(PAIR):
        raise InputError(
            f"{path}: has labels for only one speaker, and turn-taking needs two; --tier NAME=B maps a tier"
        )
    if len(talking) > len(PAIR):
        raise InputError(
            f"{path}: has {len(talking)} speakers, and turn-taking is for two; "
            f"choose them as in --tier {talking[0]}=A --tier {talking[1]}=B"
        )
    return talking


def _further_layers(file: LabelFile, positions: Sequence[int]) -> dict[str, Layer]:
    """Those that both speakers have, whose own tiers are at `positions`."""
    tiers, names, layers = file.document.tiers, _plain_names(file.document), {}
    with reading(file.path):
        for layer in _FURTHER_LAYERS:
            wanted = [f"{names[position].removesuffix(' words')} {layer}" for position in positions]
            if set(wanted) <= set(names):
                layers[layer] = [tidy(tiers[names.index(name)]) for name in wanted]
        if file.scheme.words and "words" not in layers:
            layers["words"] = [tidy(tiers[position]) for position in positions]
    if "words" in layers:
        layers["words"] = [[word for word in words if is_word(word.label)] for words in layers["words"]]
    return dict(layers)

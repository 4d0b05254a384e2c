"""Dialogues and corpora as conversations with the features asked for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotate.audio.source import Source
from annotate.corpus.finding import find_sources
from annotate.corpus.label_sets import read_each
from annotate.corpus.pairing import sources_by_name
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError
from annotate.support.files import PathLike
from annotate.support.progress import map_with_progress
from annotate.turns import maptask
from annotate.turns.groups import groups_of, with_columns
from annotate.turns.material import Material
from annotate.turns.transcripts import Transcript, read_transcript
from chmm.turns import Conversation
from chmm.turns.bottleneck import Bottleneck

_HELD_OUT_EVERY = 4  # of a user's dialogues, beginning with the second


class Splits(NamedTuple):
    training: list[Conversation]
    test: list[Conversation]


def gather(
    features: Sequence[str],
    transcript: Transcript | None,
    source: Source | None,
    bottleneck: Bottleneck | None = None,
    *,
    listen: bool = False,
) -> Material:
    """A dialogue's material, once it is sure to have what these features need."""
    groups = groups_of(features)
    material = Material(transcript, source, bottleneck, listen, any(g.needs == "audio" for g in groups.values()))
    for name, group in groups.items():
        if group.needs == "audio" and not source:
            raise InputError(f"{material.name}: the feature {name} needs the recording, under the same name beside it")
        if group.needs == "labels" and not transcript:
            raise InputError(f"{material.name}: the model needs the feature {name}; give its label file with --labels")
    return material


def build_conversation(features: Sequence[str], material: Material) -> Conversation:
    found = {name: group.compute(material) for name, group in groups_of(features).items() if group.compute}
    return with_columns(Conversation(material.activity, found, material.name), features)


class TurnCorpus:
    """A Map Task release, or a folder of label files with or without their audio."""

    def __init__(self, folder: PathLike, scheme: Scheme | None = None) -> None:
        self.transcripts = [maptask.read_dialogue(path) for path in maptask.timed_units(Path(folder))]
        self.is_maptask = bool(self.transcripts)
        if not self.is_maptask:
            self.transcripts = _read_folder(Path(folder), scheme or Scheme())

    def conversations(self, features: Sequence[str], bottleneck: Bottleneck | None = None) -> list[Conversation]:
        def build(transcript: Transcript) -> Conversation:
            return build_conversation(features, gather(features, transcript, transcript.source, bottleneck))

        return map_with_progress(build, self.transcripts, "Computing the features")

    def split(self, conversations: Sequence[Conversation], *, tuning: bool = False) -> Splits:
        """Hold out Map Task's own test quads, or every fourth dialogue. For `tuning`, split the training side again."""
        sides, quads = Splits([], []), maptask.TUNING_QUADS if tuning else maptask.TEST_QUADS
        for number, conversation in enumerate(self.split(conversations).training if tuning else conversations):
            is_held_out = conversation.name.startswith(quads) if self.is_maptask else number % _HELD_OUT_EVERY == 1
            (sides.test if is_held_out else sides.training).append(conversation)
        if not sides.training or not sides.test:
            raise InputError("there are too few dialogues to hold some back; give at least 3, or all of Map Task")
        return sides

    def usual_split(self, conversations: list[Conversation]) -> Splits:
        """A user's corpus is trained on, or scored, whole."""
        return self.split(conversations) if self.is_maptask else Splits(conversations, conversations)


def _read_folder(folder: Path, scheme: Scheme) -> list[Transcript]:
    sources = sources_by_name(find_sources(folder, scheme)[0])

    def read(name: str, paths: Sequence[Path]) -> Transcript:
        fitting = sources.get(name, [])
        return read_transcript(paths[0], scheme, fitting[0] if len(fitting) == 1 else None)

    return [
        transcript for _, transcript in read_each(Path(scheme.label_folder or folder), replace(scheme, pair=()), read)
    ]

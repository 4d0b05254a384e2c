"""Corpora as conversations with the features asked for."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotate.corpus.finding import Source, label_files, survey
from annotate.formats.document import NotLabelsError
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError
from annotate.support.files import PathLike
from annotate.turns import maptask
from annotate.turns.egemaps import egemaps
from annotate.turns.groups import FROM_AUDIO, FROM_LABELS, groups_of, with_columns
from annotate.turns.listening import listen_to
from annotate.turns.phonetic import phonetic
from annotate.turns.transcripts import Transcript, label_feature, read_transcript
from annotate.turns.voice import ACOUSTIC
from chmm.dyad import Dyad
from chmm.runtime import parallel_map
from chmm.turns import RATE, Conversation
from chmm.turns.bottleneck import Bottleneck

logger = logging.getLogger(__name__)


class Splits(NamedTuple):
    training: list[Conversation]
    test: list[Conversation]


def _fitted(x: np.ndarray, frames: int) -> np.ndarray:
    return np.pad(x[:frames], ((0, max(frames - len(x), 0)), (0, 0)), "edge" if len(x) else "constant")


def build_conversation(
    features: Sequence[str],
    transcript: Transcript | None,
    source: Source | None,
    bottleneck: Bottleneck | None = None,
    *,
    listen: bool = False,
) -> Conversation:
    """The activity is the transcript's or, to `listen`, the causal detector's."""
    groups, name = groups_of(features), transcript.name if transcript else str(source and source.audio)
    for group in groups:
        if group in FROM_AUDIO and not source:
            raise InputError(f"{name}: the feature {group} needs the recording, under the same name beside it")
        if group in FROM_LABELS and not transcript:
            raise InputError(f"{name}: the model needs the feature {group}; give the file of its labels with --labels")
    heard = listen_to(source) if source and (listen or ACOUSTIC in groups) else None
    activity = label_feature(transcript, "activity", transcript.frames) if transcript and not listen else heard.activity  # type: ignore[union-attr]
    frames = len(activity)
    found = {group: label_feature(transcript, group, frames) for group in groups if transcript and group in FROM_LABELS}
    if heard is not None:
        found[ACOUSTIC] = heard.features[ACOUSTIC].map(lambda x: _fitted(x, frames))
    if source and {"egemaps", "phonetic"} & set(groups):
        if len(tracks := source.load().tracks) < 2:
            raise InputError(f"{source.audio}: has one channel, and turn-taking needs one for each speaker")
        if "egemaps" in groups:
            found["egemaps"] = Dyad(egemaps(tracks[0], frames), egemaps(tracks[1], frames), RATE)
        if "phonetic" in groups:
            if not bottleneck:
                raise InputError("the feature phonetic needs its network; give a corpus with phone tiers with --phones")
            found["phonetic"] = Dyad(
                phonetic(bottleneck, tracks[0], frames), phonetic(bottleneck, tracks[1], frames), RATE
            )
    return with_columns(Conversation(activity, found, name), features)


class TurnCorpus:
    """A Map Task release, or a folder of label files with or without their audio."""

    def __init__(self, folder: PathLike, scheme: Scheme | None = None) -> None:
        folder, scheme = Path(folder), scheme or Scheme()
        self.transcripts = [maptask.read_dialogue(path) for path in maptask.timed_units(folder)]
        self.is_maptask = bool(self.transcripts)
        sources = {} if self.is_maptask else {entry.labels: entry.source for entry in survey(folder, scheme).entries}
        for path in () if self.is_maptask else label_files(Path(scheme.label_folder or folder), scheme).values():
            try:
                self.transcripts.append(read_transcript(path, scheme, sources.get(path)))
            except NotLabelsError as error:
                logger.warning("not used: %s", error)
        if not self.transcripts:
            raise InputError(f"{folder}: holds neither label files nor the Map Task's Data/timed-units")

    def conversations(self, features: Sequence[str], bottleneck: Bottleneck | None = None) -> list[Conversation]:
        return parallel_map(lambda t: build_conversation(features, t, t.source, bottleneck), self.transcripts)

    def split(self, conversations: Sequence[Conversation], *, tuning: bool = False) -> Splits:
        """Map Task's own test quads, or every fourth dialogue. For `tuning`, the training side is split again."""
        sides = Splits([], [])
        for number, conversation in enumerate(self.split(conversations).training if tuning else conversations):
            quads = maptask.TUNING_QUADS if tuning else maptask.TEST_QUADS
            sides[conversation.name.startswith(quads) if self.is_maptask else number % 4 == 1].append(conversation)
        if not all(sides):
            raise InputError("there are too few dialogues to hold some back; give at least 3, or all of Map Task")
        return sides

    def usual_split(self, conversations: list[Conversation]) -> Splits:
        """A user's corpus is trained on, or scored, whole."""
        return self.split(conversations) if self.is_maptask else Splits(conversations, conversations)

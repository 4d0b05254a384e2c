"""The feature groups that a turn-taking model can take. To add one, add it to `GROUPS`.

A feature is a group's name, or `group:column` for one column of a group whose columns have names.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from annotate.support.errors import InputError
from annotate.turns import label_features
from annotate.turns.egemaps import EGEMAPS, egemaps
from annotate.turns.material import Material
from annotate.turns.phonetic import phonetic
from annotate.turns.transcripts import Transcript
from annotate.turns.voice import ACOUSTIC
from chmm.dyad import Dyad
from chmm.turns import RATE, Conversation
from chmm.turns.conversation import ACTIVITY, HISTORY
from cqt_f0.causal import DESCRIPTORS


class Group(NamedTuple):
    compute: Callable[[Material], Dyad] | None = None  # None if the network derives it from the activity
    needs: Literal["labels", "audio"] | None = None
    is_live: bool = False  # whether a stream of audio gives it
    columns: Sequence[str] = ()


def _from_labels(feature: Callable[[Transcript, int], Dyad]) -> Group:
    return Group(lambda material: feature(material.transcript, material.frames), "labels")


def _acoustic(material: Material) -> Dyad:
    def as_long_as_the_labels(rows: np.ndarray) -> np.ndarray:
        missing = max(material.frames - len(rows), 0)
        return np.pad(rows[: material.frames], ((0, missing), (0, 0)), "edge" if len(rows) else "constant")

    return material.heard.features[ACOUSTIC].map(as_long_as_the_labels)


def _egemaps(material: Material) -> Dyad:
    a, b = (egemaps(speaker.track, material.frames) for speaker in material.recording.speakers)
    return Dyad(a, b, RATE)


def _phonetic(material: Material) -> Dyad:
    if not material.bottleneck:
        raise InputError("the feature phonetic needs its network; give a corpus with phone tiers with --phones")
    a, b = (phonetic(material.bottleneck, speaker.track, material.frames) for speaker in material.recording.speakers)
    return Dyad(a, b, RATE)


GROUPS = {
    ACTIVITY: Group(is_live=True),
    HISTORY: Group(is_live=True),
    "words": _from_labels(label_features.words),
    "pos": _from_labels(label_features.parts_of_speech),
    "tokens": _from_labels(label_features.tokens),
    "noises": _from_labels(label_features.noises),
    "role": _from_labels(label_features.role),
    ACOUSTIC: Group(_acoustic, "audio", is_live=True, columns=DESCRIPTORS),
    "egemaps": Group(_egemaps, "audio", columns=tuple(EGEMAPS)),
    "phonetic": Group(_phonetic, "audio"),
}


def group_of(feature: str) -> str:
    return feature.partition(":")[0]


def columns_of(features: Iterable[str]) -> list[str]:
    """Each group that has named columns as those, and the other features as they are."""
    parts = []
    for name in features:
        columns = GROUPS[name].columns if name in GROUPS else ()
        parts += [f"{name}:{column}" for column in columns] or [name]
    return parts


def groups_of(features: Sequence[str]) -> dict[str, Group]:
    """The groups that these features belong to. An unknown name is an error."""
    for name in features:
        if name not in GROUPS and name not in columns_of(GROUPS):
            has_columns = group_of(name) in GROUPS and GROUPS[group_of(name)].columns
            choices = columns_of([group_of(name)]) if has_columns else list(GROUPS)
            raise InputError(f"{name!r} is no feature; choose from {', '.join(choices)}")
    return {group: GROUPS[group] for group in map(group_of, features)}


def with_columns(conversation: Conversation, features: Iterable[str]) -> Conversation:
    """Add those of the features that are single columns, taken from their groups."""
    columns = {}
    for name in features:
        group, _, column = name.partition(":")
        if column and group in conversation.features:
            whole, place = conversation.features[group], GROUPS[group].columns.index(column)
            columns[name] = Dyad(whole.a[:, place], whole.b[:, place], RATE)
    return replace(conversation, features={**conversation.features, **columns}) if columns else conversation

"""The feature groups by name. `group:column` takes one column of a group."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import itemgetter

from annotate.support.errors import InputError
from chmm.turns import Conversation
from cqt_f0.causal import DESCRIPTORS

EGEMAPS = {  # our names for openSMILE's
    "f0": "F0semitoneFrom27.5Hz_sma3nz",
    "jitter": "jitterLocal_sma3nz",
    "shimmer": "shimmerLocaldB_sma3nz",
    "hnr": "HNRdBACF_sma3nz",
    "loudness": "Loudness_sma3",
    "alpha-ratio": "alphaRatio_sma3",
    "hammarberg": "hammarbergIndex_sma3",
    "flux": "spectralFlux_sma3",
    "slope0-500": "slope0-500_sma3",
    "slope500-1500": "slope500-1500_sma3",
    **{f"f{n}": f"F{n}frequency_sma3nz" for n in (1, 2, 3)},
    "f1-bandwidth": "F1bandwidth_sma3nz",
    **{f"f{n}-amplitude": f"F{n}amplitudeLogRelF0_sma3nz" for n in (1, 2, 3)},
    **{f"mfcc{n}": f"mfcc{n}_sma3" for n in (1, 2, 3, 4)},
}
COLUMNS = {"acoustic": DESCRIPTORS, "egemaps": tuple(EGEMAPS)}
FROM_ACTIVITY = ("activity", "history")
FROM_LABELS = ("words", "pos", "tokens", "noises", "role")
FROM_AUDIO = ("acoustic", "egemaps", "phonetic")
GROUPS = FROM_ACTIVITY + FROM_LABELS + FROM_AUDIO


def group_of(feature: str) -> str:
    return feature.partition(":")[0]


def columns_of(features: Iterable[str]) -> list[str]:
    """Each group that has named columns as those, and the others whole."""
    return [part for name in features for part in [f"{name}:{column}" for column in COLUMNS.get(name, ())] or [name]]


def groups_of(features: Sequence[str]) -> list[str]:
    """Without repeats. An unknown name is an error."""
    for name in features:
        if name not in GROUPS and name not in columns_of(COLUMNS):
            choices = columns_of([group_of(name)]) if group_of(name) in COLUMNS else GROUPS
            raise InputError(f"{name!r} is no feature; choose from {', '.join(choices)}")
    return list(dict.fromkeys(map(group_of, features)))


def with_columns(conversation: Conversation, features: Iterable[str]) -> Conversation:
    columns = {
        name: conversation.features[group].map(itemgetter((slice(None), COLUMNS[group].index(column))))
        for name, (group, _, column) in ((name, name.partition(":")) for name in features)
        if column and group in conversation.features
    }
    return replace(conversation, features={**conversation.features, **columns}) if columns else conversation

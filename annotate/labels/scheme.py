"""How a user's corpus is laid out: its tier names, its labels, and where each speaker's audio is."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.labels.spans import SILENCE, SPEAKERS, STANDARD_LABELS
from annotate.support.errors import InputError
from annotate.support.files import PathLike, read_toml

if TYPE_CHECKING:
    from annotate.labels.words import WordList

ANY_OTHER = "*"
_NEAR_SPELLING = 0.85


def fold(name: str) -> str:
    """Names are compared without regard to case, stray spaces or how their accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Scheme:
    """The default is chmm's own layout: tiers A and B with its labels, and a speaker on each channel."""

    tiers: Mapping[str, str] = field(default_factory=dict)  # a name, a pattern with *, or #position, to A or B
    labels: Mapping[str, str] = field(default_factory=dict)  # a label, or * for all others, to its class
    words: PathLike | None = None  # the tiers hold words: a language's code, or a word list's file
    channels: Sequence[int] = ()  # of A and B, counted from 1
    pair: Sequence[str] = ()  # how the names of A's and B's own audio files end
    suffix: str | None = None  # of the label files, where a folder has several kinds
    label_folder: PathLike | None = None  # where the label files are, if not beside the audio

    def __post_init__(self) -> None:
        if wrong := [speaker for speaker in self.tiers.values() if speaker not in SPEAKERS]:
            raise InputError(f"a tier maps to A or B, not {wrong[0]!r}, as in --tier interviewer=A")
        if not all(isinstance(text, str) for text in (*self.labels.values(), *self.pair, self.suffix or "")):
            raise InputError("classes, name endings and the suffix must be text")
        if len(set(self.pair)) != len(self.pair) or len(self.pair) not in (0, 2) or isinstance(self.pair, str):
            raise InputError("give two different endings for the speakers' files, as in --pair _left,_right")
        if not all(isinstance(channel, int) for channel in self.channels):
            raise InputError("channels are numbers, counted from 1")

    @classmethod
    def load(cls, path: PathLike) -> "Scheme":
        """From a TOML file with these fields. Paths in it count from its folder."""
        stored, known = read_toml(Path(path)), [field.name for field in fields(cls)]
        try:
            if unknown := [name for name in stored if name not in known]:
                raise InputError(f"{unknown[0]!r} is not one of {', '.join(known)}")
            scheme = cls(**stored)
            beside = Path(path).parent / (scheme.words or "")
            scheme = replace(scheme, label_folder=scheme.label_folder and Path(path).parent / scheme.label_folder)
        except (InputError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: {error}") from error
        return replace(scheme, words=beside) if beside.is_file() else scheme

    @cached_property
    def word_list(self) -> "WordList | None":
        from annotate.labels.words import WordList

        return None if self.words is None else WordList.load(self.words)

    @cached_property
    def _classes(self) -> dict[str, str]:
        own = {fold(label): kind.strip() for label, kind in self.labels.items()}
        named = {label: label for label in STANDARD_LABELS} | own
        return {label: SILENCE if kind == "silence" else kind for label, kind in named.items()}

    def knows(self, label: str) -> bool:
        return label in self._classes.values()

    def classify(self, label: str) -> str:
        """A label that is not mapped is a class of its own, unless it looks like a slip."""
        from difflib import get_close_matches

        kind = self._classes.get(fold(label), self._classes.get(ANY_OTHER))
        if kind is not None:
            return kind
        for meant in get_close_matches(fold(label), STANDARD_LABELS, 1, _NEAR_SPELLING):
            raise InputError(
                f"has the unknown label {label!r}; correct it, or map it with --label '{label}={meant}' "
                "(or to itself, to keep it apart)"
            )
        return unicodedata.normalize("NFC", label)

    def unknown_notice(self, labels: Sequence[str]) -> str | None:
        """What to tell the user about labels that were taken as classes of their own."""
        unknown = sorted(label for label in set(labels) if not self.knows(label))
        if not unknown:
            return None
        some = ", ".join(map(repr, unknown[:8])) + (f" and {len(unknown) - 8} more" if len(unknown) > 8 else "")
        return (
            f"unknown labels, each taken as a class of its own: {some}; "
            f"map one with --label '{unknown[0]}=filler', or pass --words en if they are words"
        )

"""How a user's corpus is laid out: its tier names, its labels, and where each speaker's audio is."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

from annotate.labels.names import checked_names, fold, require_voices, speaker_name
from annotate.labels.spans import SILENCE, STANDARD_LABELS
from annotate.labels.words import WordList
from annotate.support.errors import InputError, naming
from annotate.support.files import PathLike, read_toml

ANY_OTHER = "*"
_NEAR_SPELLING = 0.85  # difflib's ratio, from which a label counts as a slip for a standard one
_LABELS_SHOWN = 8


@dataclass(frozen=True)
class Scheme:
    """How a corpus names its tiers and labels, and where each speaker's audio is.

    The default is chmm's own layout: a tier and a channel for each speaker, with chmm's labels.

    Parameters
    ----------
    tiers : mapping of str to str, optional
        Gives tiers to speakers. A key is a tier's name, a pattern with *, or a position such as "#2".
    labels : mapping of str to str, optional
        Gives labels their classes. The key "*" stands for all others, and the class "" for silence.
    words : str or path, optional
        Says that the tiers hold words. It is a language's code, or the file of a word list.
    channels : sequence of int, optional
        Each speaker's channel, counted from 1. With a file for each speaker, it is a channel of each file.
    pair : sequence of str, optional
        How the names of the speakers' own audio files end, such as ["_left", "_right"].
    suffix : str, optional
        The kind of label file to read or write in a folder, such as ".eaf".
    label_folder : str or path, optional
        Where the label files are, if they are not beside the audio.
    names : sequence of str, optional
        The speakers' names, in the order of their channels or files, or in a mix as they first speak.
    voices : int, optional
        How many people speak, if they share a microphone. By default chmm counts them.
    encoding : str, optional
        The encoding of the label files that are not in Unicode, such as "shift_jis". By default it is Western European.

    Examples
    --------
    >>> import annotate
    >>> scheme = annotate.Scheme(tiers={"Anna": "A", "Bo": "B"}, labels={"FP": "filler", "bc": "feedback"})
    >>> annotate.Annotation.load("theirs.TextGrid", scheme).tokens("B")[0].label
    'feedback'
    """

    tiers: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    words: PathLike | None = None
    channels: Sequence[int] = ()
    pair: Sequence[str] = ()
    suffix: str | None = None
    label_folder: PathLike | None = None
    names: Sequence[str] = ()
    voices: int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.tiers, Mapping) or not isinstance(self.labels, Mapping):
            raise InputError("tiers and labels must each map names to names")
        if not all(isinstance(values, list | tuple | range) for values in (self.channels, self.pair, self.names)):
            raise InputError("channels, name endings and names must be lists")
        texts = (*self.tiers.values(), *self.labels.values(), *self.pair, self.suffix or "")
        if not all(isinstance(text, str) for text in texts):
            raise InputError("speakers, classes, name endings and the suffix must be text")
        if not all(isinstance(path, str | os.PathLike | None) for path in (self.words, self.label_folder)):
            raise InputError("the word list and the folder of labels must be given by name")
        if len(self.pair) == 1 or len(set(self.pair)) < len(self.pair):
            raise InputError("give a different ending for each speaker's files, as in --pair _left,_right")
        if not all(isinstance(channel, int) for channel in self.channels):
            raise InputError("channels are numbers, counted from 1")
        try:
            b"?".decode(self.encoding or "utf-8", "replace")
        except LookupError, TypeError:
            raise InputError(f"{self.encoding!r} is no encoding; give one such as shift_jis, gbk or cp1251") from None
        require_voices(self.voices, checked_names(self.names))
        checked_names(list(dict.fromkeys(map(speaker_name, self.tiers.values()))))

    @classmethod
    def load(cls, path: PathLike) -> Scheme:
        """Read a scheme from a file.

        Parameters
        ----------
        path : str or path
            A TOML file with any of a scheme's fields. Paths in it count from its folder.

        Returns
        -------
        Scheme

        Examples
        --------
        >>> from pathlib import Path
        >>> _ = Path("scheme.toml").write_text('names = ["Anna", "Bo"]')
        >>> Scheme.load("scheme.toml").names
        ['Anna', 'Bo']
        """
        stored, folder = read_toml(Path(path)), Path(path).parent
        known = [field.name for field in fields(cls)]
        with naming(path):
            if unknown := [name for name in stored if name not in known]:
                raise InputError(f"{unknown[0]!r} is not one of {', '.join(known)}")
            scheme = cls(**stored)
        if scheme.label_folder:
            scheme = replace(scheme, label_folder=folder / scheme.label_folder)
        if scheme.words and (folder / scheme.words).is_file():
            scheme = replace(scheme, words=folder / scheme.words)
        return scheme

    @cached_property
    def word_list(self) -> WordList | None:
        return None if self.words is None else WordList.load(self.words)

    @cached_property
    def _classes(self) -> dict[str, str]:
        own = {fold(label): kind.strip() for label, kind in self.labels.items()}
        named = {label: label for label in STANDARD_LABELS} | own
        return {label: SILENCE if kind == "silence" else kind for label, kind in named.items()}

    def knows(self, label: str) -> bool:
        """Whether this is one of chmm's classes, or one that the scheme maps to."""
        return label in self._classes.values()

    def recognises(self, label: str) -> bool:
        """Whether a file's label has a class by name, and not only through the * that stands for all others."""
        return fold(label) in self._classes or self.knows(label)

    def classify(self, label: str) -> str:
        """The class of a file's label. One that is not mapped is a class of its own, unless it looks like a slip."""
        kind = self._classes.get(fold(label), self._classes.get(ANY_OTHER))
        if kind is not None:
            return kind
        from difflib import get_close_matches

        if meant := get_close_matches(fold(label), STANDARD_LABELS, 1, _NEAR_SPELLING):
            raise InputError(
                f"has the unknown label {label!r}; correct it, or map it with --label '{label}={meant[0]}' "
                "(or to itself, to keep it apart)"
            )
        return unicodedata.normalize("NFC", label)

    def unknown_notice(self, labels: Iterable[str]) -> str | None:
        """What to tell the user about labels that were taken as classes of their own."""
        unknown = sorted(label for label in set(labels) if not self.knows(label))
        if not unknown:
            return None
        some = ", ".join(map(repr, unknown[:_LABELS_SHOWN]))
        if len(unknown) > _LABELS_SHOWN:
            some += f" and {len(unknown) - _LABELS_SHOWN} more"
        return (
            f"unknown labels, each taken as a class of its own: {some}; "
            f"map one with --label '{unknown[0]}=filler', or pass --words en if they are words"
        )

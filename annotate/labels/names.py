"""The names of speakers and of their tiers."""

import string
import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Integral

from annotate.labels.spans import DETAILS
from annotate.support.errors import InputError

LETTERS = tuple(string.ascii_uppercase)  # what speakers are called unless the user names them
MAX_SPEAKERS = len(LETTERS)

ABOUT_TIER = "chmm"  # says how the labels were made
ADDED_PREFIX = "chmm "  # of tiers that were added to a file which already had their names
STATUS, WORDS, PHONES = "status", "words", "phones"
# A tier such as "Anna form" is a further layer of Anna's, and no speaker.
LAYERS = (*DETAILS, STATUS, WORDS, PHONES, "pos", "noises")


def fold(name: str) -> str:
    """Names are compared without regard to case, stray spaces or how their accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def layer_name(tier: str, layer: str) -> str:
    return f"{tier} {layer}"


def layer_of(name: str) -> str | None:
    """The layer that a tier of this name is, such as "form" for "Anna form", or None."""
    owner, _, ending = fold(name).replace("_", " ").rpartition(" ")
    return ending if owner and ending in LAYERS else None


def words_tier(speaker: str) -> str:
    """The name of a speaker's tier of words, or of that for words of nobody in particular."""
    return layer_name(speaker.strip(), WORDS).strip()


def owner_of_words(name: str) -> str | None:
    """Whose words a tier holds, as "Anna" for "Anna words" or an aligner's "Anna - words", or None if it holds none."""
    if fold(name) != WORDS and layer_of(name) != WORDS:
        return None
    return speaker_name(name.strip()[: -len(WORDS)].rstrip(" _-"))


def speaker_name(text: str) -> str:
    """A name as chmm writes it: without stray spaces, and in upper case if it is one letter."""
    name = unicodedata.normalize("NFC", " ".join(text.split()))
    return name.upper() if name.isascii() and name.upper() in LETTERS else name


def are_letters(names: Iterable[str]) -> bool:
    return all(name in LETTERS for name in names)


def require_few_enough(speakers: int) -> None:
    if speakers > MAX_SPEAKERS:
        raise InputError(f"has {speakers} speakers, and the limit is {MAX_SPEAKERS}")


def checked_names(names: Sequence[str]) -> list[str]:
    """The user's names for speakers, tidied. Names that could not be told apart in a file are refused."""
    if isinstance(names, str) or not all(isinstance(name, str) for name in names):
        raise InputError("give the speakers' names as a list of texts, as in --names Anna,Bo")
    if len(names) > MAX_SPEAKERS:
        raise InputError(f"there are {len(names)} names, and the limit is {MAX_SPEAKERS} speakers")
    tidied = [speaker_name(name) for name in names]
    for position, name in enumerate(tidied):
        if not name or any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
            raise InputError(f"a speaker's name must be printable and not empty, unlike {name!r}")
        if fold(name) in map(fold, tidied[:position]):
            raise InputError(f"two speakers are named {name!r}; give each a name of their own")
        if layer_of(name) or fold(name).split()[0] == ABOUT_TIER:
            raise InputError(f"{name!r} would be taken for one of chmm's further tiers; give the speaker another name")
    return tidied


def require_voices(voices: object, names: Sequence[str]) -> None:
    """Refuse a number of voices that is none, or that the names contradict."""
    if voices is None:
        return
    if isinstance(voices, bool) or not isinstance(voices, Integral) or not 1 <= int(voices) <= MAX_SPEAKERS:
        raise InputError(f"the number of voices must be a whole number from 1 to {MAX_SPEAKERS}, not {voices!r}")
    if names and len(names) != voices:
        raise InputError(f"--voices says {voices}, but --names gives {len(names)}; the names are enough")

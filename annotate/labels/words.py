"""Derives speech, fillers and feedback from timed words.

Words less than 200 ms apart form a unit. A response word is feedback when its unit holds nothing else, or when it
opens a unit that follows someone else's speech. Elsewhere at a unit's edge it is ?, and within a unit it is speech.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import accumulate, takewhile
from pathlib import Path

from annotate.labels.spans import FEEDBACK, FILLER, SPEECH, UNSURE, Span, Tiers
from annotate.labels.tiers import UNIT_GAP, Timed, join_units
from annotate.support.errors import InputError
from annotate.support.files import PathLike, read_toml

_LISTS = Path(__file__).parents[1] / "wordlists"
_PUNCTUATION = ' .,;:!?¿¡…"。、！？'
_UNKNOWN_WORDS = ("<unk>", "[unk]", "spn")
# How NIST's transcripts, and chmm's own, write a token in any language.
_GENERAL_WORDS = {"fillers": ["%hesitation", "[filler]"], "feedback": ["%bcack", "[feedback]"]}
_WORDS_IN_A_PHRASE, _LONGEST_WORD = 2, 3.0  # as in "you know", and in seconds
_UTTERANCES_PART = 4  # a tier of words has less than one part in so many of its time in longer spans
_NO_WORD = re.compile(r"sp|sil|<.*>|\[.*]|\{.*}|[#*_]?")  # how aligners write pauses and noises


def plain(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold().strip(_PUNCTUATION)


def is_word(text: str) -> bool:
    return plain(text) in _UNKNOWN_WORDS or not _NO_WORD.fullmatch(plain(text))


def is_pause(text: str) -> bool:
    return text.strip().casefold() in ("", "sp", "sil", "<sil>", "<eps>", "<p:>", "#", "_")


def _holds_several_words(span: Span) -> bool:
    """Some scripts have no spaces, and there only its length shows it."""
    return is_word(span.label) and (len(span.label.split()) > _WORDS_IN_A_PHRASE or span.duration > _LONGEST_WORD)


def require_single_words(words: Tiers) -> None:
    spans = [span for own in words.values() for span in own if is_word(span.label)]
    utterances = list(filter(_holds_several_words, spans))
    if _UTTERANCES_PART * sum(span.duration for span in utterances) > sum(span.duration for span in spans):
        raise InputError(
            f"holds whole utterances, such as {utterances[0].label[:40]!r}, so its tokens have no times; "
            "give it to `chmm annotate --transcript`, which finds them in the audio"
        )


@dataclass(frozen=True)
class WordList:
    fillers: Collection[str]
    feedback: Collection[str]
    doubtful: Collection[str] = ()  # responses that may or may not be feedback

    @classmethod
    def load(cls, source: PathLike) -> WordList:
        """The list of a language, by its code, or a TOML file."""
        shipped = {path.stem: path for path in sorted(_LISTS.glob("*.toml"))}
        path = shipped.get(str(source), Path(source))
        if not path.is_file():
            raise InputError(
                f"{source}: no such word list; give a file like those in {_LISTS}, or {', '.join(shipped)}"
            )
        stored, names = read_toml(path), [field.name for field in fields(cls)]
        for name, words in stored.items():
            if name not in names or not isinstance(words, list) or not all(isinstance(word, str) for word in words):
                raise InputError(
                    f"{path}: cannot use {name!r}; a word list has lists of words named {', '.join(names)}"
                )
        return cls(*(frozenset(map(plain, [*stored.get(name, ()), *_GENERAL_WORDS.get(name, ())])) for name in names))

    @classmethod
    def of_all_languages(cls) -> WordList:
        lists = [cls.load(path) for path in sorted(_LISTS.glob("*.toml"))]
        return cls(*(frozenset(word for own in lists for word in getattr(own, field.name)) for field in fields(cls)))

    def hidden_fillers(self, words: Tiers) -> int:
        """How many fillers share their span with other words, and so cannot be timed."""
        phrases = (span.label for own in words.values() for span in own if self.listed(span.label) not in self.fillers)
        return sum(self.listed(word) in self.fillers for phrase in phrases for word in phrase.split())

    def classify(self, unit: Sequence[str], *, follows_partner: bool) -> Iterator[str]:
        """A label for each word of a unit."""

        def responds(word: str) -> bool:
            return word in self.feedback or word in self.doubtful

        opening = len(list(takewhile(lambda word: responds(word) or word in self.fillers, unit)))
        for position, word in enumerate(unit):
            if word in self.fillers:
                yield FILLER
            elif word in self.feedback and position < opening and (follows_partner or opening == len(unit)):
                yield FEEDBACK
            elif responds(word) and (position < opening or position == len(unit) - 1):
                yield UNSURE
            else:
                yield SPEECH

    def listed(self, text: str) -> str:
        """The word as the lists spell it, or nothing for a pause or a noise. Some transcripts write uh as <uh>."""
        for spelling in (plain(text), plain(text).strip("<>[]{}()%&")):
            if spelling in self.fillers or spelling in self.feedback:
                return spelling
        return plain(text) if is_word(text) else ""

    def derive(self, words: Tiers) -> dict[str, list[Span]]:
        """Each speaker's speech and tokens, from their timed words."""
        units = {
            speaker: join_units(Span(w.start, w.end, text) for w in own if (text := self.listed(w.label)))
            for speaker, own in words.items()
        }
        tiers = {}
        for speaker, own in units.items():
            others = [unit for other in units if other != speaker for unit in units[other]]
            labelled = []
            for unit, follows in zip(own, following_partner(own, others), strict=True):
                labels = self.classify([word.label for word in unit], follows_partner=follows)
                labelled += [_labelled(word, label) for word, label in zip(unit, labels, strict=True)]
            tiers[speaker] = join_words(labelled)
        return tiers


def _labelled(word: Span, label: str) -> Span:
    """A token keeps its word as its form, unless that merely names its class."""
    is_form = label in (FILLER, FEEDBACK) and word.label not in (
        *_GENERAL_WORDS["fillers"],
        *_GENERAL_WORDS["feedback"],
    )
    return Span(word.start, word.end, label, form=word.label if is_form else "")


def following_partner(own: Sequence[Sequence[Timed]], partner: Sequence[Sequence[Timed]]) -> Iterator[bool]:
    """For each of a speaker's units, whether anyone in `partner` has spoken since the one before it."""
    in_order = sorted(partner, key=lambda unit: unit[0].start)
    heard_until = list(accumulate((unit[-1].end for unit in in_order), max))
    last_spoke = -1.0
    for unit in own:
        begun = bisect_left(in_order, unit[0].start, key=lambda other: other[0].start)
        yield begun > 0 and heard_until[begun - 1] > last_spoke
        last_spoke = unit[-1].end


def join_words(words: Sequence[Span]) -> list[Span]:
    """Labelled words as a tier. Like labels join across a gap in a unit, and a gap beside speech counts as speech."""
    tier: list[Span] = []
    for word in words:
        start, form = word.start, word.form
        if tier and (gap := start - tier[-1].end) < UNIT_GAP:
            if word.label == tier[-1].label and (word.label == SPEECH or gap < UNIT_GAP / 2):
                start, form = tier[-1].start, f"{tier.pop().form} {form}".strip()
            elif word.label == SPEECH:
                start = tier[-1].end
            elif tier[-1].label == SPEECH or gap < 0:
                tier[-1] = replace(tier[-1], end=start)
        tier.append(Span(start, word.end, word.label, form=form))
    return tier

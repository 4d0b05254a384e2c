"""Decides which of a document's tiers are whose: as a scheme says, or else as the file itself shows."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from annotate.formats.document import Document, Tier
from annotate.labels.names import (
    ABOUT_TIER,
    ADDED_PREFIX,
    LETTERS,
    WORDS,
    are_letters,
    fold,
    layer_of,
    owner_of_words,
    require_few_enough,
    speaker_name,
)
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError

Choice = dict[str, list[int]]  # for each speaker in order, the positions of their tiers

_TIERS_SHOWN = 12


def candidate_positions(document: Document) -> list[int]:
    """The tiers that could be a speaker's, as they are neither a further layer nor the tier "chmm"."""
    return [p for p, tier in enumerate(document.tiers) if not layer_of(tier.name) and fold(tier.name) != ABOUT_TIER]


def holds_classes(tier: Tier, scheme: Scheme) -> bool:
    """Whether most of its labels are speech, filler and the like. A tier of words has such a label only by chance."""
    labels = [label for span in tier.spans if (label := span.label.strip())]
    known = {label for label in set(labels) if scheme.recognises(label)}
    return 2 * sum(label in known for label in labels) > len(labels)


def word_tiers(document: Document) -> Choice:
    """The tiers that are named as words, for each owner. The name is empty for words of nobody in particular."""
    choice: Choice = {}
    for position, tier in enumerate(document.tiers):
        if (owner := owner_of_words(tier.name)) is not None:
            choice.setdefault(owner, []).append(position)
    return choice


def without_prefix(name: str) -> str:
    """The speaker of a tier that `--add` had to give another name."""
    while name.startswith(ADDED_PREFIX):
        name = name.removeprefix(ADDED_PREFIX)
    return speaker_name(name)


def choose_tiers(document: Document, scheme: Scheme, listed: Sequence[str], renamed: Collection[int]) -> Choice:
    """`listed` are the tiers that the file or its sidecar names as speakers'. `renamed` were such tiers once."""
    choice = as_mapped(document, scheme.tiers)
    if not choice:
        # A file in chmm's own layout is read as such beside the user's, so that the two can be compared.
        choice = _as_found(document, scheme, listed, renamed)
    if not choice and scheme.words:
        choice = word_tiers(document)
        if "" in choice and len(choice) > 1:
            raise InputError("some of its words have no speaker; `chmm annotate --transcript` finds them one")
        choice = {speaker or LETTERS[0]: positions for speaker, positions in choice.items()}
    has_no_rows = document.by_speaker and not document.tiers
    if not choice and has_no_rows:
        return {LETTERS[0]: []}
    if not choice:
        raise _no_speakers(document, scheme)
    require_few_enough(len(choice))
    return dict(sorted(choice.items())) if are_letters(choice) else choice


def _number(document: Document, position: int) -> str:
    return f"#{document.tiers[position].number or position + 1}"


def _only_one(document: Document, positions: list[int], name: str) -> list[int]:
    if len(positions) > 1:
        numbers = " and ".join(_number(document, position) for position in positions[:5])
        raise InputError(
            f"{len(positions)} tiers are named {name} ({numbers}); rename one, or choose as in --tier '#1=A'"
        )
    return positions


def _matching(document: Document, pattern: str) -> list[int]:
    """The one tier that a name, a pattern with * or a number such as #2 means, or none."""
    wanted = re.compile(".*".join(map(re.escape, fold(pattern).split("*"))))
    found = [position for position, tier in enumerate(document.tiers) if wanted.fullmatch(fold(tier.name))]
    exact = [position for position in found if document.tiers[position].name.strip() == pattern]
    not_layers = [position for position in found if not layer_of(document.tiers[position].name)]
    numbered = [position for position in range(len(document.tiers)) if pattern == _number(document, position)]
    return _only_one(document, exact or not_layers or found or numbered, pattern)


def as_mapped(document: Document, wanted: Mapping[str, str]) -> Choice:
    """Names that a file lacks are passed over, since each recording of a corpus may have its own."""
    choice: Choice = {}
    owners: dict[int, str] = {}
    for pattern, target in wanted.items():
        speaker = speaker_name(target)
        for position in _matching(document, pattern):
            if owners.setdefault(position, speaker) != speaker:
                raise InputError(f"one tier is mapped to both {owners[position]} and {speaker}")
            if position not in choice.setdefault(speaker, []):
                choice[speaker].append(position)
    absent = [speaker for speaker in map(speaker_name, wanted.values()) if speaker not in choice]
    unmapped = [document.tiers[position].name for position in candidate_positions(document) if position not in owners]
    if choice and absent and unmapped and document.by_speaker:
        raise InputError(f"has the unknown speaker {unmapped[0]!r}; map each, as in --tier '{unmapped[0]}={absent[0]}'")
    return choice


def _as_found(document: Document, scheme: Scheme, listed: Sequence[str], renamed: Collection[int]) -> Choice:
    """The user's own tiers go before those that `--add` put beside them under other names."""
    candidates = candidate_positions(document)
    added = [position for position in candidates if document.tiers[position].name.startswith(ADDED_PREFIX)]
    own = [position for position in candidates if position not in added]
    names = [name for name in listed if not name.startswith(ADDED_PREFIX) and not layer_of(name)]

    wanted = {fold(name) for name in (*names, *scheme.names)}
    chosen = {position for position in own if fold(document.tiers[position].name) in wanted or position in renamed}
    # A person may add a tier C to a model's A and B. Beside Anna and Bo, though, letters are someone else's work.
    if not chosen or any(name in LETTERS for name in names):
        chosen.update(_lettered(document, own, scheme))
    if not scheme.tiers and (document.by_speaker or not chosen):
        chosen.update(_by_their_labels(document, own, scheme))
    # A table has no rows for someone who said nothing, so only the list knows of them.
    return _by_name(document, sorted(chosen) or added, names if document.by_speaker else [])


def _by_name(document: Document, positions: Sequence[int], expected: Sequence[str]) -> Choice:
    """A speaker for each of these tiers, after the `expected` ones. Of tiers "a" and "A", the second is A's."""
    choice: Choice = {speaker_name(name): [] for name in expected}
    spellings = {fold(name): name for name in choice}
    for position in positions:
        name = without_prefix(document.tiers[position].name)
        choice.setdefault(spellings.setdefault(fold(name), name), []).append(position)
    for name, rivals in choice.items():
        exact = [position for position in rivals if document.tiers[position].name.strip() == name]
        choice[name] = _only_one(document, exact or rivals, name)
    return choice


def _by_their_labels(document: Document, positions: Sequence[int], scheme: Scheme) -> list[int]:
    """Under other names than letters, only its labels can tell a speaker's tier from a transcript or from notes.

    The names in a table's speaker column are speakers even with labels of their own, if none has ours.
    """
    positions = [position for position in positions if fold(document.tiers[position].name) != WORDS]
    of_classes = [position for position in positions if holds_classes(document.tiers[position], scheme)]
    return list(positions) if document.by_speaker and not of_classes else of_classes


def _lettered(document: Document, positions: Sequence[int], scheme: Scheme) -> list[int]:
    """Tiers A, B, C and so on. A letter out of turn, such as P for phones, counts only if it holds our classes."""
    letters = {p: name for p in positions if (name := speaker_name(document.tiers[p].name)) in LETTERS}
    in_turn = {*LETTERS[:2], *takewhile(lambda letter: letter in letters.values(), LETTERS[2:])}
    return [p for p, letter in letters.items() if letter in in_turn or holds_classes(document.tiers[p], scheme)]


def _no_speakers(document: Document, scheme: Scheme) -> InputError:
    if word_tiers(document) and not scheme.words:
        return InputError("holds words; name their language, as in --words en, or give it to `annotate --transcript`")
    present = ", ".join(repr(tier.name) for tier in document.tiers[:_TIERS_SHOWN]) or "no tiers"
    wanted = f"named {' or '.join(map(repr, scheme.tiers))}" if scheme.tiers else "that is plainly a speaker's"
    example = document.tiers[0].name if document.tiers else "NAME"
    return InputError(
        f"has no interval tier {wanted} (it has {present}); map its tiers to speakers, as in --tier '{example}=A'"
    )

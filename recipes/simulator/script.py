"""Who says what and when: two-party stretches of the AMI transcripts, labelled by rule."""

import csv
import lzma
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotate.labels.tiers import join_units
from annotate.labels.words import WordList, following_partner

_REPLIES = 20
STRETCH_SECONDS = 40
FILLERS = {"uh", "um", "er", "erm", "eh", "ehm", "em"}
FEEDBACK = {"mm", "hmm", "mm-hmm", "uh-huh", "yeah", "yep", "yes", "okay", "'kay", "right", "alright", "sure"}
DOUBTFUL = {"oh", "no", "great", "ah", "huh", "yup", "nope", "exactly", "cool", "mm-mm", "uh-uh", "ooh", "nah"}
_WORDS = WordList(FILLERS, FEEDBACK, DOUBTFUL)  # the spellings that the lexicon can pronounce


@dataclass(frozen=True)
class Word:
    start: float
    end: float
    text: str
    label: str = "speech"


Unit = list[Word]
Script = tuple[list[Unit], list[Unit]]


def read_meetings(path: Path) -> dict[str, dict[str, list[Word]]]:
    meetings: dict[str, dict[str, list[Word]]] = defaultdict(lambda: defaultdict(list))
    with lzma.open(path, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            meetings[row["meeting"]][row["speaker"]].append(Word(float(row["start"]), float(row["end"]), row["word"]))
    return meetings


def label_unit(unit: Unit, *, follows_partner: bool) -> Unit:
    labels = _WORDS.classify([word.text for word in unit], follows_partner=follows_partner)
    return [replace(word, label=label) for word, label in zip(unit, labels, strict=True)]


def label_speaker(own: list[Unit], partner: list[Unit]) -> list[Unit]:
    follows = following_partner(own, partner)
    return [label_unit(unit, follows_partner=flag) for unit, flag in zip(own, follows, strict=True)]


def two_party_stretches(speakers: dict[str, list[Word]]) -> list[Script]:
    """The stretches of a meeting in which two people do nearly all the talking, each starting at time 0."""
    stretches: dict[int, dict[str, list[Unit]]] = defaultdict(lambda: defaultdict(list))
    for speaker, words in speakers.items():
        for unit in join_units(words):
            index = int(unit[0].start // STRETCH_SECONDS)
            origin = index * STRETCH_SECONDS
            stretches[index][speaker].append([Word(w.start - origin, w.end - origin, w.text) for w in unit])
    scripts = []
    for _, stretch in sorted(stretches.items()):
        words_said = Counter({speaker: sum(map(len, units)) for speaker, units in stretch.items()})
        pair = words_said.most_common(2)
        if len(pair) == 2 and pair[1][1] >= 3 and pair[0][1] + pair[1][1] >= 0.85 * words_said.total():
            a, b = (stretch[speaker] for speaker, _ in pair)
            scripts.append((label_speaker(a, b), label_speaker(b, a)))
    return scripts


def token_share(script: Script) -> float:
    """The share of words that are fillers or feedback. Rich stretches teach more for each second voiced."""
    labels = Counter(word.label for units in script for unit in units for word in unit)
    return (labels["filler"] + 2 * labels["feedback"]) / (labels.total() + 20)


def quick_replies(units: list[Unit], rng: np.random.Generator) -> Script:
    """Short turns in alternation, cut from `units`. Most open with feedback; the rest are their near neighbours."""
    opening = [unit for unit in units if unit[0].text in FEEDBACK and len(unit) > 1]
    brief = [unit for unit in units if unit[0].text not in FEEDBACK | DOUBTFUL]
    script: Script = ([], [])
    time = 0.5
    for turn in range(_REPLIES):
        pool = opening if rng.random() < 0.55 else brief
        unit = pool[rng.integers(len(pool))][: rng.integers(1, 7)]
        moved = [Word(w.start - unit[0].start + time, w.end - unit[0].start + time, w.text) for w in unit]
        script[turn % 2].append(label_unit(moved, follows_partner=True))
        time = moved[-1].end + rng.uniform(0, 1)
    return script

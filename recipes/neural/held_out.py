"""Recordings that no network is trained on. Designs are chosen on them, and the confidences are fitted to them."""

import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from annotate import Annotation
from annotate.labels.spans import SPEECH, UNSURE
from annotate.learning.training_data import Example, Extract, load_example, prepare
from chmm.runtime import parallel_map
from recipes.neural import material
from recipes.neural.supplies import Supplies, parliament_clips
from recipes.simulator.staging import Dialogue

_SPLICED_DIALOGUES, _SYNTHETIC_DIALOGUES = 160, 10


def _decided(dialogue: Dialogue) -> Dialogue:
    """A "yeah" in the middle of one's own turn is ? to the network, which hears no partner. Here it is speech."""
    a, b = ([replace(word, label=SPEECH) if word.label == UNSURE else word for word in own] for own in dialogue.words)
    return replace(dialogue, words=(a, b))


def recorded(
    supplies: Supplies,
    extract: Extract,
    make: Callable[[int, np.random.Generator], Dialogue],
    count: int,
    mixed_share: float = 0.3,
) -> list[Example]:
    """So many dialogues under varied conditions. `make` gives a dry one for each number."""
    surroundings = supplies.surroundings

    def example(number: int) -> Example:
        rng = np.random.default_rng([zlib.crc32(supplies.part.encode()), number])
        dialogue, is_mixed = make(number, rng), rng.random() < mixed_share
        recording, labels = material.record(
            dialogue if is_mixed else _decided(dialogue), surroundings, rng, mixed=is_mixed
        )
        return prepare("simulated", recording, labels, extract)

    return parallel_map(example, range(count))


def spliced(supplies: Supplies, extract: Extract) -> list[Example]:
    """Dialogues in the real voices of that part of the banks, with the timing of meetings that are held out too."""
    _ = supplies.stock  # made before the threads start
    return recorded(supplies, extract, lambda _, rng: supplies.spliced(rng), _SPLICED_DIALOGUES)


def synthetic(supplies: Supplies, extract: Extract) -> list[Example]:
    """Dialogues in synthetic voices that training never hears, each recorded twice."""
    paths = supplies.workspace.dry("test", _SYNTHETIC_DIALOGUES) * 2
    return recorded(supplies, extract, lambda number, _: Dialogue.load(paths[number]), len(paths))


def parliament(supplies: Supplies, extract: Extract) -> list[Example]:
    entries = parliament_clips(supplies.workspace, held_out=True)
    return parallel_map(lambda entry: load_example(entry.source, Annotation.load(entry.labels), extract), entries)

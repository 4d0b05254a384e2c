"""Every kind of material that the network learns from, rendered once and kept in the workspace."""

import logging
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from annotate import Annotation
from annotate.corpus.pairing import Entry, labelled_recordings
from annotate.support.writing import replacing
from chmm.runtime import parallel_map
from recipes.banks import Part, read_bank
from recipes.neural import material
from recipes.neural.material import Material
from recipes.simulator.corpus import scripts_of
from recipes.simulator.script import Unit, quick_replies
from recipes.simulator.staging import Dialogue
from recipes.splicing.dialogues import splice
from recipes.splicing.hosts import Host, readers
from recipes.splicing.ingredients import gather
from recipes.splicing.reshaping import Reshaper, pick
from recipes.splicing.spontaneous import Monologue, enriched, talkers
from recipes.splicing.stock import Stock, make_stock
from recipes.splicing.surroundings import Surroundings
from recipes.splicing.voiced_words import voiced_words
from recipes.workspace import Workspace

_THOUSANDS_OF_SOUNDS = {"train": 10, "validation": 1.5, "test": 1.5}
_SYNTHETIC_VOICES = 60  # that add lone words to the stock
_SPLICED_DIALOGUES, _TALKED_DIALOGUES, _LOOSE_RECORDINGS = 1400, 700, 900
_ENGLISH_WEIGHT = 4  # among the hosts, since parliament has five times as many
_SYNTHETIC_VERSIONS, _PARLIAMENT_VERSIONS, _ENGLISH_VERSIONS = 6, 3, 7
SYNTHETIC_DIALOGUES = 60  # of each of two splits
_RICHEST_SCRIPTS = 1500
_HELD_OUT_CLIPS = 6  # every so-manyth clip of the parliament corpus is kept from the network

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Supplies:
    """The real voices and noises of one part of the banks."""

    workspace: Workspace
    part: Part

    @property
    def train(self) -> Path:
        return self.workspace.data / "train"

    @cached_property
    def stock(self) -> Stock:
        path = self.workspace.folder / "stock" / f"{self.part}.npz"
        if not path.exists():
            logger.info("Reshaping the %s voices", self.part)
            rng = np.random.default_rng(zlib.crc32(self.part.encode()))
            sounds = make_stock(gather(self.train, self.part), _THOUSANDS_OF_SOUNDS[self.part], rng).sounds
            for number in range(_SYNTHETIC_VOICES if self.part == "train" else 0):
                sounds += voiced_words(self.workspace.kokoro_archive(), np.random.default_rng([0, number]))
            Stock(sounds).save(path)
        return Stock.load(path)

    @cached_property
    def surroundings(self) -> Surroundings:
        return Surroundings.load(self.train, self.part, readers(self.train, self.part))

    @cached_property
    def _units(self) -> list[Unit]:
        return [unit for script in self._scripts for speaker in script for unit in speaker]

    @property
    def _scripts(self) -> list:
        return scripts_of(self.workspace.data, "train" if self.part == "train" else "test")[:_RICHEST_SCRIPTS]

    def spliced(
        self,
        rng: np.random.Generator,
        *,
        brisk: bool = False,
        stock: Stock | None = None,
        hosts: list[Host] | None = None,
    ) -> Dialogue:
        """A stretch of a meeting in real voices, or if `brisk`, short turns that mostly open with feedback."""
        script = quick_replies(self._units[:: rng.integers(5, 15)], rng) if brisk else pick(self._scripts, rng)
        return splice(script, hosts or self.surroundings.hosts, stock or self.stock, rng)


def parliament_clips(workspace: Workspace, *, held_out: bool) -> list[Entry]:
    entries = labelled_recordings(workspace.data / "train" / "parliament")
    return [entry for position, entry in enumerate(entries) if (position % _HELD_OUT_CLIPS == 0) == held_out]


def _speeches(workspace: Workspace) -> list[Monologue]:
    return [
        (soundfile.read(entry.source.audio, dtype="float32")[0], Annotation.load(entry.labels).tokens("A"))
        for entry in parliament_clips(workspace, held_out=False)
    ]


def _pieces(monologues: Sequence[Monologue]) -> list[Monologue]:
    return [piece for whole in monologues for piece in material.cut(*whole, seconds=30)]


def _render(supplies: Supplies, kind: str, english: Callable[[], list[Monologue]]) -> Iterable[list[Material]]:
    workspace, surroundings, stock = supplies.workspace, supplies.surroundings, supplies.stock

    def each[Item](make: Callable[[Item, np.random.Generator], list[Material]], items: Iterable[Item]) -> Iterable:
        seed = zlib.crc32(kind.encode())
        return parallel_map(lambda job: make(job[1], np.random.default_rng([seed, job[0]])), enumerate(items))

    def monologues(pieces: Sequence[Monologue], versions: int) -> Iterable:
        return each(lambda piece, rng: material.from_monologue(*piece, versions, surroundings, rng), pieces)

    def spliced(count: int, brisk_every: int, stock: Stock, hosts: list[Host]) -> Iterable:
        def make(number: int, rng: np.random.Generator) -> list[Material]:
            dialogue = supplies.spliced(rng, brisk=number % brisk_every == 0, stock=stock, hosts=hosts)
            return material.from_dialogue(dialogue, surroundings, rng)

        return each(make, range(count))

    match kind:
        case "spliced":
            return spliced(_SPLICED_DIALOGUES, 4, stock, surroundings.hosts)
        case "talk":
            tracks, rng = english(), np.random.default_rng(0)
            richer = enriched(stock, tracks, Reshaper(gather(supplies.train, "train"), rng), rng)
            hosts = talkers(_speeches(workspace)) + talkers(_pieces(tracks)) * _ENGLISH_WEIGHT
            return spliced(_TALKED_DIALOGUES, 2, richer, hosts)
        case "synthetic":
            paths = (
                workspace.dry("train", SYNTHETIC_DIALOGUES) + workspace.dry("replies", SYNTHETIC_DIALOGUES)
            ) * _SYNTHETIC_VERSIONS
            return each(lambda path, rng: material.from_dialogue(Dialogue.load(path), surroundings, rng), paths)
        case "loose":
            return each(lambda _, rng: material.from_loose_sounds(stock, surroundings, rng), range(_LOOSE_RECORDINGS))
        case "reading":
            clips = (
                clip for bank in ("read-native", "read-learners") for clip in read_bank(supplies.train, bank, "train")
            )
            return monologues([(clip.samples, []) for clip in clips], 0)
        case "parliament":
            return monologues(_speeches(workspace), _PARLIAMENT_VERSIONS)
    assert kind == "english"
    return monologues(_pieces(english()), _ENGLISH_VERSIONS)


def load_material(supplies: Supplies, kind: str, english: Callable[[], list[Monologue]]) -> Material:
    """`english` gives the real English talk with its model-made labels. It is called only if that is needed."""
    path = supplies.workspace.folder / "material" / f"{kind}.npz"
    if not path.exists():
        logger.info("Rendering %s", kind)
        rendered = material.join(part for parts in _render(supplies, kind, english) for part in parts)
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, inputs=rendered.inputs, targets=rendered.targets)
    return Material(**np.load(path))

"""What each part of the decoder adds to the default network, above all where the partner should decide."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from annotate import Detector
from annotate.detection.candidates import CUES
from annotate.labels.spans import FEEDBACK, FILLER, SPEECH
from annotate.learning.calibration import fit_confidence
from annotate.learning.training_data import Example, Extract, load_examples
from annotate.metrics.counts import Counts, Key
from chmm.runtime import parallel_map
from recipes.neural import held_out
from recipes.neural.supplies import Supplies
from recipes.simulator import sounds
from recipes.simulator.staging import SPEECH_LEVEL, Dialogue
from recipes.splicing.cutting import pitch_of
from recipes.splicing.ingredients import gather
from recipes.splicing.reshaping import Reshaper
from recipes.splicing.stock import Sound, Stock
from recipes.tables import print_header, print_row
from recipes.workspace import Workspace

_DIALOGUES, _HUMS, _RESAMPLES = 80, 100, 2000
_PARTNER_CUES = 3


def _hums_only(supplies: Supplies) -> Stock:
    """Fillers and feedback are drawn from the same hums, so their sound says nothing about which they are."""
    reshaper = Reshaper(gather(supplies.train, supplies.part), np.random.default_rng(0))
    hums = [make() for make in (reshaper.mm, reshaper.level_hum) for _ in range(_HUMS)]
    tokens = [Sound(hum, label, "", pitch_of(hum)) for hum in hums for label in (FILLER, FEEDBACK)]
    return Stock(tokens + [sound for sound in supplies.stock.sounds if sound.label == SPEECH])


def _in_noise(dialogue: Dialogue, rng: np.random.Generator) -> Dialogue:
    noise = np.column_stack([sounds.coloured_noise(len(dialogue.samples), rng) for _ in dialogue.words])
    return replace(dialogue, samples=dialogue.samples + noise * SPEECH_LEVEL / 2)


def trials(supplies: Supplies, extract: Extract) -> dict[str, list[Example]]:
    """Spliced dialogues with a channel for each person."""
    hums = _hums_only(supplies)
    makers: dict[str, Callable[[int, np.random.Generator], Dialogue]] = {
        "Spliced": lambda _, rng: supplies.spliced(rng),
        "Spliced, all tokens hums": lambda _, rng: supplies.spliced(rng, stock=hums),
        "Spliced, noise at -6 dB": lambda _, rng: _in_noise(supplies.spliced(rng), rng),
    }
    return {
        name: held_out.recorded(supplies, extract, make, _DIALOGUES, mixed_share=0) for name, make in makers.items()
    }


def without_floor(detector: Detector, examples: Sequence[Example]) -> Detector:
    """The detector without any use of who spoke last, and with its confidences fitted anew to the examples."""
    scored = ((example, detector.scorer.score_features(example.features)) for example in examples)
    return replace(detector, confidence_weights=fit_confidence(detector.decoder, scored, CUES - _PARTNER_CUES))


def _tally(detector: Detector, examples: Sequence[Example], label: str) -> np.ndarray:
    """(examples, 2): twice the hits, and the true and the found events together. Their ratio is F."""
    counts = (
        scores.get(Key(label, "event"), Counts())
        for scores in parallel_map(partial(Example.score, detector=detector), examples)
    )
    return np.array([(2 * own.hits, own.true + own.found) for own in counts])


def compare(systems: Sequence[Detector], examples: Sequence[Example], label: str) -> list[object]:
    """Each system's event F, and the last one's gain over the first with a 95% interval from resampled dialogues."""
    tallies = np.array([_tally(system, examples, label) for system in systems])
    drawn = tallies[:, np.random.default_rng(0).integers(len(examples), size=(_RESAMPLES, len(examples)))].sum(axis=2)
    resampled, scores = drawn[..., 0] / drawn[..., 1], tallies[..., 0].sum(axis=1) / tallies[..., 1].sum(axis=1)
    low, high = np.quantile(resampled[-1] - resampled[0], [0.025, 0.975])
    return [*scores, f"{scores[-1] - scores[0]:+.3f} ({low:+.3f} to {high:+.3f})"]


def report(workspace: Workspace) -> None:
    shipped = Detector.load()
    extract = shipped.scorer.extract
    validation = held_out.spliced(Supplies(workspace, "validation"), extract)
    separate = replace(shipped, decoder=replace(shipped.decoder, joint_matrix=None))
    systems = [without_floor(separate, validation), without_floor(shipped, validation), shipped]
    tests = trials(Supplies(workspace, "test"), extract)
    tests["dialogues"] = load_examples(workspace.data / "dev" / "dialogues", extract)
    print_header("Event F", "Label", "Each speaker alone", "Coupled chains", "And the floor", "Gain")
    for name, examples in tests.items():
        for label in (FEEDBACK, FILLER):
            print_row(name, label, *compare(systems, examples, label))

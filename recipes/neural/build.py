"""Builds the `default` model in three stages.

The first network hears neither the parliament corpus nor the real English talk. It helps to label that talk, and then
goes on learning from both, as the second. That one is good at fillers and noises, but has unlearned many real response
words, since its real speech holds so few. So the last starts from the mean of the two, and hears more of them.
"""

from dataclasses import asdict, replace
from functools import cache

import torch

from annotate import Detector
from annotate.learning.training import describe
from annotate.support.writing import replacing
from recipes.neural import english, held_out
from recipes.neural.anchoring import with_anchors
from recipes.neural.assemble import assemble
from recipes.neural.export import to_scorer
from recipes.neural.finetune import Schedule, finetune
from recipes.neural.network import Network
from recipes.neural.supplies import Supplies, load_material
from recipes.neural.targets import OUTPUTS
from recipes.splicing.spontaneous import Monologue
from recipes.workspace import LICENCE, Workspace

ENCODER = "openai/whisper-base"
SCHEDULES = {
    "first": Schedule({"spliced": 47, "synthetic": 33, "loose": 14, "reading": 6}, steps=700),
    "second": Schedule(
        {"spliced": 30, "synthetic": 20, "loose": 12, "reading": 5, "parliament": 20, "english": 13}, steps=3400, seed=1
    ),
    "default": Schedule(
        {"spliced": 14, "talk": 18, "synthetic": 27, "loose": 9, "reading": 4, "parliament": 15, "english": 13},
        steps=1400,
        encoder_rate=6e-5,
        head_rate=5e-4,
        seed=2,
        feedback_handicaps={"parliament": 3, "reading": 3, "english": 1.5},
    ),
}


def trained_network(workspace: Workspace, name: str) -> Network:
    """The network of one of the `SCHEDULES`, trained now unless the workspace has it."""
    path, schedule = workspace.folder / f"{name}.weights", SCHEDULES[name]
    torch.manual_seed(schedule.seed)
    if path.exists():
        network = Network(ENCODER, OUTPUTS)
        network.load_state_dict(torch.load(path))
        return network

    @cache
    def real_english() -> list[Monologue]:
        return list(english.labelled_tracks(workspace, _assembled(workspace, "first")))

    supplies = Supplies(workspace, "train")
    material = {kind: load_material(supplies, kind, real_english) for kind in schedule.shares}
    network = finetune(_starting_point(workspace, name), material, schedule, path.with_suffix(".checkpoint"))
    with replacing(path) as temporary:
        torch.save(network.state_dict(), temporary)
    return network


def _starting_point(workspace: Workspace, name: str) -> Network:
    """The mean of the earlier stages' weights."""
    network, stages = Network(ENCODER, OUTPUTS), list(SCHEDULES)
    if earlier := [trained_network(workspace, stage).state_dict() for stage in stages[: stages.index(name)]]:
        network.load_state_dict({key: torch.stack([own[key] for own in earlier]).mean(0) for key in earlier[0]})
    return network


def _assembled(workspace: Workspace, name: str) -> Detector:
    path, schedule = workspace.folder / f"{name}.chmm", SCHEDULES[name]
    if not path.exists():
        scorer, supplies = to_scorer(trained_network(workspace, name)), Supplies(workspace, "validation")
        examples = held_out.spliced(supplies, scorer.extract) + held_out.synthetic(supplies, scorer.extract)
        if "parliament" in schedule.shares:
            examples += held_out.parliament(supplies, scorer.extract)
        record = {
            "encoder": ENCODER,
            "settings": asdict(schedule),
            "calibration": describe(examples),
            "licence": LICENCE,
        }
        replace(assemble(scorer, examples), training=record).save(path)
    return Detector.load(path)


def build(workspace: Workspace, name: str) -> Detector:
    """The model of one of the `SCHEDULES`, trained and given its anchors now unless the workspace has it."""
    path = workspace.folder / f"{name}-anchored.chmm"
    if not path.exists():
        with_anchors(workspace, _assembled(workspace, name), parliament="parliament" in SCHEDULES[name].shares).save(
            path
        )
    return Detector.load(path)

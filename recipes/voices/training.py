"""Trains the voice network to name the speaker of long and of short stretches, by an additive margin on cosines."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from recipes.banks import bank_clips
from recipes.voices.excerpts import SPEEDS, Excerpts
from recipes.voices.network import WIDTH, VoiceNetwork
from recipes.voices.people import load_people

STEPS = 5500

_BATCH = 64
_RATE, _WEIGHT_DECAY = 4e-3, 0.05
_COSINE_SCALE, _MARGIN = 24, 0.2
_SHORT_STRETCHES, _SHORT_WEIGHT = 4, 0.4  # of each excerpt; these are as long as an "mm-hm"
_CHECKPOINT_STEPS = 250

logger = logging.getLogger(__name__)


def _loss(prints: Tensor, centres: Tensor, voices: Tensor, margin: float) -> Tensor:
    cosines = functional.normalize(prints) @ functional.normalize(centres).T
    cosines[torch.arange(len(voices)), voices] -= margin
    return functional.cross_entropy(_COSINE_SCALE * cosines, voices)


def train(data: Path, checkpoint: Path) -> VoiceNetwork:
    """`data` is the folder train/. A stopped run goes on from `checkpoint`."""
    people = [person for person in load_people(data) if not person.is_held_out]
    torch.manual_seed(0)
    network = VoiceNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    centres = nn.Linear(WIDTH, len(people) * len(SPEEDS), bias=False)
    optimiser = torch.optim.AdamW([*network.parameters(), centres.weight], weight_decay=_WEIGHT_DECAY, fused=True)
    pace = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, STEPS + 1, pct_start=0.05, cycle_momentum=False)
    state: dict[str, Any] = {"network": network, "centres": centres, "optimiser": optimiser, "pace": pace}
    if checkpoint.exists():
        for name, stored in torch.load(checkpoint).items():
            state[name].load_state_dict(stored)

    backgrounds = np.concatenate([clip for _, clip in bank_clips(data, "backgrounds")])
    excerpts, losses = Excerpts(people, backgrounds, seed=pace.last_epoch), []
    logger.info("Learning %d voices from %.1f hours", len(people), sum(p.seconds for p in people) / 3600)
    for step in range(pace.last_epoch + 1, STEPS + 1):
        spectra, voices = map(torch.from_numpy, excerpts.batch(_BATCH))
        moments = network(spectra)
        short = moments.unflatten(1, (_SHORT_STRETCHES, -1)).mean(2).flatten(0, 1)
        loss = _loss(moments.mean(1), centres.weight, voices, _MARGIN * min(1, 4 * step / STEPS))
        loss = loss + _SHORT_WEIGHT * _loss(short, centres.weight, voices.repeat_interleave(_SHORT_STRETCHES), 0)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        pace.step()
        losses.append(loss.item())
        if step % _CHECKPOINT_STEPS == 0:
            logger.info("Step %d: loss %.3f", step, np.mean(losses[-_CHECKPOINT_STEPS:]))
            torch.save({name: part.state_dict() for name, part in state.items()}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    return network.eval()

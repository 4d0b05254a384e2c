"""The training loop: random windows of each kind of material, altered again on the spectrogram."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from annotate.detection.network_inputs import to_log_mel
from annotate.labels.spans import FEEDBACK, FILLER
from recipes.neural.material import BIT, LABELS, Material
from recipes.neural.network import BANDS, Network

_BATCH_FRAMES = 4800
_WINDOW_FRAMES = (150, 300, 400, 600, 600, 600)
_TOKEN_WEIGHT = 2.0
_CHECKPOINT_STEPS = 200

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    shares: Mapping[str, float]  # of each kind of material
    steps: int
    encoder_rate: float = 1.5e-4
    head_rate: float = 1e-3
    seed: int = 0


class Windows:
    def __init__(self, material: Mapping[str, Material], shares: Mapping[str, float], seed: int) -> None:
        self._material = [material[name] for name in shares]
        self._tokens = [np.flatnonzero(np.isin(m.targets, [BIT[FILLER], BIT[FEEDBACK]])) for m in self._material]
        self._shares = np.array(list(shares.values())) / sum(shares.values())
        self._rng = np.random.default_rng(seed)

    def batch(self) -> tuple[Tensor, Tensor]:
        frames = int(self._rng.choice(_WINDOW_FRAMES))
        kinds = self._rng.choice(len(self._shares), _BATCH_FRAMES // frames, p=self._shares)
        inputs, targets = zip(*(self._window(kind, frames) for kind in kinds), strict=True)
        return torch.from_numpy(np.stack(inputs)), torch.from_numpy(np.stack(targets))

    def _window(self, kind: int, frames: int) -> Material:
        rng, (inputs, targets), tokens = self._rng, self._material[kind], self._tokens[kind]
        offsets = np.round(np.arange(frames) * np.exp(rng.uniform(-0.25, 0.2))).astype(int)
        around = rng.choice(tokens) if len(tokens) and rng.random() < 0.5 else rng.integers(len(targets))
        chosen = (around - rng.choice(offsets) + offsets) % len(targets)
        window = inputs[chosen].astype(np.float32)
        window[:, :BANDS] = self._alter(window[:, :BANDS])
        return Material(window, targets[chosen])

    def _alter(self, mels: np.ndarray) -> np.ndarray:
        rng, bands = self._rng, np.arange(BANDS)
        floor = to_log_mel(np.zeros(1, np.float32))
        colour = np.interp(bands, np.linspace(0, BANDS, 7), rng.normal(0, 2.5, 7)) + rng.uniform(-10, 6)
        power = np.maximum(10 ** (4 * mels - 4) - 10 ** (4 * floor - 4), 0) * 10 ** (colour.astype(np.float32) / 10)
        mels = to_log_mel(power)
        for _ in range(rng.integers(3)):
            masked = slice(first := rng.integers(BANDS), first + rng.integers(1, 10))
            mels[:, masked] = mels[:, masked].mean()
        return mels


def frame_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Minus the log of the probability given to the allowed labels."""
    logits = functional.interpolate(logits.transpose(1, 2), scale_factor=2, mode="linear").transpose(1, 2)
    allowed = (targets[..., None] >> torch.arange(len(LABELS))) & 1 > 0
    losses = logits.logsumexp(-1) - logits.masked_fill(~allowed, -1e4).logsumexp(-1)
    is_token = (targets == BIT[FILLER]) | (targets == BIT[FEEDBACK])
    return (losses * torch.where(is_token, _TOKEN_WEIGHT, 1)).mean()


def finetune(network: Network, material: Mapping[str, Material], schedule: Schedule, checkpoint: Path) -> Network:
    """Returns the running average of the weights. A stopped run goes on from `checkpoint`."""
    torch.manual_seed(schedule.seed)
    # The lowest layers stay as pretrained: on mostly synthetic speech they would forget what real speech is like.
    for module in (network.first, network.second, network.layers[0]):
        module.requires_grad_(False)
    learning = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    groups = [
        {"params": [p for name, p in learning.items() if name.startswith("layers") == own]} for own in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    rates = [schedule.encoder_rate, schedule.head_rate]
    pace = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, schedule.steps + 1, pct_start=0.1, cycle_momentum=False
    )
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 50 / schedule.steps))
    state = {"network": network, "optimiser": optimiser, "pace": pace, "average": average}
    if checkpoint.exists():
        for name, stored in torch.load(checkpoint).items():
            state[name].load_state_dict(stored)  # type: ignore[attr-defined]

    windows, losses = Windows(material, schedule.shares, schedule.seed + pace.last_epoch), []
    network.train()
    for step in range(pace.last_epoch + 1, schedule.steps + 1):
        inputs, targets = windows.batch()
        loss = frame_loss(network.logits(network(inputs)), targets)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learning.values(), 1)
        optimiser.step()
        pace.step()
        losses.append(loss.item())
        if step % 5 == 0:
            average.update_parameters(network)
        if step % _CHECKPOINT_STEPS == 0 or step == schedule.steps:
            logger.info("Step %d: loss %.3f", step, np.mean(losses[-_CHECKPOINT_STEPS:]))
            torch.save({name: part.state_dict() for name, part in state.items()}, checkpoint.with_suffix(".part"))  # type: ignore[attr-defined]
            checkpoint.with_suffix(".part").replace(checkpoint)
    network.load_state_dict(average.module.state_dict())
    return network.eval()

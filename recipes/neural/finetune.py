"""The training loop: random windows of each kind of material, altered again on the spectrogram."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from annotate.detection.network_inputs import to_log_mel
from annotate.labels.spans import FEEDBACK
from annotate.support.writing import replacing
from recipes.neural.loss import loss_of
from recipes.neural.material import Material
from recipes.neural.network import BANDS, Network
from recipes.neural.targets import LABELS, is_surely_token

_WINDOW_FRAMES = (60, 120, 200, 300, 400, 600, 600, 600)
_CHECKPOINT_STEPS = 100
_AVERAGED_EVERY = 5  # steps

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    shares: Mapping[str, float]  # of each kind of material
    steps: int
    batch_frames: int = 4800
    frozen_layers: int = 2  # with the convolutions below them
    encoder_rate: float = 1.5e-4
    head_rate: float = 1e-3
    seed: int = 0
    # Feedback is rare in some kinds of material. There its logit is lowered by this much before the loss is taken, so
    # that the network need not learn to expect none wherever speech sounds like that kind.
    feedback_handicaps: Mapping[str, float] = field(default_factory=dict)


class Windows(Dataset):
    """A batch for each step. It depends only on the seed and the step, so a stopped run goes on as it would have."""

    def __init__(self, material: Mapping[str, Material], schedule: Schedule) -> None:
        self._material, self._schedule = [material[name] for name in schedule.shares], schedule
        self._tokens = [np.flatnonzero(is_surely_token(own.targets)) for own in self._material]
        self._shares = np.array(list(schedule.shares.values())) / sum(schedule.shares.values())
        self._handicaps = torch.tensor([float(schedule.feedback_handicaps.get(name, 0)) for name in schedule.shares])

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor, Tensor]:
        """The inputs, the targets, and each window's handicap for feedback."""
        rng = np.random.default_rng([self._schedule.seed, step])
        frames = int(rng.choice(_WINDOW_FRAMES))
        kinds = rng.choice(len(self._shares), self._schedule.batch_frames // frames, p=self._shares)
        inputs, targets = zip(*(self._window(kind, frames, rng) for kind in kinds), strict=True)
        return torch.from_numpy(np.stack(inputs)), torch.from_numpy(np.stack(targets)), self._handicaps[kinds]

    def _window(self, kind: int, frames: int, rng: np.random.Generator) -> Material:
        (inputs, targets), tokens = self._material[kind], self._tokens[kind]
        offsets = np.round(np.arange(frames) * np.exp(rng.uniform(-0.2, 0.2))).astype(int)
        around = rng.choice(tokens) if len(tokens) and rng.random() < 0.4 else rng.integers(len(targets))
        chosen = (around - rng.choice(offsets) + offsets) % len(targets)
        window = inputs[chosen].astype(np.float32)
        window[:, :BANDS] = _alter(window[:, :BANDS], rng)
        return Material(window, targets[chosen])


def _alter(mels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another length of vocal tract, another microphone and level, and some bands hidden."""
    bands = np.arange(BANDS)
    sources = np.minimum(bands * np.exp(rng.uniform(-0.06, 0.06)), BANDS - 1)
    mels = mels @ np.maximum(1 - np.abs(bands[:, None] - sources), 0).astype(np.float32)
    floor = to_log_mel(np.zeros(1, np.float32))
    colour = np.interp(bands, np.linspace(0, BANDS, 7), rng.normal(0, 2.5, 7)) + rng.uniform(-10, 6)
    power = np.maximum(10 ** (4 * mels - 4) - 10 ** (4 * floor - 4), 0) * 10 ** (colour.astype(np.float32) / 10)
    mels = to_log_mel(power)
    for _ in range(rng.integers(3)):
        masked = slice(first := rng.integers(BANDS), first + rng.integers(1, 10))
        mels[:, masked] = mels[:, masked].mean()
    return mels


def finetune(network: Network, material: Mapping[str, Material], schedule: Schedule, checkpoint: Path) -> Network:
    """Returns the running average of the weights. A stopped run goes on from `checkpoint`. A GPU is used if found."""
    torch.manual_seed(schedule.seed)
    has_gpu = torch.cuda.is_available()
    device = "cuda" if has_gpu else "cpu"
    network.to(device).requires_grad_(True)
    # The lowest layers stay as pretrained, so that they do not forget what other speech is like.
    if schedule.frozen_layers:
        for module in (network.first, network.second, network.layers[: schedule.frozen_layers]):
            module.requires_grad_(False)
    learning = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    pretrained = ("first", "second", "layers")
    groups = [
        {"params": [p for name, p in learning.items() if name.startswith(pretrained) == own]} for own in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    rates = [schedule.encoder_rate, schedule.head_rate]
    pace = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, schedule.steps + 1, pct_start=0.08, cycle_momentum=False
    )
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 50 / schedule.steps))
    state = {"network": network, "optimiser": optimiser, "pace": pace, "average": average}
    if checkpoint.exists():
        for name, stored in torch.load(checkpoint, device).items():
            state[name].load_state_dict(stored)  # type: ignore[attr-defined]

    steps, losses = range(pace.last_epoch + 1, schedule.steps + 1), []
    batches = DataLoader(Windows(material, schedule), None, sampler=steps, num_workers=4 if has_gpu else 0)
    network.train()
    for step, (inputs, targets, handicaps) in zip(steps, batches, strict=True):
        with torch.autocast(device, torch.bfloat16, enabled=has_gpu):
            logits = network.logits(network(inputs.to(device))).float()
        logits[..., LABELS.index(FEEDBACK)] -= handicaps.to(device)[:, None]
        loss = loss_of(logits, targets.to(device))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learning.values(), 1)
        optimiser.step()
        pace.step()
        losses.append(loss.detach())
        if step % _AVERAGED_EVERY == 0:
            average.update_parameters(network)
        if step % _CHECKPOINT_STEPS == 0 or step == schedule.steps:
            logger.info("Step %d: loss %.3f", step, torch.stack(losses[-_CHECKPOINT_STEPS:]).mean())
            with replacing(checkpoint) as temporary:
                torch.save({name: part.state_dict() for name, part in state.items()}, temporary)  # type: ignore[attr-defined]
    network.load_state_dict(average.module.state_dict())
    return network.cpu().eval()

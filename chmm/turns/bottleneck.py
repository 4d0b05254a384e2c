"""The paper's phonetic features: the 64-unit layer of a network that names the phone in each 10 ms frame.

It sees 11 frames of 12 MFCCs with their deltas and delta-deltas, through three tanh layers of 512 units. A fifth
layer and the phone outputs follow the bottleneck in training only.
"""

import itertools
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

CONTEXT = 5  # frames on each side
WIDTH = 64
_FRAMES_SEEN = 2 * CONTEXT + 1
_HIDDEN = 512
_LAYERS_KEPT = 4  # up to the bottleneck
_BATCH = 256  # frames in a step of training
_BLOCK = 4096  # frames run at a time
_LEARNING_RATE = 5e-4
_LEAST_SPREAD = 1e-6

logger = logging.getLogger(__name__)


def _in_context(x: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """For each of `frames`, its row of `x` and those around it, side by side. At the ends, the edge row repeats."""
    around = frames[:, None] + np.arange(-CONTEXT, CONTEXT + 1)
    return x.take(around, axis=0, mode="clip").reshape(len(frames), -1)


def _affine(x: np.ndarray, layer: np.ndarray) -> np.ndarray:
    weights, bias = layer[:-1], layer[-1]
    return x @ weights + bias


@dataclass(frozen=True, eq=False)
class Bottleneck:
    """The trained layers up to the bottleneck, run without torch."""

    layers: Sequence[np.ndarray]  # each (inputs + 1, outputs); the last row is the bias

    def __call__(self, cepstra: np.ndarray) -> np.ndarray:
        """(frames, 36) to (frames, 64)."""
        result = np.empty((len(cepstra), WIDTH), np.float32)
        for first in range(0, len(cepstra), _BLOCK):
            x = _in_context(cepstra, np.arange(first, min(first + _BLOCK, len(cepstra))))
            for layer in self.layers[:-1]:
                x = np.tanh(_affine(x, layer))
            result[first : first + _BLOCK] = _affine(x, self.layers[-1])
        return result


def train_bottleneck(cepstra: np.ndarray, classes: np.ndarray, *, epochs: int = 5, seed: int = 0) -> Bottleneck:
    """From frames (frames, 36) and the class number of each. Frames of a negative class only give context."""
    import torch
    from torch import nn

    mean, spread = cepstra.mean(axis=0), cepstra.std(axis=0) + _LEAST_SPREAD
    standard = ((cepstra - mean) / spread).astype(np.float32)
    widths = [_FRAMES_SEEN * cepstra.shape[1], _HIDDEN, _HIDDEN, _HIDDEN, WIDTH, _HIDDEN, int(classes.max()) + 1]
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        linear = [nn.Linear(inputs, outputs) for inputs, outputs in itertools.pairwise(widths)]
    first, second, third, bottleneck, fifth, phones = linear
    model = nn.Sequential(first, nn.Tanh(), second, nn.Tanh(), third, nn.Tanh(), bottleneck, fifth, nn.Tanh(), phones)
    optimiser = torch.optim.Adam(model.parameters(), _LEARNING_RATE, fused=True)

    rng = np.random.default_rng(seed)
    known = np.flatnonzero(classes >= 0)
    for epoch in range(epochs):
        right = 0
        for frames in np.array_split(rng.permutation(known), math.ceil(len(known) / _BATCH)):
            logits = model(torch.from_numpy(_in_context(standard, frames)))
            wanted = torch.tensor(classes[frames]).long()
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, wanted).backward()
            optimiser.step()
            right += int((logits.argmax(dim=1) == wanted).sum())
        logger.info("Epoch %d: %.1f%% of training frames right", epoch + 1, 100 * right / len(known))

    layers = [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in linear[:_LAYERS_KEPT]]
    # The standardisation is folded into the first layer.
    layers[0][:-1] /= np.tile(spread, _FRAMES_SEEN)[:, None]
    layers[0][-1] -= np.tile(mean, _FRAMES_SEEN) @ layers[0][:-1]
    return Bottleneck(layers)

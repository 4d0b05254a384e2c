"""The paper's phonetic features: the 64-unit layer of a network that names the phone in each 10 ms frame.

It sees 11 frames of 12 MFCCs with their deltas and delta-deltas, through three tanh layers of 512 units. A fifth
layer and the phone outputs follow the bottleneck in training only.
"""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

CONTEXT = 5  # frames on each side
WIDTH = 64
_HIDDEN = 512
_BATCH = 256
_BLOCK = 4096

logger = logging.getLogger(__name__)


def _in_context(x: np.ndarray, frames: np.ndarray) -> np.ndarray:
    return x.take(frames[:, None] + np.arange(-CONTEXT, CONTEXT + 1), axis=0, mode="clip").reshape(len(frames), -1)


@dataclass(frozen=True, eq=False)
class Bottleneck:
    layers: Sequence[np.ndarray]  # each (inputs + 1, outputs); the last row is the bias

    def __call__(self, cepstra: np.ndarray) -> np.ndarray:
        """(frames, 36) to (frames, 64)."""
        result = np.empty((len(cepstra), WIDTH), np.float32)
        for first in range(0, len(cepstra), _BLOCK):
            x = _in_context(cepstra, np.arange(first, min(first + _BLOCK, len(cepstra))))
            for layer in self.layers[:-1]:
                x = np.tanh(x @ layer[:-1] + layer[-1])
            result[first : first + _BLOCK] = x @ self.layers[-1][:-1] + self.layers[-1][-1]
        return result


def train_bottleneck(cepstra: np.ndarray, classes: np.ndarray, *, epochs: int = 5, seed: int = 0) -> Bottleneck:
    """From frames (frames, 36) and the class number of each. Frames of a negative class only give context."""
    import torch
    from torch import nn

    mean, spread = cepstra.mean(axis=0), cepstra.std(axis=0) + 1e-6
    standard, rng = ((cepstra - mean) / spread).astype(np.float32), np.random.default_rng(seed)
    widths = [(2 * CONTEXT + 1) * cepstra.shape[1], _HIDDEN, _HIDDEN, _HIDDEN, WIDTH, _HIDDEN, int(classes.max()) + 1]
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        linear = [nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    model = nn.Sequential(*(m for layer in linear[:3] for m in (layer, nn.Tanh())), *linear[3:5], nn.Tanh(), linear[5])
    optimiser, known = torch.optim.Adam(model.parameters(), 5e-4, fused=True), np.flatnonzero(classes >= 0)
    for epoch in range(epochs):
        right = 0
        for frames in np.array_split(rng.permutation(known), -(-len(known) // _BATCH)):
            logits, wanted = (
                model(torch.from_numpy(_in_context(standard, frames))),
                torch.tensor(classes[frames]).long(),
            )
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, wanted).backward()
            optimiser.step()
            right += int((logits.argmax(dim=1) == wanted).sum())
        logger.info("Epoch %d: %.1f%% of training frames right", epoch + 1, 100 * right / len(known))
    layers = [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in linear[:4]]
    # The standardisation is folded into the first layer.
    layers[0][:-1] /= np.tile(spread, 2 * CONTEXT + 1)[:, None]
    layers[0][-1] -= np.tile(mean, 2 * CONTEXT + 1) @ layers[0][:-1]
    return Bottleneck(layers)

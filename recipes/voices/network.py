"""A small residual network that describes the voice at each moment.

The mean of its outputs over any stretch is that stretch's voiceprint. So a recording is heard once, and its
stretches can be chosen afterwards.
"""

import torch
from torch import Tensor, nn

from annotate.speakers.voices.spectra import BANDS
from recipes.neural.network import neighbours

WIDTH = 128  # of a voiceprint


def _convolution(inputs: int, outputs: int, size: int, stride: tuple[int, int] = (1, 1)) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


class _Dense(nn.Module):
    """The same layer at every moment. On a CPU, this is twice as fast as a convolution along time."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.norm(self.linear(x.flatten(0, 1)))).view(x.shape[0], x.shape[1], -1)


class VoiceNetwork(nn.Module):
    """Log-mels (batch, frames, BANDS) -> (batch, frames / 4, WIDTH). Strides are along time, then frequency."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_convolution(1, 16, 5, (2, 2)), nn.ReLU(), _convolution(16, 32, 3, (2, 2)), nn.ReLU())
        self.residual = nn.Sequential(_convolution(32, 32, 3), nn.ReLU(), _convolution(32, 32, 3))
        self.narrow = _convolution(32, 48, 3, (1, 2))
        self.across_bands, self.across_time = _Dense(48 * BANDS // 8, 256), _Dense(3 * 256, 256)
        self.widen, self.describe = _Dense(256, 512), nn.Linear(512, WIDTH)

    def forward(self, spectra: Tensor) -> Tensor:
        x = self.stem(spectra[:, None])
        x = torch.relu(self.narrow(torch.relu(x + self.residual(x))))
        x = self.across_bands(x.permute(0, 2, 3, 1).flatten(2))
        x = x + self.across_time(neighbours(x, (-2, 0, 2)))
        return self.describe(self.widen(x))

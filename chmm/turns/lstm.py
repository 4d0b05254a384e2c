"""The network in torch, for training. Its chance comes from its own generator, so runs repeat even side by side."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from chmm.turns.network import Network
from chmm.turns.settings import Settings

EMBEDDING_WIDTH = 64


class Lstm(nn.Module):
    def __init__(self, width: int, symbol_counts: Sequence[int], outputs: int, settings: Settings, seed: int) -> None:
        super().__init__()
        self._generator, self._dropout, self._outputs = torch.Generator().manual_seed(seed), settings.dropout, outputs
        self.lstm = nn.LSTM(2 * (width + EMBEDDING_WIDTH * len(symbol_counts)), settings.hidden)
        self.readout = nn.Linear(settings.hidden, outputs * (1 + settings.joint))
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -(settings.hidden**-0.5), settings.hidden**-0.5, self._generator)
        self.embeddings = nn.ParameterList(
            0.1 * torch.randn(count, EMBEDDING_WIDTH, generator=self._generator) for count in symbol_counts
        )

    def _drop(self, x: Tensor) -> Tensor:
        """The same columns are dropped all through a chunk."""
        if not (self.training and self._dropout):
            return x
        return x * ((torch.rand(x.shape[1:], generator=self._generator) >= self._dropout) / (1 - self._dropout))

    def forward(self, values: Tensor, symbols: Tensor) -> Tensor:
        """(frames, batch, 2, ...), own speaker first, to logits (frames, batch, 2 if joint else 1, outputs)."""
        embedded = [self._drop(functional.embedding(symbols[..., k], table)) for k, table in enumerate(self.embeddings)]
        units, _ = self.lstm(torch.cat([values, *embedded], dim=-1).flatten(2))
        return self.readout(self._drop(units)).unflatten(-1, (-1, self._outputs))

    def export(self) -> Network:
        state = self.state_dict()
        readout = state["readout.weight"].unflatten(0, (-1, self._outputs))
        weights = {
            "input": state["lstm.weight_ih_l0"],
            "recurrent": state["lstm.weight_hh_l0"],
            "bias": state["lstm.bias_ih_l0"] + state["lstm.bias_hh_l0"],
            "readout": torch.cat([readout / len(readout), torch.zeros_like(readout)])[:2],
            "offset": state["readout.bias"].unflatten(0, (-1, self._outputs)).mean(dim=0),
        } | {f"embedding{k}": table.detach() for k, table in enumerate(self.embeddings)}
        return Network({name: tensor.numpy().copy() for name, tensor in weights.items()})

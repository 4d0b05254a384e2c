"""The network in torch, for training. Its chance comes from its own generator, so runs repeat even side by side."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from chmm.turns.network import Network
from chmm.turns.settings import Settings

EMBEDDING_WIDTH = 64
_EMBEDDING_SPREAD = 0.1  # before training


class Lstm(nn.Module):
    """One LSTM layer over both speakers' `width` values and embedded symbols, and a linear readout."""

    def __init__(self, width: int, symbol_counts: Sequence[int], outputs: int, settings: Settings, seed: int) -> None:
        super().__init__()
        self._generator = torch.Generator().manual_seed(seed)
        self._dropout = settings.dropout
        self._outputs = outputs
        inputs_per_speaker = width + EMBEDDING_WIDTH * len(symbol_counts)
        speakers_predicted = 2 if settings.joint else 1
        self.lstm = nn.LSTM(2 * inputs_per_speaker, settings.hidden)
        self.readout = nn.Linear(settings.hidden, outputs * speakers_predicted)
        bound = settings.hidden**-0.5  # torch's own, drawn again from this generator
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound, self._generator)
        self.embeddings = nn.ParameterList(
            _EMBEDDING_SPREAD * torch.randn(count, EMBEDDING_WIDTH, generator=self._generator)
            for count in symbol_counts
        )

    def _drop(self, x: Tensor) -> Tensor:
        """The same columns are dropped all through a chunk."""
        if not (self.training and self._dropout):
            return x
        kept = torch.rand(x.shape[1:], generator=self._generator) >= self._dropout
        return x * (kept / (1 - self._dropout))

    def forward(self, values: Tensor, symbols: Tensor) -> Tensor:
        """(frames, batch, 2, ...), own speaker first, to logits (frames, batch, 2 if joint else 1, outputs)."""
        embedded = [self._drop(functional.embedding(symbols[..., k], table)) for k, table in enumerate(self.embeddings)]
        units, _ = self.lstm(torch.cat([values, *embedded], dim=-1).flatten(2))
        return self.readout(self._drop(units)).unflatten(-1, (-1, self._outputs))

    def export(self) -> Network:
        """A copy of the present weights that runs without torch."""
        state = self.state_dict()
        readout = state["readout.weight"].unflatten(0, (-1, self._outputs))
        # `Network` adds a readout of this speaker order to one of the other order. A joint network has both, and
        # takes half of each. Any other has only the first.
        is_joint = len(readout) == 2
        readout = readout / 2 if is_joint else torch.cat([readout, torch.zeros_like(readout)])
        weights = {
            "input": state["lstm.weight_ih_l0"],
            "recurrent": state["lstm.weight_hh_l0"],
            "bias": state["lstm.bias_ih_l0"] + state["lstm.bias_hh_l0"],
            "readout": readout,
            "offset": state["readout.bias"].unflatten(0, (-1, self._outputs)).mean(dim=0),
        } | {f"embedding{k}": table.detach() for k, table in enumerate(self.embeddings)}
        return Network({name: tensor.numpy().copy() for name, tensor in weights.items()})

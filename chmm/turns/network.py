"""A trained LSTM, run without torch. Both speaker orders take each step together and share each load of a weight."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from chmm.runtime import inlined, kernel
from chmm.simd import LANES, Vector, exp, lane_table, load, maximum, splat, store
from chmm.turns.encoding import Inputs

_GATES = 4  # input, forget, cell, output
_MOST_OUTPUTS = _GATES * LANES

Four = tuple[Vector, Vector, Vector, Vector]


class State(NamedTuple):
    """One row for each speaker order."""

    hidden: np.ndarray
    cells: np.ndarray
    scratch: np.ndarray


@inlined
def _add(sums: Four, table: np.ndarray, row: int, x: float) -> Four:
    first = row * _GATES
    return (
        sums[0] + load(table, first) * x,
        sums[1] + load(table, first + 1) * x,
        sums[2] + load(table, first + 2) * x,
        sums[3] + load(table, first + 3) * x,
    )


@inlined
def _multiply(table: np.ndarray, block: int, x: np.ndarray) -> tuple[Four, Four]:
    """One block of a matrix (blocks, inputs, 4, LANES), times the start of each row of `x`."""
    first = second = (splat(0), splat(0), splat(0), splat(0))
    for column in range(table.shape[1]):
        row = block * table.shape[1] + column
        first, second = _add(first, table, row, x[0, column]), _add(second, table, row, x[1, column])
    return first, second


@inlined
def _line_up(both: np.ndarray, x: np.ndarray) -> None:
    """After the 1 that carries the bias, each order gets its own speaker's row of `both`, then the partner's."""
    width = both.shape[1]
    for order in range(2):
        for column in range(width):
            x[order, 1 + column], x[order, 1 + width + column] = both[order, column], both[1 - order, column]


@inlined
def _sigmoid(x: Vector) -> Vector:
    return 1 / (1 + exp(0 - maximum(x, -30)))


@kernel
def _run(
    gates: np.ndarray,
    lookups: np.ndarray,
    readout: np.ndarray,
    values: np.ndarray,
    symbols: np.ndarray,
    hidden: np.ndarray,
    cells: np.ndarray,
    x: np.ndarray,
    outputs: np.ndarray,
) -> None:
    blocks, frames, vocabularies = len(gates), values.shape[1], symbols.shape[2]
    for frame in range(frames):
        _line_up(values[:, frame], x)
        for order in range(2):
            for unit in range(hidden.shape[1]):
                x[order, 1 + 2 * values.shape[2] + unit] = hidden[order, unit]
        for block in range(blocks):
            for order, sums in enumerate(_multiply(gates, block, x)):
                for table in range(2 * vocabularies):
                    symbol = symbols[order ^ (table % 2), frame, table // 2]
                    sums = _add(sums, lookups, (symbol * 2 * vocabularies + table) * blocks + block, 1)
                row = order * blocks + block
                cell = _sigmoid(sums[1]) * load(cells, row) + _sigmoid(sums[0]) * (2 * _sigmoid(2 * sums[2]) - 1)
                store(cells, row, cell)
                store(hidden, row, _sigmoid(sums[3]) * (2 * _sigmoid(2 * cell) - 1))
        _line_up(hidden, x)
        for order, sums in enumerate(_multiply(readout, 0, x)):
            for part in range(_GATES):
                store(outputs, (order * frames + frame) * _GATES + part, _sigmoid(sums[part]))


def _pad(array: np.ndarray, axis: int, size: int) -> np.ndarray:
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, size - array.shape[axis])
    return np.pad(array, widths)


def _aligned(array: np.ndarray) -> np.ndarray:
    table = lane_table(*array.shape[:-1])
    table[...] = array
    return table


class Network:
    """`weights`, for H units, D values a speaker, and vocabularies k embedded in E dimensions:

    input (4H, 2 (D + kE)), for the own values and embeddings and then the partner's; recurrent (4H, H); bias (4H,);
    embedding0... (symbols, E); readout (2, outputs, H), for this order's units and the other's; offset (outputs,).
    """

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        embeddings = [weights[f"embedding{k}"] for k in range(sum(name.startswith("embedding") for name in weights))]
        _, self.outputs, units = weights["readout"].shape
        self._units = -(-units // LANES) * LANES
        self.symbol_counts = [len(embedding) for embedding in embeddings]
        sides = np.hsplit(weights["input"], 2)
        self.width = sides[0].shape[1] - sum(embedding.shape[1] for embedding in embeddings)
        if self.width < 0 or self.outputs > _MOST_OUTPUTS or weights["recurrent"].shape != (_GATES * units, units):
            raise ValueError("the weights of the network do not fit each other")

        def by_block(columns: np.ndarray) -> np.ndarray:
            """(4H, n) to (n, blocks, 4, LANES)."""
            padded = _pad(columns.reshape(_GATES, units, -1), 1, self._units)
            return padded.reshape(_GATES, self._units // LANES, LANES, -1).transpose(3, 1, 0, 2)

        numeric = [side[:, : self.width] for side in sides]
        columns = np.column_stack([weights["bias"], *numeric, _pad(weights["recurrent"], 1, self._units)])
        self._gates = _aligned(by_block(columns).swapaxes(0, 1))
        # An embedding times its input weights is a table, which costs one addition instead of 64 products.
        self._lookups = lane_table(max(self.symbol_counts, default=0), 2 * len(embeddings), len(self._gates), _GATES)
        first = self.width
        for number, embedding in enumerate(embeddings):
            for partner, side in enumerate(sides):
                product = side[:, first : first + embedding.shape[1]] @ embedding.T
                self._lookups[: len(embedding), 2 * number + partner] = by_block(product)
            first += embedding.shape[1]
        readout = np.column_stack([weights["offset"], *_pad(weights["readout"], 2, self._units)])
        self._readout = _aligned(_pad(readout, 0, _MOST_OUTPUTS).T.reshape(1, -1, _GATES, LANES))

    def start(self) -> State:
        hidden, cells = np.zeros((2, 2, self._units), np.float32)
        return State(hidden, cells, np.ones((2, 1 + 2 * self.width + 2 * self._units), np.float32))

    def run(self, inputs: Inputs, state: State) -> np.ndarray:
        """Probabilities (2, frames, outputs) for inputs from this network's `Encoder`. The state moves on in place."""
        outputs = np.empty((2, inputs.values.shape[1], _MOST_OUTPUTS), np.float32)
        _run(self._gates, self._lookups, self._readout, *inputs, *state, outputs)
        return outputs[..., : self.outputs]

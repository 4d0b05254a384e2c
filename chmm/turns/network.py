"""A trained LSTM, run without torch. Both speaker orders take each step together and share each load of a weight."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from chmm.runtime import inlined, kernel
from chmm.simd import LANES, Vector, exp, lane_table, load, maximum, splat, store
from chmm.turns.encoding import Inputs

_GATES = 4  # input, forget, cell, output
_MOST_OUTPUTS = _GATES * LANES  # the readout is laid out as one block of gates
_LEAST_LOGIT = -30  # keeps `exp` within its range

Four = tuple[Vector, Vector, Vector, Vector]


class State(NamedTuple):
    """One row for each speaker order."""

    hidden: np.ndarray
    cells: np.ndarray
    scratch: np.ndarray


@inlined
def _add(sums: Four, table: np.ndarray, row: int, x: float) -> Four:
    """Add `x` times one row of a table (rows, 4, LANES) to the sums of the four gates."""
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
            x[order, 1 + column] = both[order, column]
            x[order, 1 + width + column] = both[1 - order, column]


@inlined
def _sigmoid(x: Vector) -> Vector:
    return 1 / (1 + exp(0 - maximum(x, _LEAST_LOGIT)))


@inlined
def _tanh(x: Vector) -> Vector:
    return 2 * _sigmoid(2 * x) - 1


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
    """Fill `outputs` (2, frames, 64), and move `hidden` and `cells` on. A block is the 16 units of one vector."""
    blocks, frames = len(gates), values.shape[1]
    tables = 2 * symbols.shape[2]  # each vocabulary has one for the own symbol, then one for the partner's
    first_unit = 1 + 2 * values.shape[2]  # in `x`, after the bias and both speakers' values
    for frame in range(frames):
        _line_up(values[:, frame], x)
        for order in range(2):
            for unit in range(hidden.shape[1]):
                x[order, first_unit + unit] = hidden[order, unit]
        for block in range(blocks):
            for order, sums in enumerate(_multiply(gates, block, x)):
                for table in range(tables):
                    vocabulary, is_partner = table // 2, table % 2
                    symbol = symbols[order ^ is_partner, frame, vocabulary]
                    sums = _add(sums, lookups, (symbol * tables + table) * blocks + block, 1)
                input_gate, forget_gate, candidate, output_gate = sums
                row = order * blocks + block
                cell = _sigmoid(forget_gate) * load(cells, row) + _sigmoid(input_gate) * _tanh(candidate)
                store(cells, row, cell)
                store(hidden, row, _sigmoid(output_gate) * _tanh(cell))
        _line_up(hidden, x)
        for order, sums in enumerate(_multiply(readout, 0, x)):
            for part in range(_GATES):
                store(outputs, (order * frames + frame) * _GATES + part, _sigmoid(sums[part]))


def _pad(array: np.ndarray, axis: int, size: int) -> np.ndarray:
    """Add zeros at the end of one axis until it has this size."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, size - array.shape[axis])
    return np.pad(array, widths)


def _aligned(array: np.ndarray) -> np.ndarray:
    """A copy of an array (..., LANES) in a `lane_table`."""
    table = lane_table(*array.shape[:-1])
    table[...] = array
    return table


class Network:
    """An LSTM of H units, for D values a speaker and K vocabularies that are embedded in E dimensions.

    Parameters
    ----------
    weights : mapping of str to ndarray
        - "input", (4H, 2 (D + KE)): for the own values and embeddings, and then the partner's.
        - "recurrent", (4H, H), and "bias", (4H,).
        - "embedding0", "embedding1" and so on, (symbols, E).
        - "readout", (2, outputs, H): for this speaker order's units, and the other order's.
        - "offset", (outputs,).
    """

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        vocabularies = sum(name.startswith("embedding") for name in weights)
        embeddings = [weights[f"embedding{number}"] for number in range(vocabularies)]
        sides = np.hsplit(weights["input"], 2)  # for the own speaker and the partner
        _, self.outputs, units = weights["readout"].shape
        self.symbol_counts = [len(embedding) for embedding in embeddings]
        self.width = sides[0].shape[1] - sum(embedding.shape[1] for embedding in embeddings)
        if self.width < 0 or self.outputs > _MOST_OUTPUTS or weights["recurrent"].shape != (_GATES * units, units):
            raise ValueError("the weights of the network do not fit each other")

        self._units = units
        self._padded_units = math.ceil(units / LANES) * LANES
        self._gates = self._gate_table(weights, sides)
        self._lookups = self._lookup_table(embeddings, sides)
        self._readout = self._readout_table(weights)

    def _by_block(self, columns: np.ndarray) -> np.ndarray:
        """From (4H, n) to (n, blocks, 4, LANES)."""
        padded = _pad(columns.reshape(_GATES, self._units, -1), axis=1, size=self._padded_units)
        return padded.reshape(_GATES, self._padded_units // LANES, LANES, -1).transpose(3, 1, 0, 2)

    def _gate_table(self, weights: Mapping[str, np.ndarray], sides: list[np.ndarray]) -> np.ndarray:
        numeric = [side[:, : self.width] for side in sides]
        recurrent = _pad(weights["recurrent"], axis=1, size=self._padded_units)
        columns = np.column_stack([weights["bias"], *numeric, recurrent])
        return _aligned(self._by_block(columns).swapaxes(0, 1))

    def _lookup_table(self, embeddings: list[np.ndarray], sides: list[np.ndarray]) -> np.ndarray:
        """Each embedding times its input weights, so that a symbol costs one addition instead of E products."""
        lookups = lane_table(max(self.symbol_counts, default=0), 2 * len(embeddings), len(self._gates), _GATES)
        first_column = self.width
        for number, embedding in enumerate(embeddings):
            columns = slice(first_column, first_column + embedding.shape[1])
            for is_partner, side in enumerate(sides):
                lookups[: len(embedding), 2 * number + is_partner] = self._by_block(side[:, columns] @ embedding.T)
            first_column = columns.stop
        return lookups

    def _readout_table(self, weights: Mapping[str, np.ndarray]) -> np.ndarray:
        both_orders = _pad(weights["readout"], axis=2, size=self._padded_units)
        columns = _pad(np.column_stack([weights["offset"], *both_orders]), axis=0, size=_MOST_OUTPUTS)
        return _aligned(columns.T.reshape(1, -1, _GATES, LANES))

    def start(self) -> State:
        """The state before a dialogue's first frame."""
        hidden, cells = np.zeros((2, 2, self._padded_units), np.float32)
        scratch = np.ones((2, 1 + 2 * self.width + 2 * self._padded_units), np.float32)  # the first 1 carries the bias
        return State(hidden, cells, scratch)

    def run(self, inputs: Inputs, state: State) -> np.ndarray:
        """Probabilities (2, frames, outputs) for inputs from this network's `Encoder`. The state moves on in place."""
        outputs = np.empty((2, inputs.values.shape[1], _MOST_OUTPUTS), np.float32)
        _run(self._gates, self._lookups, self._readout, *inputs, *state, outputs)
        return outputs[..., : self.outputs]

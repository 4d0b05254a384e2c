"""The trained network as 8-bit ONNX."""

import copy
import tempfile
from pathlib import Path
from types import MethodType
from typing import Any

import annotate.support.quiet_onnxruntime  # noqa: F401 (it must come before onnxruntime)

# isort: split
import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor

from annotate.detection.details import DetailHead
from annotate.detection.encoder import Encoder
from annotate.detection.network_scorer import NetworkScorer
from recipes.neural.material import mel_bands
from recipes.neural.network import BANDS, HEAD_WIDTH, Layer, Network
from recipes.neural.targets import FORM_COLUMNS, LABEL_COLUMNS, LABELS, ONSET_COLUMN, OUTPUTS, TOKEN_FORMS


class _FusedAttention(torch.autograd.Function):
    """Exports as onnxruntime's own attention, which is faster than the operations that it stands for."""

    @staticmethod
    def forward(_: Any, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        return value.clone()  # tracing needs only the shape

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, heads: int) -> Any:
        return graph.op("com.microsoft::MultiHeadAttention", query, key, value, num_heads_i=heads).setType(value.type())


def _attend(layer: Layer, projected: Tensor) -> Tensor:
    return _FusedAttention.apply(*projected.split(layer.merge.in_features, dim=-1), layer.heads)


def to_scorer(network: Network) -> NetworkScorer:
    network = copy.deepcopy(network).eval()
    network.positions = network.positions[:300].clone()
    for layer in network.layers:
        layer.attend = MethodType(_attend, layer)  # type: ignore[assignment]
    with tempfile.TemporaryDirectory() as folder:
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        shapes = {"input_names": ["inputs"], "dynamic_axes": {"inputs": {1: "frames"}}}
        torch.onnx.export(network, (torch.zeros(1, 600, BANDS + 1),), full, dynamo=False, opset_version=20, **shapes)  # type: ignore[arg-type]
        # The first layer is cheap, and 8 bits would be coarse for the log-mels.
        options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        # Weights keep to 7 bits, or processors without VNNI would overflow in their fastest products.
        quantize_dynamic(
            full,
            small,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            nodes_to_exclude=["/first/MatMul"],
            extra_options=options,
        )
        encoder = Encoder(small.read_bytes(), mel_bands())
    last = np.zeros((encoder.width + 1, OUTPUTS), np.float32)
    last[:HEAD_WIDTH], last[-1] = network.classify.weight.detach().T, network.classify.bias.detach()
    details = DetailHead(TOKEN_FORMS, last[:, FORM_COLUMNS], last[:, [ONSET_COLUMN]])
    return NetworkScorer(encoder, last[:, LABEL_COLUMNS], LABELS, details)

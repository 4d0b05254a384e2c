"""The two networks as ONNX, with 8-bit weights where that is faster."""

import tempfile
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic

from annotate.speakers.voices.spectra import BANDS
from recipes.voices.network import VoiceNetwork

SEGMENTATION = "onnx-community/pyannote-segmentation-3.0"


def _quantised(path: Path | str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.onnx")
        # Weights keep to 7 bits, or processors without VNNI would overflow in their fastest products.
        quantize_dynamic(path, small, ["LSTM", "MatMul"], per_channel=True, reduce_range=True)
        return small.read_bytes()


def export_segmentation() -> bytes:
    return _quantised(hf_hub_download(SEGMENTATION, "onnx/model.onnx"))


def export_voiceprints(network: VoiceNetwork) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path, example = Path(folder, "full.onnx"), (torch.zeros(1, 160, BANDS),)
        torch.onnx.export(
            network, example, path, dynamo=False, input_names=["spectra"], dynamic_axes={"spectra": {1: "frames"}}
        )
        return path.read_bytes()

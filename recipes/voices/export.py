"""The networks as ONNX, with 8-bit weights where that is faster and does no harm."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import librosa
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from annotate.speakers.voices.spectra import BANDS
from cqt_f0 import SAMPLE_RATE
from cqt_f0.mel import WINDOW
from recipes.voices.network import VoiceNetwork

SEGMENTATION = "onnx-community/pyannote-segmentation-3.0"
SIGNATURES = "Resemblyzer==0.1.4"

_SIGNATURE_BANDS, _SIGNATURE_WIDTH, _SIGNATURE_LAYERS = 40, 256, 3


class _SignatureNetwork(nn.Module):
    """Mel powers (frames, pieces, bands) -> (pieces, width). Its parts are named as in the stored weights."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(_SIGNATURE_BANDS, _SIGNATURE_WIDTH, _SIGNATURE_LAYERS)
        self.linear = nn.Linear(_SIGNATURE_WIDTH, _SIGNATURE_WIDTH)

    def forward(self, spectra: Tensor) -> Tensor:
        return torch.relu(self.linear(self.lstm(spectra)[0][-1]))


def _quantised(path: Path | str, except_nodes: Sequence[str] = ()) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        small, kinds = Path(folder, "small.onnx"), ["LSTM", "MatMul"]
        # Weights keep to 7 bits, or processors without VNNI would overflow in their fastest products.
        quantize_dynamic(path, small, kinds, per_channel=True, reduce_range=True, nodes_to_exclude=list(except_nodes))
        return small.read_bytes()


def export_segmentation() -> bytes:
    return _quantised(hf_hub_download(SEGMENTATION, "onnx/model.onnx"))


def signature_bands() -> np.ndarray:
    return np.ascontiguousarray(librosa.filters.mel(sr=SAMPLE_RATE, n_fft=WINDOW, n_mels=_SIGNATURE_BANDS).T)


def export_signatures() -> bytes:
    """Only the weights are taken from the package, so that none of its dependencies is needed."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, SIGNATURES], check=True
        )
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            stored = wheel.extract("resemblyzer/pretrained.pt", folder)
        # The file is in torch's old format, which it reads only as a whole pickle.
        weights = torch.load(stored, "cpu", weights_only=False)["model_state"]
        network, path = _SignatureNetwork(), Path(folder, "full.onnx")
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
        example, axes = (torch.zeros(160, 1, _SIGNATURE_BANDS),), {"spectra": {0: "frames", 1: "pieces"}}
        torch.onnx.export(network, example, path, dynamo=False, input_names=["spectra"], dynamic_axes=axes)
        # The first layer hears powers and not their logarithms, which span far more than 8 bits.
        return _quantised(path, except_nodes=["/lstm/LSTM"])


def export_voiceprints(network: VoiceNetwork) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path, example = Path(folder, "full.onnx"), (torch.zeros(1, 160, BANDS),)
        torch.onnx.export(
            network, example, path, dynamo=False, input_names=["spectra"], dynamic_axes={"spectra": {1: "frames"}}
        )
        return path.read_bytes()

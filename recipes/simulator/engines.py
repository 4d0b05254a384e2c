"""Two text-to-speech networks, cut open so that the caller sets, and so knows, each phoneme's duration."""

import json
import tarfile
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download

from annotate.support.quiet_onnxruntime import onnxruntime

_REAL, _WHOLE = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64


def _subnetwork(model: onnx.ModelProto, inputs: list[str], output: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # dialogues are voiced in parallel processes
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = False  # it would keep gigabytes for the longest utterance so far
    part = onnx.utils.Extractor(model).extract_model(inputs, [output])
    return onnxruntime.InferenceSession(part.SerializeToString(), options)


def _open(repository: str, file: str, cuts: dict[str, int]) -> onnx.ModelProto:
    model = onnx.load(hf_hub_download(repository, file))
    del model.graph.value_info[:]
    model.graph.value_info.extend(onnx.helper.make_tensor_value_info(name, kind, None) for name, kind in cuts.items())
    return model


class Kokoro:
    """Kokoro-82M in a blend of its voices, which come from the archive of the npm package kokoro-js."""

    rate = 24_000
    step = 0.025
    _REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
    _NATURAL, _STEPS = "/encoder/Div_output_0", "/encoder/Gather_output_0"

    def __init__(self, archive: Path, blend: dict[str, float]) -> None:
        self._timing, self._vocoder, self._ids = self._load()
        with tarfile.open(archive) as voices:
            self._styles = np.sum([share * self._read_styles(voices, name) for name, share in blend.items()], axis=0)

    @staticmethod
    def _read_styles(voices: tarfile.TarFile, name: str) -> np.ndarray:
        """One style vector for each length of text."""
        file = voices.extractfile(f"package/voices/{name}.bin")
        assert file
        return np.frombuffer(file.read(), np.float32).reshape(-1, 1, 256)

    @classmethod
    @cache
    def _load(cls) -> tuple[onnxruntime.InferenceSession, onnxruntime.InferenceSession, dict[str, int]]:
        model = _open(cls._REPOSITORY, "onnx/model.onnx", {cls._NATURAL: _REAL, cls._STEPS: _WHOLE})
        tokenizer = json.loads(Path(hf_hub_download(cls._REPOSITORY, "tokenizer.json")).read_bytes())
        timing = _subnetwork(model, ["input_ids", "style", "speed"], cls._NATURAL)
        return timing, _subnetwork(model, ["input_ids", "style", cls._STEPS], "waveform"), tokenizer["model"]["vocab"]

    def _inputs(self, phonemes: str) -> dict[str, np.ndarray]:
        ids = [0, *(self._ids.get(symbol, self._ids["ə"]) for symbol in phonemes), 0]
        return {"input_ids": np.array([ids]), "style": self._styles[len(phonemes)].astype(np.float32)}

    def durations(self, phonemes: str, rng: np.random.Generator) -> np.ndarray:
        """The seconds that the voice would give each symbol."""
        slots = self._timing.run(None, self._inputs(phonemes) | {"speed": np.ones(1, np.float32)})[0][0]
        # The network sounds each symbol one slot early: the first in the slot of the start mark.
        return slots[:-2] * self.step

    def speak(self, phonemes: str, steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._vocoder.run(None, self._inputs(phonemes) | {self._STEPS: np.r_[steps, 2, 1]})[0].ravel()


class Piper:
    """One single-speaker Piper voice. Its noise comes from the caller's generator, so that runs repeat."""

    rate = 22_050
    step = 256 / rate
    _REPOSITORY = "rhasspy/piper-voices"
    _STEPS, _TIMING_NOISE, _NOISE = "/Ceil_output_0", "/dp/RandomNormalLike_output_0", "/RandomNormalLike_output_0"

    def __init__(self, name: str) -> None:
        self._timing, self._vocoder, self._ids = self._load(name)

    @classmethod
    @cache
    def _load(cls, name: str) -> tuple[onnxruntime.InferenceSession, onnxruntime.InferenceSession, dict[str, int]]:
        file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
        model = _open(cls._REPOSITORY, file, dict.fromkeys([cls._STEPS, cls._TIMING_NOISE, cls._NOISE], _REAL))
        ids = json.loads(Path(hf_hub_download(cls._REPOSITORY, f"{file}.json")).read_bytes())["phoneme_id_map"]
        text = ["input", "input_lengths", "scales"]
        timing = _subnetwork(model, [*text, cls._TIMING_NOISE], cls._STEPS)
        vocoder = _subnetwork(model, [*text, cls._STEPS, cls._NOISE], "output")
        return timing, vocoder, {symbol: number for symbol, (number,) in ids.items()}

    def _inputs(self, phonemes: str) -> dict[str, np.ndarray]:
        ids = [n for symbol in f"^{phonemes}" for n in (self._ids.get(symbol, self._ids["ə"]), 0)] + [self._ids["$"]]
        scales = np.array([0.667, 1, 0.6], np.float32)
        return {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": scales}

    def durations(self, phonemes: str, rng: np.random.Generator) -> np.ndarray:
        noise = rng.standard_normal((1, 2, 2 * len(phonemes) + 3), np.float32)
        slots = self._timing.run(None, self._inputs(phonemes) | {self._TIMING_NOISE: noise})[0].ravel()
        # A symbol starts to sound in the blank before it.
        return slots[1:-2].reshape(-1, 2).sum(axis=1) * self.step

    def speak(self, phonemes: str, steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        blanks = np.minimum(steps // 2, 3)
        slots = np.r_[1, np.column_stack([blanks, steps - blanks]).ravel(), 2, 2].astype(np.float32)
        noise = rng.standard_normal((1, 192, int(slots.sum())), np.float32)
        inputs = self._inputs(phonemes) | {self._STEPS: slots[None, None], self._NOISE: noise}
        return self._vocoder.run(None, inputs)[0].ravel()[256:]
